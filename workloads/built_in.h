// The workloads that need no file.
#pragma once

#include <vector>

#include "breakeven/workload.h"

namespace breakeven {

/// fargan_float32, whisper_tiny, distilgpt2 and smollm2: the matrices of four real networks, of 3
/// to 425 MB. The last three have no rates.
const std::vector<Workload>& reference_networks();

}  // namespace breakeven
