#include "tests/fuzz/entry.h"
#include "tests/fuzz/invariants.h"

bool holds_for(std::string_view bytes) {
  return breakeven::test::workload_is_refused_or_valid(bytes);
}
