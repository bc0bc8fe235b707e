// What a run asks about the memory modes: which of them share, and which is the fastest.
#include <algorithm>
#include <cmath>

#include "bench/schedule/stages.h"
#include "bench/suite/grid.h"
#include "breakeven/error.h"
#include "breakeven/workload.h"
#include "model/advise/sharing.h"
#include "model/fit/fit.h"
#include "model/io/results.h"

namespace breakeven {
namespace {

Case sharing_case(const std::string& path, std::int64_t bytes) {
  return {.operation = Operation::sharing, .path = path, .bytes = bytes};
}

// Whether each copy of `large` bytes stands well clear of every mode's fixed cost.
bool copies_stand_out(const ResultsLog& log, const Catalog& modes, std::int64_t small,
                      std::int64_t large) {
  constexpr double clear_factor = 10;
  double fixed_us = 0;
  double copy_us = HUGE_VAL;
  for (const CatalogEntry& mode : modes) {
    if (const CaseRecord* record = log.timed(sharing_case(mode.path, small))) {
      fixed_us = std::max(fixed_us, record->median_us());
    }
    const CaseRecord* record = log.timed(sharing_case(mode.path, large));
    if (record != nullptr && !mode.traits().shares_memory) {
      copy_us = std::min(copy_us, record->median_us());
    }
  }
  return copy_us >= clear_factor * fixed_us;
}

bool any_inconclusive(const ResultsLog& log) {
  try {
    return std::ranges::any_of(
        memory_sharing(fit_profile(parse_results(log.text(), "results"))),
        [](const SharingEvidence& mode) { return mode.answer == Sharing::inconclusive; });
  } catch (const InputError&) {
    return false;  // There is too little to fit; the final fit says so.
  }
}

// Of a second's calls. Infinite where a layer has no time.
double lpcnet_layers_us(const ResultsLog& log, const std::string& path) {
  double sum_us = 0;
  for (const Step& layer : lpcnet_workload().steps) {
    const CaseRecord* record = log.timed(matvec_case(path, layer.shape));
    sum_us += record != nullptr ? record->median_us() * layer.calls : HUGE_VAL;
  }
  return sum_us;
}

}  // namespace

void measure_sharing(Supervisor& supervisor, const Catalog& paths) {
  Catalog modes = paths;
  std::erase_if(modes,
                [](const CatalogEntry& mode) { return mode.operation != Operation::sharing; });
  const auto measure = [&](std::initializer_list<std::int64_t> sizes) {
    Cases cases;
    for (const std::int64_t bytes : sizes) {
      for (const CatalogEntry& mode : modes) cases.push_back(sharing_case(mode.path, bytes));
    }
    supervisor.measure("Sharing memory", cases,
                       {.repetitions = 3, .seconds = 0.0015, .essential = true});
  };
  const std::int64_t small = sharing_sizes(false).front();
  const std::int64_t large = sharing_sizes(false).back();
  measure({small, large});
  // A slow driver's launch, or a busy machine's wait, hides a copy of that size, and one slow
  // spell can pass for a part of one.
  if (!copies_stand_out(supervisor.log(), modes, small, large) ||
      any_inconclusive(supervisor.log())) {
    measure({sharing_sizes(true).back()});
  }
}

Catalog with_best_memory_mode(Catalog paths, const ResultsLog& log) {
  std::string best = plain_offload_path();
  for (const CatalogEntry& entry : paths) {
    if (entry.operation == Operation::lpcnet_frame && entry.traits().memory_mode &&
        lpcnet_layers_us(log, entry.path) < lpcnet_layers_us(log, best)) {
      best = entry.path;
    }
  }
  std::erase_if(paths, [&](const CatalogEntry& entry) {
    return entry.traits().memory_mode && entry.path != best;
  });
  return paths;
}

}  // namespace breakeven
