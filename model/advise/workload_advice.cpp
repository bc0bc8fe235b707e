#include "model/advise/workload_advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"
#include "model/advise/explain.h"
#include "model/predict/breakdown.h"
#include "model/predict/network_layers.h"
#include "support/files.h"

namespace breakeven {
namespace {

using Kind = Finding::Kind;

// The intervals' ends add up, as the layers' errors need not be independent.
void add_calls(Total& total, const PathTime& time, double calls) {
  total.time_us += calls * time.time_us;
  total.low_us += calls * time.low_us;
  total.high_us += calls * time.high_us;
}

PathSelector in_working_set(PathSelector selector, std::int64_t bytes) {
  selector.set_working_set(bytes);
  return selector;
}

/// By shape and pace.
using PacedCases = std::map<std::pair<Shape, int>, PacedTimes>;

PacedCases paced_cases(const PathSelector& selector) {
  PacedCases by_pace;
  for (const auto& [id, timing] : selector.data().cases) {
    if (!id.shape || id.pace_us == 0 || id.working_set != 0 || id.cores != 0) continue;
    const bool offload = is_offload(id.path);
    const bool handing_over = offload && std::isfinite(selector.reuse());
    if (handing_over && selector.reuse() != 1) continue;
    if (id.weights != (handing_over ? Weights::each_call : Weights::once)) continue;
    if (selector.candidate(Family::of(*id.shape), id.path, id.io) == nullptr) continue;
    PacedTimes& times = by_pace[{*id.shape, id.pace_us}];
    times.pace_us = id.pace_us;
    PathTime& best = offload ? times.offload : times.cpu;
    const auto rank = [&](const std::string& path, double time_us) {
      return time_us * handicap(selector.data().traits(path));
    };
    if (best.path.empty() || rank(id.path, timing.time_us) < rank(best.path, best.time_us)) {
      best = {id.path, id.io, timing.time_us, timing.low_us, timing.high_us, Source::measured};
    }
  }
  return by_pace;
}

// The case that was paced most like the layer, and within a factor of two.
std::optional<PacedTimes> paced_like(const PacedCases& cases, const Step& layer) {
  std::optional<PacedTimes> best;
  double least = 1;
  for (auto next = cases.lower_bound({layer.shape, 0});
       next != cases.end() && next->first.first == layer.shape; ++next) {
    const PacedTimes& times = next->second;
    const double off = std::abs(std::log2(times.pace_us * layer.calls / 1e6));
    if (times.cpu.path.empty() || times.offload.path.empty() || off > least) continue;
    best = times;
    least = off;
  }
  return best;
}

void weigh_pacing(WorkloadAdvice& whole) {
  Total cpu;
  Total offloaded;
  for (const auto& [layer, advice, paced, working_set] : whole.layers) {
    add_calls(cpu, paced ? paced->cpu : advice.best_cpu, layer.calls);
    add_calls(offloaded, paced ? paced->offload : *advice.best_offload, layer.calls);
  }
  if ((offloaded.time_us < cpu.time_us) == (whole.offloaded->time_us < whole.cpu.time_us)) return;
  whole.slower_at_real_pace = offloaded.time_us >= cpu.time_us;
  if (whole.verdict == Verdict::too_close && compare_intervals(cpu, offloaded) == whole.verdict)
    return;
  whole.verdict = Verdict::too_close;
  whole.findings.push_back(
      {Finding::Kind::pace_undoes_winner,
       {},
       {cpu.time_us, offloaded.time_us, whole.cpu.time_us, whole.offloaded->time_us}});
}

void add_layer_findings(WorkloadAdvice& whole, const PathSelector& selector, Usage in_place) {
  const Profile& profile = selector.profile();
  const bool has_gpu = selector.may_offload() && selector.data().has_offload();
  const PacedCases any_paced = paced_cases(PathSelector(profile, {}));
  const PacedCases own_paced = paced_cases(selector);
  in_place.in_place = true;
  const PathSelector wider(profile, in_place);
  std::map<std::pair<Shape, std::int64_t>, std::vector<Kind>> of_shapes;
  std::map<std::pair<Kind, const WeightFormat*>, std::vector<std::string>> layers;
  for (const auto& [layer, advice, paced, working_set] : whole.layers) {
    const auto [found, is_new] = of_shapes.try_emplace({layer.shape, working_set});
    if (is_new) {
      found->second = findings_in(profile, layer.shape, advice);
      if (in_place_would_win(advice, in_working_set(wider, working_set).advice(layer.shape)))
        found->second.push_back(Kind::in_place_would_win);
    }
    const std::string name = layer.name.empty() ? layer.shape.text() : layer.name;
    const WeightFormat* format = &layer.shape.format();
    const auto note_if = [&](bool holds, Kind kind) {
      if (holds)
        layers[{kind, kind == Kind::too_few_offloads ? format : &float32_format()}].push_back(name);
    };
    for (const Kind kind : found->second) note_if(true, kind);
    note_if(std::max(advice.best_cpu.source,
                     advice.best_offload.value_or(advice.best_cpu).source) == Source::extrapolated,
            Kind::extrapolated);
    if (!has_gpu) continue;
    note_if(!advice.best_offload && in_working_set(selector, working_set).fits_device(layer.shape),
            Kind::too_few_offloads);
    note_if(whole.only_a_mix_pays() && is_offload(advice.best.path), Kind::only_a_mix_pays);
    note_if(whole.has_rates && !paced_like(own_paced, layer) && paced_like(any_paced, layer),
            Kind::pace_on_other_paths);
    const Verdict at_pace = paced ? compare_intervals(paced->cpu, paced->offload) : advice.verdict;
    note_if(at_pace == Verdict::offload && advice.verdict != at_pace, Kind::offload_wins_at_pace);
    note_if(at_pace == Verdict::cpu && advice.verdict != at_pace, Kind::cpu_wins_at_pace);
  }
  for (auto& [key, names] : layers) {
    whole.findings.push_back(
        {key.first, {}, {whole.mixed.time_us, whole.cpu.time_us}, std::move(names), key.second});
  }
}

// A path's own empty round trip or, for OpenCL's memory modes, the one that they share.
double empty_trip_us(const ProfileData& data, const std::string& path) {
  const Timing* launch = data.timing({.operation = Operation::launch, .path = path});
  if (launch == nullptr && !data.traits(path).persistent) {
    launch = data.timing({.operation = Operation::launch, .path = plain_offload_path()});
  }
  return launch != nullptr ? launch->time_us : std::numeric_limits<double>::infinity();
}

// The layers of one rate make a step, which takes the path on which it costs least.
std::optional<double> one_trip_bound(const WorkloadAdvice& whole, const PathSelector& selector) {
  struct Trip {
    double trip_us = 0;
    double kernels_us = 0;
    std::size_t layers = 0;
  };
  std::map<double, std::size_t> layers_by_rate;
  std::map<double, std::map<std::pair<std::string, Io>, Trip>> steps;
  for (const auto& [layer, advice, paced, working_set] : whole.layers) {
    ++layers_by_rate[layer.calls];
    const PathSelector own = in_working_set(selector, working_set);
    for (const PathTime& time : advice.paths) {
      if (!is_offload(time.path)) continue;
      const auto parts = break_down(*own.entry(layer.shape, time), layer.shape);
      if (!parts) continue;
      const auto [step, is_new] = steps[layer.calls].try_emplace({time.path, time.io});
      Trip& sums = step->second;
      if (is_new) sums.trip_us = empty_trip_us(selector.data(), time.path);
      sums.trip_us = std::min(sums.trip_us, parts->fixed_us);
      sums.kernels_us += parts->kernel_us + parts->weights_us;
      ++sums.layers;
    }
  }
  double bound_us = 0;
  for (const auto& [rate, layers] : layers_by_rate) {
    double least_us = std::numeric_limits<double>::infinity();
    for (const auto& [path, step] : steps[rate]) {
      if (step.layers == layers) least_us = std::min(least_us, step.trip_us + step.kernels_us);
    }
    bound_us += rate * least_us;
  }
  return std::isfinite(bound_us) ? std::optional(bound_us) : std::nullopt;
}

Crossover streams_crossover(const WorkloadAdvice& whole, const Workload& workload,
                            const PathSelector& selector) {
  const Lead asked{std::log2(whole.cpu.time_us / whole.offloaded->time_us)};
  std::map<std::pair<std::int64_t, Shape>, double> rates;
  for (std::size_t i = 0; i < whole.layers.size(); ++i) {
    const Step& layer = workload.steps[i];
    rates[{whole.layers[i].working_set, layer.shape}] += layer.calls;
  }
  double most = Shape::max_dimension;
  for (const auto& [key, rate] : rates) {
    const Shape& shape = key.second;
    const std::optional<double> limit = selector.batch_limit(Family::of(shape));
    if (!limit) return unmeasured_crossover(whole.streams, asked.doublings > 0);
    most = std::min(most, std::floor(std::min(*limit, largest_batch(shape)) / shape.batch()));
  }
  const auto lead = [&](double streams) -> std::optional<Lead> {
    double cpu_us = 0;
    double offload_us = 0;
    bool extrapolated = false;
    PathSelector own = selector;
    for (const auto& [key, rate] : rates) {
      const auto& [working_set, shape] = key;
      own.set_working_set(working_set);
      const Leaders leaders =
          own.leaders(shape.with_batch(shape.batch() * static_cast<std::int64_t>(streams)),
                      selector.reuse(), streams == whole.streams ? Trust::all : Trust::unsuspected);
      if (!leaders.lead()) return {};
      cpu_us += rate * leaders.cpu->time_us;
      offload_us += rate * leaders.offload->time_us;
      extrapolated = extrapolated || leaders.lead()->extrapolated;
    }
    return Lead{std::log2(cpu_us / offload_us), extrapolated};
  };
  return search_crossover(
      {.to = std::max(most, 1.0), .asked = static_cast<double>(whole.streams), .lead = lead});
}

}  // namespace

void temper_totals(WorkloadAdvice& advice, std::optional<bool> pays_as_a_network) {
  if (!pays_as_a_network || !advice.offloaded) return;
  if (advice.verdict != (*pays_as_a_network ? Verdict::cpu : Verdict::offload)) return;
  advice.verdict = Verdict::too_close;
  advice.findings.push_back({Finding::Kind::network_undoes_winner});
}

WorkloadAdvice advise_workload(const Profile& profile, const Workload& asked, const Usage& usage,
                               int streams) {
  Workload workload = asked;
  for (Step& step : workload.steps) step.calls *= asked.periods_per_second();
  if (streams < 1) throw InputError(fmt::format("streams must be at least 1, not {}", streams));
  if (workload.steps.empty()) throw InputError("the workload has no layer");
  const PathSelector selector(profile, usage);
  const PacedCases paced = paced_cases(selector);
  WorkloadAdvice whole{.name = workload.name,
                       .has_rates = workload.period_us > 0,
                       .streams = streams,
                       .offloaded = Total{}};
  whole.layers.reserve(workload.steps.size());
  std::map<double, double> bytes_by_rate;
  double weight_bytes = 0;
  for (const Step& layer : workload.steps) {
    const auto bytes = static_cast<double>(layer.shape.weight_bytes());
    bytes_by_rate[layer.calls] += bytes;
    weight_bytes += bytes;
  }
  const std::map<double, double> sets = working_sets(bytes_by_rate);
  // The weights of all rates must be on the device together.
  const bool fits_device =
      selector.reuse() == 1 || weight_bytes <= selector.conditions().device.memory_bytes;
  PathSelector own = selector;
  for (Step layer : workload.steps) {
    const std::int64_t working_set = std::max(
        usage.working_set, static_cast<std::int64_t>(fits_device ? sets.at(layer.calls)
                                                                 : std::min(weight_bytes, 0x1p62)));
    own.set_working_set(working_set);
    Advice advice;
    try {
      layer.shape = layer.shape.with_batch(std::int64_t{layer.shape.batch()} * streams);
      advice = own.advice(layer.shape);
    } catch (const InputError& error) {
      throw InputError(fmt::format("layer {} ({}): {}", whole.layers.size() + 1,
                                   printable(layer.name), error.what()));
    }
    add_calls(whole.cpu, advice.best_cpu, layer.calls);
    add_calls(whole.mixed, advice.best, layer.calls);
    if (!advice.best_offload) whole.offloaded.reset();
    if (whole.offloaded) add_calls(*whole.offloaded, *advice.best_offload, layer.calls);
    auto at_pace = workload.period_us > 0 ? paced_like(paced, layer) : std::nullopt;
    // A paced case has the caches to itself, and says little of a layer that others push out.
    constexpr double clearly_colder = 1.25;
    if (at_pace &&
        advice.best_cpu.time_us > clearly_colder * selector.advice(layer.shape).best_cpu.time_us)
      at_pace.reset();
    if (advice.verdict == Verdict::cpu && !advice.best_offload) whole.verdict = Verdict::cpu;
    whole.layers.push_back({std::move(layer), std::move(advice), at_pace, working_set});
  }
  if (whole.offloaded) {
    whole.one_trip_bound_us = one_trip_bound(whole, selector);
    whole.gpu_wins_from = streams_crossover(whole, workload, selector);
    if (selector.may_offload()) {
      whole.verdict = compare_intervals(whole.cpu, *whole.offloaded);
      weigh_pacing(whole);
    }
  }
  weight_bytes = std::max(weight_bytes, static_cast<double>(usage.working_set));
  if (!whole.offloaded && whole.verdict == Verdict::cpu)
    whole.findings.push_back(exceeds_device_finding(profile, weight_bytes));
  if (lacks_cold_weights(profile, weight_bytes) &&
      (workload.steps.size() > 1 || usage.working_set > 0))
    whole.findings.push_back({Finding::Kind::hot_loops_only, {}, {weight_bytes}});
  add_layer_findings(whole, selector, usage);
  for (const Finding& finding : threads_findings(profile, usage)) whole.findings.push_back(finding);
  return whole;
}

}  // namespace breakeven
