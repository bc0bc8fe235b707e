#pragma once

#include "kernels/catalog.h"
#include "kernels/lpcnet/frame_trial.h"

namespace breakeven {

void add_frame_paths(Catalog& entries);

}  // namespace breakeven
