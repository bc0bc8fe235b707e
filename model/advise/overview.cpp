#include "model/advise/overview.h"

#include <algorithm>
#include <cmath>

#include "cases/workload.h"
#include "model/advise/explain.h"

namespace breakeven {
namespace {

Usage on_one_core(Usage usage) {
  usage.cores = 1;
  return usage;
}

PathTime sum_as_time(const Total& total, const PathTime& heaviest) {
  return {heaviest.path, heaviest.io, total.time_us, total.low_us, total.high_us};
}

// The nearest to what a program pays decides, wherever the device ran that too.
Conclusion conclude(const Overview& overview) {
  using enum Conclusion::Basis;
  const WorkloadAdvice& advice = overview.advice;
  const auto decides = [&](Verdict verdict) {
    return verdict != Verdict::no_gpu || advice.verdict == Verdict::no_gpu;
  };
  if (const auto& whole = overview.frame; whole && decides(whole->verdict)) {
    return {whole->verdict, frame, false, whole->cpu, whole->offload, whole->gpu_wins_from};
  }
  if (const auto& whole = overview.network;
      whole.is_calibrated && whole.cpu && decides(whole.verdict)) {
    return {whole.verdict,
            network,
            false,
            whole.cpu->time,
            whole.offload ? std::optional(whole.offload->time) : std::nullopt,
            whole.gpu_wins_from};
  }
  const bool mixed = advice.only_a_mix_pays();
  const Advice& heaviest = overview.heaviest_layers(1).at(0)->advice;
  Conclusion conclusion{mixed ? Verdict::offload : advice.verdict,  layers, mixed,
                        sum_as_time(advice.cpu, heaviest.best_cpu), {},     advice.gpu_wins_from};
  if (advice.offloaded) {
    conclusion.offload =
        sum_as_time(mixed ? advice.mixed : *advice.offloaded, heaviest.best_offload.value());
  }
  return conclusion;
}

}  // namespace

Usage ordinary_usage(const Profile& profile, const Usage& usage) {
  return without_persistent(profile, usage).value_or(usage);
}

Overview::Overview(const Profile& of, const Question& asked)
    : profile(of),
      question(asked),
      formats(asked.workload.formats()),
      ordinary(ordinary_usage(of, asked.usage)),
      one_core(on_one_core(ordinary)),
      advice(advise_workload(of, asked.workload, ordinary, asked.streams)),
      frame(asked.workload.is_lpcnet ? advise_frame(of, ordinary, asked.streams) : std::nullopt),
      network(advise_network(of, asked.workload, ordinary, asked.streams)),
      sharing(memory_sharing(of)),
      asked_(of, asked.usage),
      ordinary_(of, ordinary),
      one_core_(of, one_core) {
  temper_totals(advice, network.call_by_call_pays);
  // Each layer would need a kernel of its own, all on the device at once.
  constexpr std::size_t most_persistent_layers = 16;
  if (asked.workload.steps.size() <= most_persistent_layers &&
      persistent_competes(of, asked.usage, main_format()) &&
      !persistent_competes(of, ordinary, main_format())) {
    persistent = advise_workload(of, asked.workload, asked.usage, asked.streams);
  }
  conclusion = conclude(*this);
}

std::vector<StreamCurve> Overview::stream_curves() const {
  std::vector<StreamCurve> curves;
  if (conclusion.basis == Conclusion::Basis::network) {
    for (const NetworkPath& path : network.paths)
      curves.push_back({path.time.path, path.held, path.curve});
  } else if (frame) {
    for (const FramePath& path : frame->paths)
      curves.push_back({path.path, path.held, path.points});
  }
  return curves;
}

std::optional<StreamCurve> Overview::best_for_many(bool offload) const {
  std::optional<StreamCurve> best;
  for (const StreamCurve& curve : stream_curves()) {
    if (is_offload(curve.path) != offload || !curve.held) continue;
    if (!best || curve.held->streams > best->held->streams) best = curve;
  }
  return best;
}

Findings Overview::stream_findings() const {
  const auto stays_on_device = [&](const StreamCurve& curve) {
    const PathTraits traits = profile.data().traits(curve.path);
    return traits.fused || traits.chain;
  };
  const bool asks_for_all = question.usage.paths.empty() && std::isinf(ordinary.reuse);
  if (conclusion.basis == Conclusion::Basis::layers || !conclusion.offload || !has_gpu() ||
      !asks_for_all || std::ranges::any_of(stream_curves(), stays_on_device)) {
    return {};
  }
  return {{Finding::Kind::only_round_trips_timed}};
}

WayTimes Overview::ways(const Shape& shape) const {
  WayTimes times;
  const auto leaders = [&](const PathSelector& selector) {
    return selector.leaders(shape, selector.reuse(), Trust::all);
  };
  const auto take = [&](way::Index index, const std::optional<Entry>& entry) {
    if (entry)
      times.at(index) = asked_.time(shape, entry->candidate->key->path, entry->candidate->key->io);
  };
  const Leaders best = leaders(ordinary_);
  take(way::one_core, leaders(one_core_).cpu);
  if (best.cpu && profile.data().traits(best.cpu->candidate->key->path).threaded)
    take(way::all_cores, best.cpu);
  take(way::launch, best.offload);
  for (const Candidate& candidate : asked_.candidates(Family::of(shape))) {
    const PathTraits traits = profile.data().traits(candidate.key->path);
    if (traits.persistent && persistent) take(way::persistent, Entry{&candidate});
    if (traits.upstream && question.workload.is_lpcnet) take(way::upstream, Entry{&candidate});
  }
  return times;
}

Crossover square_side(const Profile& profile, const Usage& usage, const WeightFormat& format) {
  constexpr int smallest_side = 16;
  const Shape smallest = Shape::dense(smallest_side, smallest_side).with_format(format);
  if (Chooser(profile, usage).choose(smallest).path.empty()) return {};
  Crossover crossover = find_crossovers(profile, smallest, usage).scale;
  const auto to_side = [](double& factor) { factor = std::round(factor * smallest_side); };
  std::erase_if(crossover.crossings, [](double factor) { return factor < 1; });
  std::ranges::for_each(crossover.crossings, to_side);
  if (crossover.break_even) to_side(*crossover.break_even);
  to_side(crossover.searched_to);
  return crossover;
}

std::vector<const LayerAdvice*> Overview::heaviest_layers(std::size_t most) const {
  std::map<Shape, double> times_us;
  std::vector<const LayerAdvice*> layers;
  for (const LayerAdvice& layer : advice.layers) {
    if (!times_us.contains(layer.layer.shape)) layers.push_back(&layer);
    times_us[layer.layer.shape] += layer.advice.best_cpu.time_us * layer.layer.calls;
  }
  std::ranges::stable_sort(layers, std::greater(), [&](const LayerAdvice* layer) {
    return times_us.at(layer->layer.shape);
  });
  layers.resize(std::min(most, layers.size()));
  std::ranges::sort(layers);
  return layers;
}

}  // namespace breakeven
