#include "cli/command.h"

namespace breakeven {
void add_check_kernel(Command /*parent*/) {}
}  // namespace breakeven
