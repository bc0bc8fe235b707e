// The workloads that need no file.
#pragma once

#include <vector>

#include "breakeven/workload.h"

namespace breakeven {

/// fargan, rnnoise, lpcnet_int8 and rnnoise_little, which are mostly int8.
const std::vector<Workload>& quantised_workloads();

/// fargan_float32, whisper_tiny, distilgpt2 and smollm2: the matrices of four real networks, of 3
/// to 540 MB. The last three are single passes.
const std::vector<Workload>& reference_networks();

}  // namespace breakeven
