#include "bench/suite/footprint.h"

#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"
#include "cases/host.h"

namespace breakeven {
namespace {

constexpr double gib = 1 << 30;

double bytes_of_floats(std::int64_t count) { return static_cast<double>(count) * sizeof(float); }

// What all paths of one shape share: the weights, two inputs, and a reference of two doubles.
double shared_bytes(const Case& id) {
  if (!id.shape) return 0;
  return bytes_of_floats(id.shape->weight_floats() + 2 * id.shape->input_floats() +
                         5 * id.shape->output_floats());
}

// A device's memory counts too, since it may be the host's.
double own_bytes(const Case& id) {
  constexpr double overhead = 256 << 10;
  if (id.operation == Operation::lpcnet_frame) {
    constexpr double network = 16 << 20;
    constexpr double each_stream = 40 << 10;
    return network + each_stream * id.streams;
  }
  if (!id.shape) {
    return overhead +
           static_cast<double>(id.bytes) * (id.operation == Operation::read_memory ? 2 : 3);
  }
  const int weight_copies = id.weights == Weights::each_call ? 2 : 1;
  return overhead + bytes_of_floats(weight_copies * id.shape->weight_floats() +
                                    4 * (id.shape->input_floats() + id.shape->output_floats()));
}

}  // namespace

double footprint_bytes(const Case& id) { return shared_bytes(id) + own_bytes(id); }

void require_memory(const Case& id) {
  static const auto limit = static_cast<double>(host_memory_bytes());
  if (footprint_bytes(id) <= limit) return;
  throw InputError(fmt::format(
      "{} is too large for memory: it needs {:.1f} GiB, and the limit here is {:.1f} GiB",
      id.shape ? "shape " + id.shape->text() : case_name(id), footprint_bytes(id) / gib,
      limit / gib));
}

std::vector<Cases> memory_groups(const Cases& cases) {
  const double limit = std::min(gib, static_cast<double>(host_memory_bytes()) / 4);
  std::vector<Cases> groups;
  double used = 0;
  for (auto first = cases.begin(); first != cases.end();) {
    const auto last =
        std::find_if(first, cases.end(), [&](const Case& id) { return !same_size(id, *first); });
    const double shared = shared_bytes(*first);
    double whole = shared;
    std::for_each(first, last, [&](const Case& id) { whole += own_bytes(id); });
    if (groups.empty() || used + whole > limit) {
      groups.emplace_back();
      used = 0;
    }
    for (used += shared; first != last; ++first) {
      if (!groups.back().empty() && used + own_bytes(*first) > limit) {
        groups.emplace_back();
        used = shared;
      }
      groups.back().push_back(*first);
      used += own_bytes(*first);
    }
  }
  return groups;
}

}  // namespace breakeven
