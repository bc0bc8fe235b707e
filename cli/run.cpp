#include "cli/command.h"

namespace breakeven {
void add_run(Command /*parent*/) {}
}  // namespace breakeven
