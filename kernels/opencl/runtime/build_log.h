// Making a driver's build log point at the user's file.
#pragma once

#include <string>

namespace breakeven::opencl {

/// A directive after which the compiler counts lines as those of `file_name`.
std::string line_directive(const std::string& file_name);

/// Each message starts with FILE:LINE, with `file_name` in place of the driver's temporary name.
/// A log of nothing but white space becomes empty.
std::string tidy_build_log(const std::string& log, const std::string& file_name);

}  // namespace breakeven::opencl
