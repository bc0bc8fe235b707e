// A profile's choice of path as one C header.
#pragma once

#include <string>

#include "breakeven/advice.h"

namespace breakeven {

/// C99 that is also C++, includes nothing and calls no library. It chooses as `Chooser` does under
/// `usage`. Throws InputError where `usage` makes no sense.
std::string c_header(const Profile& profile, const Usage& usage = {});

}  // namespace breakeven
