#include "kernels/lpcnet/paths.h"

namespace breakeven {

void add_frame_paths(Catalog& /*entries*/) {}

}  // namespace breakeven
