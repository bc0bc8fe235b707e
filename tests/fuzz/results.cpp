#include "tests/fuzz/entry.h"
#include "tests/fuzz/invariants.h"

bool holds_for(std::string_view bytes) {
  return breakeven::test::results_are_refused_or_valid(bytes);
}
