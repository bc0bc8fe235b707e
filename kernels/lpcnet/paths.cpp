#include "kernels/lpcnet/paths.h"

namespace breakeven {

void add_frame_paths(Catalog& /*entries*/) {}

std::unique_ptr<Trial> make_frame_trial(const FrameFactory&, const Case&, const DevicePtr&) {
  return {};
}

}  // namespace breakeven
