// Saying which cases a time limit had no room for.
#pragma once

#include <set>
#include <string>

#include "breakeven/case.h"

namespace breakeven {

/// How many of each operation, and for frames each path's smallest stream count.
std::string left_out_sentence(const std::set<Case>& cases);

}  // namespace breakeven
