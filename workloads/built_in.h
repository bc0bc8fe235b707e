// The workloads that need no file.
#pragma once

#include <vector>

#include "breakeven/workload.h"

namespace breakeven {

/// fargan, rnnoise and lpcnet_int8, which are mostly int8. Their shapes come from the training and
/// export code, and their densities are training targets.
const std::vector<Workload>& quantised_workloads();
/// Whether it is one of those, in any format.
bool has_derived_shapes(const Workload& workload);

/// fargan_float32, whisper_tiny, distilgpt2 and smollm2: the matrices of four real networks, of 3
/// to 425 MB. The last three have no rates.
const std::vector<Workload>& reference_networks();

}  // namespace breakeven
