// A profile's choice of path as one C header.
#pragma once

#include "breakeven/advice.h"

namespace breakeven {

/// C99 that is also C++, includes nothing and calls no library. It chooses as `Chooser` does under
/// `usage`, for shapes of one format. Throws InputError where `usage` makes no sense, or the format
/// was not measured.
std::string c_header(const Profile& profile, const Usage& usage = {},
                     const WeightFormat& format = float32_format());

}  // namespace breakeven
