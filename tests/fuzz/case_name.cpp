#include "breakeven/case.h"
#include "tests/fuzz/entry.h"

bool holds_for(std::string_view bytes) {
  using namespace breakeven;
  const std::optional<Case> id = parse_case_name(bytes);
  return !id || parse_case_name(case_name(*id)) == id;
}
