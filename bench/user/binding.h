// From a kernel's parameters and the user's flags to how it is called.
#pragma once

#include <optional>
#include <string>
#include <vector>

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
  std::vector<std::string> onces;
  /// An expression for each dimension, with commas between them.
  std::string global;
  std::string local;
  std::optional<double> tolerance;
};

/// Throws InputError for a flag that fits no parameter, and a parameter that lacks its flag.
user::Description bind_flags(user::Description signature, const CallFlags& flags);

/// The parts between commas, trimmed.
std::vector<std::string> comma_parts(std::string_view text);

}  // namespace breakeven
