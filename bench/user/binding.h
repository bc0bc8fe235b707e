// From a kernel's parameters and the user's flags to how it is called.
#pragma once

#include "kernels/user/description.h"

namespace breakeven {

/// Each as it was typed.
struct CallFlags {
  /// NAME=...
  std::vector<std::string> lengths;
  std::vector<std::string> values;
  std::vector<std::string> data;
  /// Names, perhaps several with commas between them.
  std::vector<std::string> outs;
  std::vector<std::string> ins;
  std::vector<std::string> onces;
  std::vector<std::string> sums;
  /// An expression for each dimension, with commas between them; after KERNEL= for only one.
  std::vector<std::string> globals;
  std::vector<std::string> locals;
  std::optional<std::int64_t> steps;
  std::optional<double> tolerance;
};

/// `function` has the names of the CPU function's parameters, where they are known. Throws
/// InputError for a flag that fits no parameter, and a parameter that lacks its flag.
user::Description bind_flags(user::Description signature, const CallFlags& flags,
                             const std::vector<std::string>& function = {});

/// The parts between commas, trimmed.
std::vector<std::string> comma_parts(std::string_view text);

/// The bytes that --data names: at least one element, and only whole ones. A .bin or .raw file
/// holds them as they are in memory. Any other is text: numbers between white space, commas or
/// semicolons, with # for a comment, and with a workload file's decimal marks and quotes. Throws
/// InputError.
std::string read_array_file(const std::string& file, const user::ElementType& type);

}  // namespace breakeven
