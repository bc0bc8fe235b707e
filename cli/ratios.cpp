#include "cli/command.h"

namespace breakeven {
void add_ratios(Command /*parent*/) {}
}  // namespace breakeven
