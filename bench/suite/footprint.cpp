#include "bench/suite/footprint.h"

#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"
#include "cases/operation.h"
#include "support/host.h"

namespace breakeven {

constexpr double gib = 1 << 30;

double footprint_bytes(const Case& id) { return footprint_of(id).shared + footprint_of(id).own; }

void require_memory(const Case& id) {
  static const auto limit = static_cast<double>(host_memory_bytes());
  if (footprint_bytes(id) <= limit) return;
  throw InputError(fmt::format(
      "{} is too large for memory: it needs {:.1f} GiB, and the limit here is {:.1f} GiB",
      id.shape ? "shape " + id.shape->text() : case_name(id), footprint_bytes(id) / gib,
      limit / gib));
}

std::vector<std::size_t> memory_groups(const Cases& cases) {
  const double limit = std::min(gib, static_cast<double>(host_memory_bytes()) / 4);
  std::vector<std::size_t> counts;
  double used = 0;
  for (auto first = cases.begin(); first != cases.end();) {
    const auto last =
        std::find_if(first, cases.end(), [&](const Case& id) { return !same_size(id, *first); });
    const double shared = footprint_of(*first).shared;
    double whole = shared;
    std::for_each(first, last, [&](const Case& id) { whole += footprint_of(id).own; });
    if (counts.empty() || used + whole > limit) {
      counts.push_back(0);
      used = 0;
    }
    for (used += shared; first != last; ++first, ++counts.back()) {
      if (counts.back() > 0 && used + footprint_of(*first).own > limit) {
        counts.push_back(0);
        used = shared;
      }
      used += footprint_of(*first).own;
    }
  }
  return counts;
}

}  // namespace breakeven
