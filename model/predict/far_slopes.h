// Holding a law to measured throughput, beyond the shapes that it was fitted to.
#pragma once

#include "model/predict/profile_data.h"

namespace breakeven {

/// Where the copies dominated every measured case, a law may have no term for the arithmetic or for
/// reading the weights, or a tiny one. Past its largest case it then gets the usual slope of the
/// device's other laws for its format or, on the host, that of its own fastest case.
void add_far_slopes(ProfileData& data);

}  // namespace breakeven
