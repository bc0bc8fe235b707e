#include "kernels/cpu/paths.h"

namespace breakeven {

void add_cpu_paths(Catalog& /*entries*/) {}

std::string best_instruction_set() { return "none"; }

}  // namespace breakeven
