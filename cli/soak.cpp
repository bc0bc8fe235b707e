#include "cli/command.h"

namespace breakeven {
void add_soak(Command /*parent*/) {}
}  // namespace breakeven
