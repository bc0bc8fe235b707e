// What a run says about the machine before it measures.
#pragma once

#include <map>
#include <string>

namespace breakeven {

/// breakeven's own keys in the context of a results file.
using ContextKeys = std::map<std::string, std::string>;

/// Says on standard error why there is no device or no GPU, and which paths cannot run.
void print_obstacles(const ContextKeys& context);

}  // namespace breakeven
