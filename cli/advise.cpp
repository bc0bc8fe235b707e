#include "cli/command.h"

namespace breakeven {
void add_advise(Command /*parent*/) {}
}  // namespace breakeven
