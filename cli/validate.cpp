#include "cli/command.h"

namespace breakeven {
void add_validate(Command /*parent*/) {}
}  // namespace breakeven
