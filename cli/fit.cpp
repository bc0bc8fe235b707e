#include "cli/command.h"

namespace breakeven {
void add_fit(Command /*parent*/) {}
}  // namespace breakeven
