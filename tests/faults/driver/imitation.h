// Making PoCL's devices act as Intel's GPUs do, by their driver's sources. It is for tests alone,
// and no time that it gives says anything of such a GPU.
//
//   built_in  shares main memory, has 24 compute units, and takes 35 µs for a launch
//   arc       has 512 units, and copies on every map unless the buffer is forced into host memory
//
// PoCL shows two devices with POCL_DEVICES="pthread pthread".
#pragma once

#include <CL/cl_icd.h>

namespace breakeven::test {

/// `driver` itself where the settings ask for no imitation.
cl_icd_dispatch imitating(const cl_icd_dispatch& driver);

}  // namespace breakeven::test
