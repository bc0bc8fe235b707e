// The array that --data names.
#pragma once

#include <string>

#include "kernels/user/element.h"

namespace breakeven {

/// Its bytes: at least one element, and only whole ones. A .bin or .raw file holds them as they are
/// in memory. Any other is text: numbers between white space, commas or semicolons, with # for a
/// comment, and with a workload file's decimal marks and quotes. Throws InputError.
std::string read_array_file(const std::string& file, const user::ElementType& type);

}  // namespace breakeven
