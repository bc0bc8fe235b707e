#include "cli/command.h"

namespace breakeven {
void add_report(Command /*parent*/) {}
}  // namespace breakeven
