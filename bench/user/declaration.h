// The names of a C or C++ function's parameters.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace breakeven {

bool is_in_name(char c);

/// Those of the last definition of `function` in preprocessed source, where the user's own text
/// follows its headers. An unnamed one gets the end of its type. Empty where there is none.
std::vector<std::string> parameter_names(std::string_view source, const std::string& function);

}  // namespace breakeven
