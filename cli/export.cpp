#include "cli/command.h"

namespace breakeven {
void add_export(Command /*parent*/) {}
}  // namespace breakeven
