#include "bench/suite/selection.h"

#include "cases/operation.h"

namespace breakeven {

bool runs_formats(const CatalogEntry& entry, const Case& id) {
  return std::ranges::all_of(formats_of(id),
                             [&](const WeightFormat* format) { return entry.runs(*format); });
}

Cases on_each_path(const Catalog& paths, const Cases& works) {
  Cases cases;
  for (const Case& work : works) {
    for (const CatalogEntry& entry : paths) {
      if (entry.operation == work.operation && runs_formats(entry, work))
        cases.emplace_back(work).path = entry.path;
    }
  }
  return cases;
}

Cases shape_cases(const Catalog& paths, const std::vector<Shape>& shapes) {
  Cases cases;
  for (const Shape& shape : shapes) {
    for (const CatalogEntry& entry : paths) append(cases, matvec_cases(entry, shape));
  }
  return cases;
}

bool is_contender(const Case& id) {
  const PathTraits traits = traits_of(id.path);
  return id.weights == Weights::once && id.io == Io::staged && !traits.scalar &&
         traits.alias_of.empty();
}

Cases stream_cases(const Catalog& paths, const Case& work, const std::vector<int>& counts) {
  Cases works;
  for (const int streams : counts) works.emplace_back(work).streams = streams;
  return on_each_path(paths, works);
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

Cases hosts_first(Cases cases) {
  std::ranges::stable_partition(cases, std::not_fn(is_offload), &Case::path);
  return cases;
}

}  // namespace breakeven
