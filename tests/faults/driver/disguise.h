// Making the real driver look like another: older, smaller, or with more or fewer features.
#pragma once

#include <CL/cl_icd.h>

namespace breakeven::test {

/// `driver`, with the functions replaced that the settings call for. Extensions are built on
/// `layer`, so that their calls are counted and can fail like any other.
cl_icd_dispatch disguised(const cl_icd_dispatch& driver, const cl_icd_dispatch& layer);

}  // namespace breakeven::test
