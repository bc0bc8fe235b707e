#include "bench/ratios/scores.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "cases/paths.h"
#include "support/files.h"

namespace breakeven {
namespace {

bool past_limit(double figure, std::optional<double> limit, FigureKind kind) {
  if (!limit) return false;
  // The mean of figures that all equal the limit may come out a rounding error beyond it.
  constexpr double rounding = 1e-12;
  return kind == FigureKind::speed_up ? figure < *limit - rounding : figure > *limit + rounding;
}

std::optional<ComparisonScore> score_comparison(const Comparison& comparison,
                                                const SpeedTarget& target, const Results& results) {
  const auto ours =
      fastest_of(comparison.ours, results, target.figure == FigureKind::p99 ? "p99_us" : "");
  const auto rival = fastest_of(comparison.rivals, results);
  if (!ours || (!rival && target.is_ratio())) return {};
  ComparisonScore score{comparison.label, *ours, rival};
  if (comparison.floor) score.floor = fastest_of({*comparison.floor}, results);
  score.figure = ours->time_us;
  if (target.figure == FigureKind::time_ratio) score.figure = ours->time_us / rival->time_us;
  if (target.figure == FigureKind::speed_up) score.figure = rival->time_us / ours->time_us;
  score.past_each_limit = past_limit(score.figure, target.each_limit, target.figure);
  return score;
}

// Every absent rival is named, since it might have been the fastest. Our own absent paths can only
// count against us, and are named where a comparison has none.
std::vector<std::string> absent_paths(const SpeedTarget& target, const Results& results) {
  std::map<std::string, std::set<std::string>> absent_on;
  for (const Comparison& comparison : target.comparisons) {
    std::vector<Case> wanted = comparison.rivals;
    if (!fastest_of(comparison.ours, results)) wanted.push_back(comparison.ours[0]);
    for (const Case& id : wanted) {
      if (!fastest_of({id}, results)) absent_on[id.path].insert(comparison.label);
    }
  }
  std::vector<std::string> gaps;
  for (const auto& [path, labels] : absent_on) {
    if (const auto reason = results.unsupported.find(path); reason != results.unsupported.end()) {
      gaps.push_back(fmt::format("no {}: {}", path, printable(reason->second)));
    } else if (labels.size() < target.comparisons.size()) {
      gaps.push_back(fmt::format("no {} on {}", path, fmt::join(labels, ", ")));
    } else {
      gaps.push_back(fmt::format("no {} in this run{}", path,
                                 traits_of(path).persistent ? "; --persistent adds it" : ""));
    }
  }
  return gaps;
}

// Whether a rival that this machine can run lacks a time for one of the comparisons.
bool lost_a_rival(const SpeedTarget& target, const Results& results) {
  std::set<std::string> ran;
  for (const Measurement& measurement : results.measurements) ran.insert(measurement.id.path);
  return std::ranges::any_of(target.comparisons, [&](const Comparison& comparison) {
    return std::ranges::any_of(comparison.rivals, [&](const Case& id) {
      return (target.needs_every_rival || ran.contains(id.path)) && !fastest_of({id}, results);
    });
  });
}

}  // namespace

std::optional<FastestPath> fastest_of(const std::vector<Case>& cases, const Results& results,
                                      const std::string& counter) {
  std::optional<FastestPath> fastest;
  for (const Measurement& measurement : results.measurements) {
    if (std::ranges::count(cases, measurement.id) == 0) continue;
    if (!counter.empty() && !measurement.counters.contains(counter)) continue;
    const double time_us =
        counter.empty() ? measurement.median_us() : measurement.counters.at(counter);
    if (!fastest || time_us < fastest->time_us) fastest = {measurement.id.path, time_us};
  }
  return fastest;
}

std::string why_no_gpu(const Machine& machine) {
  if (is_other_than_gpu(machine.device_type))
    return machine.device_type == "cpu" ? "the OpenCL device is a CPU, which says nothing of a GPU"
                                        : "the OpenCL device is no GPU";
  return machine.device_type == "none" ? "there is no OpenCL device" : "";
}

TargetScore score_target(const SpeedTarget& target, const Results& results) {
  if (const std::string why = why_no_gpu(results.machine); target.needs_gpu() && !why.empty())
    return {.gaps = {why}};
  TargetScore score{.gaps = absent_paths(target, results)};
  for (const Comparison& comparison : target.comparisons) {
    if (auto one = score_comparison(comparison, target, results))
      score.comparisons.push_back(std::move(*one));
  }
  if (score.comparisons.empty()) return score;

  double log_sum = 0;
  score.worst = score.comparisons[0].figure;
  for (const ComparisonScore& one : score.comparisons) {
    log_sum += std::log(one.figure);
    score.worst = target.figure == FigureKind::speed_up ? std::min(score.worst, one.figure)
                                                        : std::max(score.worst, one.figure);
  }
  score.mean = std::exp(log_sum / static_cast<double>(score.comparisons.size()));

  const bool whole = score.comparisons.size() == target.comparisons.size();
  const bool missed = past_limit(score.worst, target.each_limit, target.figure) ||
                      (whole && past_limit(score.mean, target.mean_limit, target.figure));
  score.standing = whole && !lost_a_rival(target, results) ? Standing::met : Standing::incomplete;
  if (missed) score.standing = Standing::missed;
  if (const auto cores = results.machine.cores; cores > 0 && cores < target.least_cores) {
    score.standing = Standing::incomplete;
    score.gaps.push_back(
        fmt::format("the target is for {} cores, and this run had {}", target.least_cores, cores));
  }
  return score;
}

}  // namespace breakeven
