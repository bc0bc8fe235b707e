#include "model/advise/size_answer.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/advise/search.h"
#include "model/fit/fit.h"

namespace breakeven {
namespace {

// `cpu` or `offload` where the intervals are apart, else `too_close`.
Verdict compare_intervals(const PathTime& cpu, const PathTime& offload) {
  if (cpu.high_us < offload.low_us) return Verdict::cpu;
  return offload.high_us < cpu.low_us ? Verdict::offload : Verdict::too_close;
}

std::optional<Phases> measured_phases(const Measurement& measurement) {
  const auto& counters = measurement.counters;
  for (const char* name : {"upload_us", "kernel_us", "download_us"}) {
    if (!counters.contains(name)) return {};
  }
  return Phases{counters.at("upload_us"), counters.at("kernel_us"), counters.at("download_us")};
}

SizePath size_path(const Measurement& measurement, const Timing& timing) {
  SizePath path{{measurement.id.path, Io::staged, timing.time_us, timing.low_us, timing.high_us,
                 Source::measured}};
  const auto& counters = measurement.counters;
  if (counters.contains("first_call_us")) path.first_call_us = counters.at("first_call_us");
  if (counters.contains("cpu_threads")) path.threads = counters.at("cpu_threads");
  return path;
}

void gather_sizes(SizeAnswer& answer, const Results& results) {
  const std::map<Case, Timing> timings = case_timings(results);
  std::map<std::int64_t, std::multimap<double, const Measurement*>> by_size;
  bool has_offload = false;
  for (const Measurement& measurement : results.measurements) {
    const Case& id = measurement.id;
    // A path that was wrong at one size counts at none.
    if (id.operation != Operation::user || results.notes.contains(size_note::left_out + id.path))
      continue;
    answer.name = id.user.kernel;
    has_offload = has_offload || is_offload(id.path);
    if (answer.curves.empty() || answer.curves.back().path != id.path)
      answer.curves.push_back({id.path});
    answer.curves.back().points.emplace(id.user.n, timings.at(id));
    by_size[id.user.n].emplace(timings.at(id).time_us, &measurement);
  }
  for (const auto& [n, fastest_first] : by_size) {
    SizeResult size{.n = n};
    for (const auto& [time_us, measurement] : fastest_first) {
      const SizePath& path =
          size.paths.emplace_back(size_path(*measurement, timings.at(measurement->id)));
      if (!is_offload(path.path)) {
        if (size.cpu.path.empty()) size.cpu = path;
      } else if (!size.offload) {
        size.offload = path;
        size.phases = measured_phases(*measurement);
      }
    }
    if (size.cpu.path.empty() || (has_offload && !size.offload)) continue;
    if (has_offload) size.verdict = compare_intervals(size.cpu, *size.offload);
    answer.sizes.push_back(std::move(size));
  }
}

// Between two sizes, of which the upper has a clear winner.
Crossing crossing_between(const std::vector<SizeCurve>& curves, const SizeResult& below,
                          const SizeResult& above) {
  const auto from = static_cast<double>(below.n);
  const auto to = static_cast<double>(above.n);
  const auto lead = [&](double n) {
    return lead_of(*fastest_at(curves, false, n), *fastest_at(curves, true, n));
  };
  const Search search{.from = from, .to = to, .step = 1.02, .asked = from, .lead = lead};
  const std::vector<Crossing> found = search_crossover(search).crossings;
  const bool offload_wins = above.verdict == Verdict::offload;
  if (found.empty()) return {from, from, to, offload_wins};
  return {found[found.size() / 2].at, found.front().low, std::min(found.back().high, to),
          offload_wins};
}

// Sizes that are too close to call are passed over, so that noise makes no crossing.
void find_size_crossings(SizeAnswer& answer) {
  const SizeResult* last_clear = nullptr;
  for (const SizeResult& size : answer.sizes) {
    if (size.verdict == Verdict::too_close) continue;
    const bool wins = size.verdict == Verdict::offload;
    if (last_clear != nullptr ? last_clear->verdict != size.verdict : wins) {
      const SizeResult& below = last_clear != nullptr ? *last_clear : answer.sizes.front();
      const Crossing crossing = crossing_between(answer.curves, below, size);
      if (crossing.at > static_cast<double>(answer.sizes.front().n))
        answer.crossings.push_back(crossing);
      if (wins && !answer.break_even) answer.break_even = crossing;
    }
    last_clear = &size;
  }
}

// By the mean of the logarithm over the doublings, so that the many sizes near a crossing do not
// outvote the rest.
std::string best_mode(const SizeAnswer& answer) {
  const auto cost = [&](const SizeCurve& curve) {
    if (!is_offload(curve.path)) return HUGE_VAL;
    double sum = 0;
    double below = static_cast<double>(answer.sizes.front().n) / 2;
    for (const SizeResult& size : answer.sizes) {
      const auto n = static_cast<double>(size.n);
      const double doublings = std::log2(n / std::exchange(below, n));
      if (answer.break_even && size.verdict != Verdict::offload) continue;
      const SizeEstimate estimate = curve.at(n);
      sum += doublings * (std::log2(estimate.time.time_us) + estimate.doubt);
    }
    return sum;
  };
  return std::ranges::min_element(answer.curves, {}, cost)->path;
}

std::optional<MarginalCost> marginal_cost(const SizeAnswer& answer) {
  const SizeResult& last = answer.sizes.back();
  if (answer.sizes.size() < 2) return {};
  const SizeResult& before = *std::min(&answer.nearest(static_cast<double>(last.n) / 2), &last - 1);
  const auto elements = static_cast<double>(last.n - before.n);
  const auto growth = [&](const PathTime& low, const PathTime& high) {
    return PathTime{.time_us = (high.time_us - low.time_us) / elements,
                    .low_us = (high.low_us - low.high_us) / elements,
                    .high_us = (high.high_us - low.low_us) / elements};
  };
  const PathTime cpu = growth(before.cpu, last.cpu);
  const PathTime offload = growth(*before.offload, *last.offload);
  if (cpu.time_us <= 0 || compare_intervals(cpu, offload) == Verdict::too_close) return {};
  MarginalCost cost{cpu.time_us, std::max(0.0, offload.time_us)};
  if (cost.offload_us < cost.cpu_us && last.speedup() < 1) {
    cost.meet_at_n = static_cast<double>(last.n) +
                     (last.offload->time_us - last.cpu.time_us) / (cost.cpu_us - cost.offload_us);
  }
  return cost;
}

// The smallest size is measured first, so its first call also pays for starting the runtime.
std::optional<WarmUp> warm_up_of(const SizeAnswer& answer) {
  const SizeResult& best = answer.best_for_offload();
  if (!best.offload->first_call_us) return {};
  WarmUp cost{*best.offload->first_call_us};
  for (const SizePath& path : answer.sizes.front().paths) {
    if (is_offload(path.path))
      cost.first_call_us = std::max(cost.first_call_us, path.first_call_us.value_or(0));
  }
  if (best.verdict != Verdict::offload) return cost;
  const double extra_us = cost.first_call_us - best.cpu.first_call_us.value_or(best.cpu.time_us);
  cost.repaid_after_calls =
      std::ceil(std::max(0.0, extra_us) / (best.cpu.time_us - best.offload->time_us));
  return cost;
}

Verdict verdict_over_sizes(const SizeAnswer& answer) {
  if (is_other_than_gpu(answer.machine.device_type)) return Verdict::no_gpu;
  if (!answer.crossings.empty()) return Verdict::depends;
  if (answer.break_even) return Verdict::offload;
  const auto loses = [](const SizeResult& size) { return size.verdict == Verdict::cpu; };
  return std::ranges::all_of(answer.sizes, loses) ? Verdict::cpu : Verdict::too_close;
}

// Where nobody counted the threads, CPU time tells, though a driver's threads add to it.
double busy_cores(const SizeAnswer& answer, const SizeResult& size) {
  const Timing& timing =
      std::ranges::find(answer.curves, size.cpu.path, &SizeCurve::path)->points.at(size.n);
  const auto most = answer.machine.cores > 0 ? static_cast<double>(answer.machine.cores) : HUGE_VAL;
  return size.cpu.threads.value_or(std::min(std::round(timing.host_cpu_us / timing.time_us), most));
}

void gather_caveats(SizeAnswer& answer) {
  const SizeResult& last = answer.sizes.back();
  if (const std::string build = answer.note(size_note::cpu_build); !build.empty()) {
    const double cores = busy_cores(answer, last);
    answer.assumed.push_back(fmt::format("The CPU function ran on {}, built by {}.",
                                         cores > 1 ? fmt::format("{} cores", cores) : "one core",
                                         build));
  }
  if (const std::string arrays = answer.note(size_note::both_ways); !arrays.empty()) {
    answer.assumed.push_back(arrays +
                             " went both ways; --out saves the upload of an array that is only "
                             "written, and --in the download of one that is only read.");
  }
  const std::string last_asked = answer.note(size_note::last_size);
  if (answer.notes.contains(size_note::failure)) {
    answer.left_out.push_back(answer.note(size_note::failure));
  } else if (!last_asked.empty() && last_asked != std::to_string(last.n)) {
    answer.left_out.push_back(answer.note(
        "interrupted",
        fmt::format("Sizes above {} did not fit the time limit or the memory.", last.n).c_str()));
  }
  for (const auto& [key, sentence] : answer.notes) {
    if (key.starts_with(size_note::assumed)) answer.assumed.push_back(sentence);
    if (key.starts_with(size_note::left_out)) answer.left_out.push_back(sentence);
  }
}

}  // namespace

const SizeResult& SizeAnswer::nearest(double n) const {
  return *std::ranges::min_element(sizes, {}, [n](const SizeResult& size) {
    return std::abs(std::log(static_cast<double>(size.n) / n));
  });
}

const SizeResult& SizeAnswer::closest() const {
  return *std::ranges::min_element(
      sizes, {}, [](const SizeResult& size) { return std::abs(std::log(size.speedup())); });
}

const SizeResult& SizeAnswer::best_for_offload() const {
  if (!sizes.front().offload) return sizes.front();
  return *std::ranges::max_element(sizes, {}, &SizeResult::speedup);
}

std::optional<SizeAnswer> answer_sizes(const Results& results) {
  SizeAnswer answer{.machine = results.machine, .notes = results.notes};
  gather_sizes(answer, results);
  if (answer.sizes.empty()) return {};
  gather_caveats(answer);
  const SizeResult& best = answer.best_for_offload();
  answer.paths.assign(best.paths.begin(), best.paths.end());
  answer.best = answer.best_cpu = best.cpu;
  if (!best.offload) return answer;
  answer.best_offload = *best.offload;
  find_size_crossings(answer);
  answer.mode = best_mode(answer);
  answer.marginal = marginal_cost(answer);
  answer.warm_up = warm_up_of(answer);
  answer.verdict = verdict_over_sizes(answer);
  if (answer.verdict != Verdict::no_gpu) answer.best = answer.paths.front();
  return answer;
}

}  // namespace breakeven
