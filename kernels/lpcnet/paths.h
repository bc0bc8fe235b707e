#pragma once

#include "kernels/catalog.h"

namespace breakeven {

void add_frame_paths(Catalog& entries);

std::unique_ptr<Trial> make_frame_trial(const FrameFactory& make, const Case& id,
                                        const DevicePtr& device);

}  // namespace breakeven
