#include "model/advise/workload_advice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "breakeven/error.h"
#include "model/advise/explain.h"
#include "model/predict/breakdown.h"
#include "model/predict/selector.h"
#include "model/words.h"
#include "support/files.h"

namespace breakeven {
namespace {

// The intervals' ends add up, as the layers' errors need not be independent.
void add_calls(Total& total, const PathTime& time, double calls) {
  total.time_us += calls * time.time_us;
  total.low_us += calls * time.low_us;
  total.high_us += calls * time.high_us;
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
    if (selector.candidate(id.shape->is_sparse(), id.path, id.io) == nullptr) continue;
    PacedTimes& times = by_pace[{*id.shape, id.pace_us}];
    times.pace_us = id.pace_us;
    std::string& path = offload ? times.offload_path : times.cpu_path;
    double& time_us = offload ? times.offload_us : times.cpu_us;
    if (path.empty() || timing.time_us < time_us) {
      path = id.path;
      time_us = timing.time_us;
    }
  }
  return by_pace;
}

// The case that was paced most like the layer, and within a factor of two.
std::optional<PacedTimes> paced_like(const PacedCases& cases, const Layer& layer) {
  std::optional<PacedTimes> best;
  double least = 1;
  for (auto next = cases.lower_bound({layer.shape, 0});
       next != cases.end() && next->first.first == layer.shape; ++next) {
    const PacedTimes& times = next->second;
    const double off = std::abs(std::log2(times.pace_us * layer.calls_per_second / 1e6));
    if (times.cpu_path.empty() || times.offload_path.empty() || off > least) continue;
    best = times;
    least = off;
  }
  return best;
}

// "a, b, c and 7 more", for the layers that `applies` to.
template <typename Test>
std::string layer_names(const WorkloadAdvice& whole, Test applies) {
  constexpr std::size_t most = 5;
  std::vector<std::string> names;
  std::size_t count = 0;
  for (const LayerAdvice& layer : whole.layers) {
    if (!applies(layer) || ++count > most) continue;
    names.push_back(layer.layer.name.empty() ? layer.layer.shape.text()
                                             : printable(layer.layer.name));
  }
  return fmt::format("{}{}", fmt::join(names, ", "),
                     count > most ? fmt::format(" and {} more", count - most) : "");
}

void weigh_pacing(WorkloadAdvice& whole) {
  double cpu_us = 0;
  double offload_us = 0;
  for (const auto& [layer, advice, paced] : whole.layers) {
    cpu_us += layer.calls_per_second * (paced ? paced->cpu_us : advice.best_cpu.time_us);
    offload_us +=
        layer.calls_per_second * (paced ? paced->offload_us : advice.best_offload->time_us);
  }
  if ((offload_us < cpu_us) != (whole.offloaded->time_us < whole.cpu.time_us)) {
    whole.verdict = Verdict::too_close;
    whole.slower_at_real_pace = offload_us >= cpu_us;
    whole.caveats.push_back(fmt::format(
        "The real pace changes the winner, as caches and clocks cool between calls: paced, the CPU "
        "takes {} and offloading {}, against {} and {} in a hot loop.",
        time_text(cpu_us), time_text(offload_us), time_text(whole.cpu.time_us),
        time_text(whole.offloaded->time_us)));
  }
}

void add_layer_caveats(WorkloadAdvice& whole, const PathSelector& selector, const Usage& usage) {
  const auto mention = [&](std::string_view sentence, auto applies) {
    const std::string names = layer_names(whole, applies);
    if (!names.empty()) whole.caveats.push_back(fmt::format("{}: {}.", sentence, names));
  };
  mention("Outside the measured range, and so extrapolated", [](const LayerAdvice& layer) {
    const Advice& advice = layer.advice;
    return advice.best_cpu.source == Source::extrapolated ||
           (advice.best_offload && advice.best_offload->source == Source::extrapolated);
  });
  if (!selector.may_offload() || !selector.data().has_offload()) return;
  if (whole.only_a_mix_pays()) {
    mention(fmt::format("The work takes {} in place of the CPU's {} when only these are offloaded",
                        time_text(whole.mixed.time_us), time_text(whole.cpu.time_us)),
            [](const LayerAdvice& layer) { return is_offload(layer.advice.best.path); });
  }
  const PacedCases any_paced = paced_cases(PathSelector(selector.profile(), {}));
  mention("The real pace, which can change the winner, was timed only on other paths for",
          [&](const LayerAdvice& layer) {
            return whole.has_rates && !layer.paced && paced_like(any_paced, layer.layer);
          });
  mention("No offload was measured for",
          [](const LayerAdvice& layer) { return !layer.advice.best_offload; });
  mention("Only the persistent kernel (cl_persistent) beats the CPU on",
          [](const LayerAdvice& layer) { return only_persistent_wins(layer.advice); });
  mention("Only io:in_place beats the CPU on",
          [](const LayerAdvice& layer) { return only_in_place_wins(layer.advice); });
  mention(fmt::format("{}. No single core beats the offload on", cached_vectors_reason),
          [](const LayerAdvice& layer) {
            return only_threads_win_batch(layer.layer.shape, layer.advice);
          });
  const auto paced_only = [](bool offload) {
    return [offload](const LayerAdvice& layer) {
      return layer.paced && (layer.paced->offload_us < layer.paced->cpu_us) == offload &&
             is_offload(layer.advice.best.path) != offload;
    };
  };
  mention("At the real pace, though not in a hot loop, an offload is faster on", paced_only(true));
  mention("At the real pace, though not in a hot loop, the CPU is faster on", paced_only(false));
  if (usage.in_place) return;
  Usage in_place = usage;
  in_place.in_place = true;
  const PathSelector wider(selector.profile(), in_place);
  mention("With io:in_place (--in-place) an offload would be faster on",
          [&](const LayerAdvice& layer) {
            const Leaders leaders = wider.leaders(layer.layer.shape, wider.reuse(), Trust::all);
            return !is_offload(layer.advice.best.path) &&
                   wider.winner(leaders)->candidate->key->io == Io::in_place;
          });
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
  struct Step {
    double trip_us = 0;
    double kernels_us = 0;
    std::size_t layers = 0;
  };
  std::map<double, std::size_t> layers_by_rate;
  std::map<double, std::map<std::pair<std::string, Io>, Step>> steps;
  for (const auto& [layer, advice, paced] : whole.layers) {
    ++layers_by_rate[layer.calls_per_second];
    for (const PathTime& time : advice.paths) {
      if (!is_offload(time.path)) continue;
      const auto parts = break_down(*selector.entry(layer.shape, time), layer.shape);
      if (!parts) continue;
      const auto [step, is_new] = steps[layer.calls_per_second].try_emplace({time.path, time.io});
      Step& sums = step->second;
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
  std::map<Shape, double> rates;
  for (const Layer& layer : workload.layers) rates[layer.shape] += layer.calls_per_second;
  double most = Shape::max_dimension;
  for (const auto& [shape, rate] : rates) {
    const std::optional<double> limit = selector.batch_limit(shape.is_sparse());
    if (!limit) return unmeasured_crossover(whole.streams, asked.doublings > 0);
    most = std::min(most, std::floor(std::min(*limit, largest_batch(shape)) / shape.batch()));
  }
  const auto lead = [&](double streams) -> std::optional<Lead> {
    double cpu_us = 0;
    double offload_us = 0;
    bool extrapolated = false;
    for (const auto& [shape, rate] : rates) {
      const Leaders leaders = selector.leaders(
          shape.with_batch(shape.batch() * static_cast<std::int64_t>(streams)), selector.reuse(),
          streams == whole.streams ? Trust::all : Trust::unsuspected);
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

std::string real_time_text(const Total& total) {
  const bool is_sure =
      Total{total.low_us}.meets_real_time() == Total{total.high_us}.meets_real_time();
  return fmt::format("{}{}", is_sure ? "" : "probably ",
                     total.meets_real_time() ? "met" : "missed");
}

WorkloadAdvice advise_workload(const Profile& profile, const Workload& workload, const Usage& usage,
                               int streams) {
  if (streams < 1) throw InputError(fmt::format("streams must be at least 1, not {}", streams));
  if (workload.layers.empty()) throw InputError("the workload has no layer");
  const PathSelector selector(profile, usage);
  const PacedCases paced = paced_cases(selector);
  WorkloadAdvice whole{.name = workload.name,
                       .has_rates = workload.has_rates,
                       .streams = streams,
                       .offloaded = Total{}};
  whole.layers.reserve(workload.layers.size());
  for (Layer layer : workload.layers) {
    Advice advice;
    try {
      layer.shape = layer.shape.with_batch(std::int64_t{layer.shape.batch()} * streams);
      advice = selector.advice(layer.shape);
    } catch (const InputError& error) {
      throw InputError(fmt::format("layer {} ({}): {}", whole.layers.size() + 1,
                                   printable(layer.name), error.what()));
    }
    add_calls(whole.cpu, advice.best_cpu, layer.calls_per_second);
    add_calls(whole.mixed, advice.best, layer.calls_per_second);
    if (!advice.best_offload) whole.offloaded.reset();
    if (whole.offloaded) add_calls(*whole.offloaded, *advice.best_offload, layer.calls_per_second);
    const auto at_pace = workload.has_rates ? paced_like(paced, layer) : std::nullopt;
    whole.layers.push_back({std::move(layer), std::move(advice), at_pace});
  }
  if (whole.offloaded) {
    whole.one_trip_bound_us = one_trip_bound(whole, selector);
    whole.gpu_wins_from = streams_crossover(whole, workload, selector);
    if (selector.may_offload()) {
      whole.verdict = compare_intervals(whole.cpu, *whole.offloaded);
      weigh_pacing(whole);
    }
  }
  add_layer_caveats(whole, selector, usage);
  for (const std::string& caveat : threads_caveats(profile, usage)) whole.caveats.push_back(caveat);
  return whole;
}

}  // namespace breakeven
