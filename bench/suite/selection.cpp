#include "bench/suite/selection.h"

#include <algorithm>
#include <set>

#include "bench/suite/formats.h"
#include "bench/suite/grid.h"
#include "cases/operation.h"
#include "cases/operator_rates.h"
#include "cases/workload.h"

namespace breakeven {
namespace {

// `like` on every path that has its operation.
void add_on_each_path(Cases& cases, const Catalog& paths, Case like) {
  for (const CatalogEntry& entry : paths) {
    like.path = entry.path;
    if (entry.operation == like.operation && runs_formats(entry, like)) cases.push_back(like);
  }
}

}  // namespace

bool runs_formats(const CatalogEntry& entry, const Case& id) {
  return std::ranges::all_of(formats_of(id),
                             [&](const WeightFormat* format) { return entry.runs(*format); });
}

Cases shape_cases(const Catalog& paths, std::span<const Shape> shapes) {
  Cases cases;
  for (const Shape& shape : shapes) {
    for (const CatalogEntry& entry : paths) append(cases, matvec_cases(entry, shape));
  }
  return cases;
}

Cases grid_cases(const Catalog& paths, int layer, const WeightFormat& format) {
  const std::vector<Shape> shapes = in_format(grid_shapes(layer), format);
  const std::size_t step = std::max(1, layer);
  Cases cases;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    for (const Case& id : shape_cases(paths, {&shapes[i], 1})) {
      if (i % step == 0 || is_contender(id)) cases.push_back(id);
    }
  }
  return cases;
}

bool is_contender(const Case& id) {
  const PathTraits traits = traits_of(id.path);
  return id.weights == Weights::once && id.io == Io::staged && !traits.scalar &&
         traits.alias_of.empty();
}

Cases probe_cases(const Catalog& paths, bool fine) {
  Cases cases;
  add_on_each_path(cases, paths, {.operation = Operation::launch});
  for (const std::int64_t bytes : sharing_sizes(fine)) {
    add_on_each_path(cases, paths, {.operation = Operation::sharing, .bytes = bytes});
  }
  for (const std::int64_t bytes : transfer_sizes(fine)) {
    for (const Direction direction : {Direction::to_device, Direction::to_host}) {
      add_on_each_path(cases, paths,
                       {.operation = Operation::transfer, .direction = direction, .bytes = bytes});
    }
  }
  for (const std::int64_t bytes : operator_sizes) {
    for (const Operation operation :
         {Operation::relu, Operation::sigmoid, Operation::multiply_add}) {
      // Only the cheapest function shows what lies beyond the caches.
      if (operation != Operation::sigmoid || bytes < operator_sizes.back())
        add_on_each_path(cases, paths, {.operation = operation, .bytes = bytes});
    }
  }
  for (const std::int64_t bytes : read_sizes(fine)) {
    add_on_each_path(cases, paths, {.operation = Operation::read_memory, .bytes = bytes});
  }
  return cases;
}

Cases frame_cases(const Catalog& paths, std::span<const int> stream_counts) {
  Cases cases;
  for (const int streams : stream_counts) {
    add_on_each_path(cases, paths, {.operation = Operation::lpcnet_frame, .streams = streams});
  }
  return cases;
}

Cases network_cases(const Catalog& paths, const NetworkId& network,
                    std::span<const int> stream_counts) {
  Cases cases;
  for (const int streams : stream_counts) {
    add_on_each_path(cases, paths, network_case("", network, streams));
  }
  return cases;
}

Cases with_working_sets(const Cases& cases, std::span<const std::int64_t> working_sets) {
  Cases cold;
  for (const std::int64_t bytes : working_sets) {
    for (Case id : cases) {
      id.working_set = bytes;
      if (id.shape && id.weights == Weights::once && weight_copies(id) > 1) cold.push_back(id);
    }
  }
  return cold;
}

Cases with_cores(const Cases& cases, std::span<const int> core_counts) {
  Cases limited;
  for (const Case& id : cases) {
    if (!traits_of(id.path).threaded) continue;
    for (const int cores : core_counts) limited.emplace_back(id).cores = cores;
  }
  return limited;
}

Case size_alone(const Case& id) {
  return {.operation = id.operation,
          .shape = id.shape,
          .streams = id.streams,
          .direction = id.direction,
          .bytes = id.bytes,
          .network = id.network,
          .user = id.user,
          .working_set = id.working_set};
}

std::set<std::string> favourite_paths(const Catalog& paths) {
  std::set<std::string> favourites;
  for (const CatalogEntry& entry : paths) {
    if (entry.traits().favourite) favourites.insert(entry.path);
  }
  return favourites;
}

void append(Cases& cases, const Cases& more) {
  cases.insert(cases.end(), more.begin(), more.end());
}

void put_hosts_first(Cases& cases) {
  std::stable_partition(cases.begin(), cases.end(),
                        [](const Case& id) { return !is_offload(id.path); });
}

void remove_repeats(Cases& cases) {
  std::set<Case> seen;
  Cases firsts;
  for (const Case& id : cases) {
    if (seen.insert(id).second) firsts.push_back(id);
  }
  cases = std::move(firsts);
}

}  // namespace breakeven
