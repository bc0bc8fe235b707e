#include "report/overview.h"

#include <algorithm>
#include <cmath>

#include "model/advise/explain.h"

namespace breakeven {

Overview::Overview(const Profile& of, const Question& asked)
    : profile(of),
      question(asked),
      answer(advise(of, asked.workload, asked.usage, asked.streams)),
      model(of, asked.workload, asked.usage, asked.streams),
      formats(asked.workload.formats()),
      ordinary(ordinary_usage(of, asked.usage)),
      one_core(with_cores(ordinary, 1)),
      persistent(persistent_competes(of, asked.usage, main_format()) &&
                 !persistent_competes(of, ordinary, main_format())),
      sharing(memory_sharing(of)),
      asked_(of, asked.usage),
      ordinary_(of, ordinary),
      one_core_(of, one_core) {
  if (asked.workload.is_model()) return;
  std::map<Shape, std::size_t> places;
  for (const Step& step : asked.workload.steps) {
    const Shape shape = step.shape.with_batch(std::int64_t{step.shape.batch()} * asked.streams);
    const auto [place, is_new] = places.try_emplace(shape, layers.size());
    if (is_new) {
      const std::optional<Entry> cpu = ordinary_.leaders(shape, ordinary.reuse, Trust::all).cpu;
      if (!cpu) throw_no_cpu_path(shape);
      layers.push_back({.shape = shape, .cpu_us = cpu->time_us});
    }
    layers[place->second].names.push_back(step.name);
    layers[place->second].calls += step.calls;
  }
  std::ranges::stable_sort(layers, std::greater(),
                           [](const Layer& layer) { return layer.calls * layer.cpu_us; });
}

WayTimes Overview::ways(const Shape& shape) const {
  WayTimes times;
  const auto take = [&](way::Index index, const std::optional<Entry>& entry) {
    if (entry)
      times.at(index) = asked_.time(shape, entry->candidate->key->path, entry->candidate->key->io);
  };
  const Leaders best = ordinary_.leaders(shape, ordinary_.reuse(), Trust::all);
  take(way::one_core, one_core_.leaders(shape, one_core_.reuse(), Trust::all).cpu);
  if (best.cpu && traits(best.cpu->candidate->key->path).threaded) take(way::all_cores, best.cpu);
  take(way::launch, best.offload);
  for (const Candidate& candidate : asked_.candidates(Family::of(shape))) {
    const PathTraits kind = traits(candidate.key->path);
    if (kind.persistent && persistent) take(way::persistent, Entry{{}, &candidate});
    if (kind.upstream && question.workload.is_lpcnet) take(way::upstream, Entry{{}, &candidate});
  }
  return times;
}

std::optional<PacedTimes> Overview::paced(const Shape& shape, double calls) const {
  if (question.workload.period_us == 0 || !std::isinf(ordinary.reuse) ||
      !profile.data().by_shape.contains(shape))
    return {};
  std::map<int, std::vector<PathTime>> by_pace;
  for (const auto& [id, timing] : profile.data().cases) {
    if (id.pace_us == 0 || id.shape != shape || id.weights != Weights::once ||
        id.working_set != 0 || id.cores != 0 ||
        ordinary_.candidate(Family::of(shape), id.path, id.io) == nullptr)
      continue;
    by_pace[id.pace_us].push_back(
        {id.path, id.io, timing.time_us, timing.low_us, timing.high_us, Source::measured});
  }
  std::optional<PacedTimes> nearest;
  double least_doublings = 1;
  for (const auto& [pace_us, times] : by_pace) {
    const double doublings = std::abs(std::log2(pace_us * calls / question.workload.period_us));
    const auto cpu = side_leader(times, false);
    const auto offload = side_leader(times, true);
    if (!cpu || !offload || doublings > least_doublings) continue;
    nearest = {pace_us, *cpu, *offload};
    least_doublings = doublings;
  }
  return nearest;
}

}  // namespace breakeven
