// The stages about memory: sharing it with a device, and a program's cold weights and fewer cores.
#include "bench/schedule/schedule.h"
#include "breakeven/error.h"
#include "kernels/cpu/thread_pool.h"
#include "model/advise/sharing.h"
#include "model/fit/fit.h"
#include "model/io/results.h"

namespace breakeven {
namespace {

// A program's costs are taken as the difference from these cases of a hot loop.
Cases hot_loop_cases(const Catalog& paths, const Shape& shape) {
  return only(shape_cases(paths, {shape}), [](const Case& id) {
    const PathTraits traits = traits_of(id.path);
    return is_contender(id) && !traits.peer && !traits.upstream && !traits.persistent;
  });
}

}  // namespace

void Schedule::ask_fit(const std::function<void(const Profile&)>& ask) const {
  try {
    ask(fit_profile(parse_results(log_.text(), "results")));
  } catch (const InputError&) {
    // There is too little to fit; the final fit says so.
  }
}

// Of the memory modes, only the one in which LPCNet's layers took the least time stays.
Catalog Schedule::with_best_memory_mode(const Catalog& paths) const {
  const auto layers_us = [&](const std::string& path) {
    double sum_us = 0;
    for (const Step& layer : lpcnet_workload().steps) {
      const CaseRecord* record = log_.timed(matvec_case(path, layer.shape));
      sum_us += record != nullptr ? record->median_us() * layer.calls : HUGE_VAL;
    }
    return sum_us;
  };
  std::string best = plain_offload_path();
  for (const Case& id : on_each_path(paths, {lpcnet_frame_case})) {
    if (traits_of(id.path).memory_mode && layers_us(id.path) < layers_us(best)) best = id.path;
  }
  return only(paths, [&](const CatalogEntry& entry) {
    return !entry.traits().memory_mode || entry.path == best;
  });
}

void Schedule::probes(double share) {
  Effort effort = grid_effort(plain);
  effort.leads.clear();  // Sharing is told from all modes beside a copy.
  supervisor_.measure("Launches, transfers and sharing", probe_cases(paths_, false), effort, share);
}

// The few cases that tell sharing from copying, however little time is left.
void Schedule::sharing() {
  const Effort effort{.repetitions = 3, .seconds = 0.0015, .essential = true};
  const Case small{.operation = Operation::sharing, .bytes = sharing_sizes(false).front()};
  const Case large{.operation = Operation::sharing, .bytes = sharing_sizes(false).back()};
  const Case largest{.operation = Operation::sharing, .bytes = sharing_sizes(true).back()};
  const Cases cases = on_each_path(paths_, {small, large});
  supervisor_.measure("Sharing memory", cases, effort);
  double fixed_us = 0;
  double copy_us = HUGE_VAL;
  for (const Case& id : cases) {
    const CaseRecord* record = log_.timed(id);
    if (record == nullptr) continue;
    if (id.bytes == small.bytes) fixed_us = std::max(fixed_us, record->median_us());
    if (id.bytes == large.bytes && !traits_of(id.path).shares_memory)
      copy_us = std::min(copy_us, record->median_us());
  }
  // A slow driver's launch, or a busy machine's wait, hides a copy of that size, and one slow
  // spell can pass for a part of one.
  bool is_clear = copy_us >= 10 * fixed_us;
  const auto look_at_evidence = [&](const Profile& profile) {
    is_clear = std::ranges::count(memory_sharing(profile), Sharing::inconclusive,
                                  &SharingEvidence::answer) == 0;
  };
  if (is_clear) ask_fit(look_at_evidence);
  if (!is_clear) supervisor_.measure("Sharing memory", on_each_path(paths_, {largest}), effort);
}

// A few layers that go through copies of their weights, from a core's cache to main memory.
void Schedule::cold_weights(const Catalog& paths, bool brief, double share,
                            const WeightFormat& format) {
  const Catalog leading = with_best_memory_mode(paths);
  Cases cases;
  const auto add = [&](int side, int batch, const std::vector<std::int64_t>& working_sets) {
    // With more columns, every format's layer has the same bytes.
    const Shape wider = Shape::dense(side, side * float32_format().bytes / format.bytes);
    const Cases hot = hot_loop_cases(leading, wider.with_batch(batch).with_format(format));
    append(cases, hot);
    append(cases, with_working_sets(hot, working_sets));
  };
  // Each copy is set up on its own, so no layer gets more than about a hundred.
  add(352, 1, {3 * mib / 2, 3 * mib, 8 * mib, 24 * mib});
  if (brief) add(832, 1, {64 * mib, 192 * mib});
  if (!brief) add(832, 1, {24 * mib, 64 * mib, 128 * mib, 320 * mib});
  if (!brief) add(608, 16, {8 * mib, 128 * mib});
  supervisor_.measure("Cold weights", hosts_first(cases),  // A device hardly minds cold weights.
                      {.repetitions = 3,
                       .seconds = brief ? 0.003 : 0.008,
                       .counters_in_every_row = false,
                       .again = true},
                      share);
}

// The threaded path on 2, 4, 8 and more cores.
void Schedule::fewer_cores(double share) {
  std::vector<int> counts;
  for (int cores = 2; cores < pool_threads(); cores *= 2) counts.push_back(cores);
  Cases cases;
  for (const Shape& shape : {Shape::dense(1024, 1024).with_batch(16), Shape::dense(2048, 2048),
                             Shape::dense(1152, 128).with_batch(128)}) {
    append(cases, with_cores(hot_loop_cases(paths_, shape), counts));
  }
  supervisor_.measure(
      "Fewer cores", cases,
      {.repetitions = 3, .seconds = 0.003, .slices = 2, .counters_in_every_row = false}, share);
}

}  // namespace breakeven
