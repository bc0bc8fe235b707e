#include "cli/command.h"

namespace breakeven {
void add_devices(Command /*parent*/) {}
}  // namespace breakeven
