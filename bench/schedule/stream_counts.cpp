// The stream counts at which `breakeven run` measures LPCNet's whole frame, and networks.

#include "bench/schedule/schedule.h"
#include "cases/lpcnet.h"
#include "model/advise/capacity.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

// More than the arithmetic of any card tried allows in real time.
constexpr int most_frame_streams = 1 << 15;
// A network has no such bound, so this one is of memory: a gigabyte of FARGAN's vectors and more.
constexpr int most_network_streams = 1 << 17;
// Three repetitions then make the hundred frames that a p99 needs.
constexpr int p99_frames_a_repetition = 34;

struct CountSample {
  Case id;
  double p99_us;
  bool enough_frames;
};

double period_us_of(const Case& id) {
  return id.network.workload ? id.network.workload->period_us : lpcnet_frame_us;
}

// One unlucky p99 would end the search at half of the limit, so none counts above the usual tail.
std::vector<CountSample> count_samples(const ResultsLog& log, const Case& like) {
  std::vector<CountSample> samples;
  std::vector<Timing> timings;
  for (const auto& [id, record] : log.records()) {
    if (id.operation != like.operation || id.path != like.path || id.network != like.network ||
        id.cores != 0 || !record.error.empty())
      continue;
    const Repetition& last = record.repetitions.back();
    timings.push_back({.time_us = record.median_us(), .p99_us = last.counters.at("p99_us")});
    samples.push_back({id, timings.back().p99_us, last.calls >= p99_frames_a_repetition});
  }
  const double tail = median(tail_factors(timings, period_us_of(like)));
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i].p99_us = std::min(samples[i].p99_us, tail * timings[i].time_us);
  return samples;
}

// Each work-group of a fused path reads all the weights, which pays only while a cache holds them.
bool may_pay(const Case& id) {
  constexpr double most_fused_bytes = 40e6;
  if (traits_of(id.path).cooperative) return id.streams <= most_joined_batch;
  return !traits_of(id.path).fused || !id.network.workload ||
         id.network.workload->weight_bytes() <= most_fused_bytes;
}

Effort brief_stream_effort(const Catalog& paths) {
  return {.repetitions = 3,
          .seconds = 0.006,
          .slices = 2,
          .counters_in_every_row = false,
          .leads = favourite_paths(paths)};
}

// The host comes first, since the device may compile for all of the time, but it gets only half.
void measure_each_side(Supervisor& supervisor, const std::string& stage, Cases cases,
                       const Effort& effort, double share) {
  const auto offloads = std::ranges::stable_partition(cases, std::not_fn(is_offload), &Case::path);
  const double host_share = offloads.empty() ? share : share / 2;
  supervisor.measure(stage, {cases.begin(), offloads.begin()}, effort, host_share);
  supervisor.measure(stage, {offloads.begin(), offloads.end()}, effort,
                     (share - host_share) / (1 - host_share));
}

// Each side's fastest paths for `like`'s frame or network, at counts a quarter apart around the
// one from which the offload has been ahead. None where it always or never was.
Cases cases_near_break_even(const ResultsLog& log, const Case& like) {
  std::map<int, std::array<std::map<double, std::string>, 2>> sides;
  for (const auto& [id, record] : log.records()) {
    if (id.operation == like.operation && id.network == like.network && id.cores == 0 &&
        record.error.empty())
      sides[id.streams].at(is_offload(id.path) ? 1 : 0).emplace(record.median_us(), id.path);
  }
  std::erase_if(
      sides, [](const auto& count) { return count.second[0].empty() || count.second[1].empty(); });
  const auto pays = [](const auto& count) {
    return count.second[1].begin()->first < count.second[0].begin()->first;
  };
  const auto above = std::ranges::find_if(sides, pays);
  if (above == sides.begin() || above == sides.end()) return {};
  const auto below = std::prev(above);
  Cases cases;
  // The counts are the same at every visit, so that their repetitions add up.
  for (int step = 0; std::exp2(step / 3.0) < 1.5 * above->first; ++step) {
    Case id = like;
    id.streams = static_cast<int>(std::lround(std::exp2(step / 3.0)));
    if (1.5 * id.streams < below->first) continue;
    for (const auto& count : {below, above}) {
      for (const auto& side : count->second) cases.emplace_back(id).path = side.begin()->second;
    }
  }
  return cases;
}

}  // namespace

std::optional<Case> next_stream_count(const ResultsLog& log, const Case& like, bool first_step) {
  const std::vector<CountSample> samples = count_samples(log, like);
  const double period_us = period_us_of(like);
  const auto within =
      std::find_if(samples.rbegin(), samples.rend(),
                   [&](const CountSample& sample) { return sample.p99_us <= period_us; });
  if (within == samples.rend()) return {};
  const auto over = within.base();
  const int low = within->id.streams;
  const int most_streams = like.network.workload ? most_network_streams : most_frame_streams;
  double guess = 0;
  if (over == samples.end()) {
    guess = std::min<double>(1.25 * low * period_us / within->p99_us, most_streams);
  } else {
    // It aims a little short, since only a count that holds can be reported as held. A device's
    // time rises in steps, so a first guess that fell short is not followed by small ones.
    const double share = (0.98 * period_us - within->p99_us) / (over->p99_us - within->p99_us);
    guess = low + (over->id.streams - low) * (first_step ? share : std::clamp(share, 0.25, 0.75));
  }
  Case next = within->id;
  next.streams = std::max(static_cast<int>(guess), low + 1 + low / 50);
  if (next.streams < (over == samples.end() ? most_streams + 1 : over->id.streams)) return next;
  return within->enough_frames ? std::nullopt : std::optional(within->id);
}

// Ours on one core, on all and on the device; the best memory mode; and the device's peer.
Catalog Schedule::leading_paths(const Catalog& paths) const {
  return only(with_best_memory_mode(paths), [](const CatalogEntry& entry) {
    return !entry.traits().peer || entry.traits().device;
  });
}

// Counts that grow by twos and then by fours, until a frame takes several times its 10 ms.
void Schedule::frame_ladder(double share) {
  const std::set<std::string> leads = favourite_paths(paths_);
  const std::vector counts = {1, 2, 4, 8, 16, 32, 64, 256, 1024, 4096, 16384};
  Cases cases = stream_cases(with_best_memory_mode(paths_), lpcnet_frame_case, counts);
  // The GPU starts to win among the small counts, so those are closer together.
  std::erase_if(cases, [&](const Case& id) {
    const bool between = id.streams == 2 || id.streams == 8 || id.streams == 32;
    return between && (quick_ || !leads.contains(id.path));
  });
  const std::string stage = "Whole LPCNet frames";
  // A frame of several times its 10 ms says nothing more about real time.
  const Effort effort{.repetitions = quick_ ? 3 : 5,
                      .seconds = quick_ ? 0.01 : 0.02,
                      .slices = 6,
                      .longest_call_seconds = quick_ ? 0.04 : 0.08,
                      .leads = leads};
  if (quick_) return measure_each_side(supervisor_, stage, cases, effort, share);
  supervisor_.measure(stage, cases, effort, share);
}

// The calibration networks. A single count is measured even where it has times already.
void Schedule::networks(const Catalog& paths, const std::vector<int>& counts, bool brief,
                        double share, const WeightFormat& format) {
  constexpr double most_brief_bytes = 100e6;
  const Catalog leading = leading_paths(paths);
  Cases cases;
  for (int index = 0; const Case& work : grid_networks(format)) {
    if (brief && work.network.workload->weight_bytes() > most_brief_bytes) break;
    // The other memory modes and libraries follow the leaders closely, so two networks place them.
    const bool all = (index == 1 || index == 3) && !brief && counts.front() == 1;
    append(cases, stream_cases(all ? paths : leading, work, counts));
    ++index;
  }
  // Past a tenth of a second, a network's time is that of its layers' arithmetic.
  supervisor_.measure("Calibration networks", only(cases, may_pay),
                      {.repetitions = 3,
                       .seconds = brief ? 0.002 : 0.006,
                       .slices = 2,
                       .longest_call_seconds = brief ? 0.03 : 0.1,
                       .counters_in_every_row = false,
                       .again = counts.size() == 1},
                      share);
}

// A user's network on every path, at counts that grow by fours.
void Schedule::workload_ladder(const Catalog& paths, double share) {
  std::set<std::string> leads;
  for (const CatalogEntry& entry : leading_paths(paths)) leads.insert(entry.path);
  // The counts that a verdict needs come first, since a large network's set-up takes a second.
  Cases cases = only(stream_cases(paths, own_, {1, 64, 16, 4, 256, 1024, 4096}), may_pay);
  std::ranges::stable_partition(cases, [&](const Case& id) { return leads.contains(id.path); });
  supervisor_.measure("The workload as a network", cases,
                      {.repetitions = 3,
                       .seconds = quick_ ? 0.005 : 0.02,
                       .slices = 2,
                       .longest_call_seconds = quick_ ? 0.3 : 1,
                       .leads = leads},
                      share);
}

// The same with less effort, on the leading paths alone.
void Schedule::short_ladder(const Case& work, double share) {
  // The ends come early, since the streams held in real time are read off the last of them.
  const std::vector counts = {1, 16, 64, 1024, 8192, 32768, 256, 4};
  Effort effort = brief_stream_effort(paths_);
  effort.longest_call_seconds = 0.05;  // Several periods say nothing more about real time.
  measure_each_side(supervisor_, "The network " + work.network.name,
                    only(stream_cases(leading_paths(paths_), work, counts), may_pay), effort,
                    share);
}

void Schedule::near_break_even(double share) {
  if (!has_gpu_) return;
  Cases cases = cases_near_break_even(log_, own_);
  for (const Case& work : built_ins_) append(cases, cases_near_break_even(log_, work));
  Effort effort = brief_stream_effort(paths_);
  effort.again = true;
  supervisor_.measure("Stream counts near the break-even", cases, effort, share);
}

// Closes in on the most streams whose p99 is within the period, with 100 periods for each count.
void Schedule::stream_limits(const Case& work, int steps, double share) {
  if (workload_.period_us == 0) return;
  const double keep_seconds = supervisor_.seconds_left() * (1 - share);
  Cases searches = on_each_path(leading_paths(paths_), {work});
  for (int step = 1; step <= steps && supervisor_.seconds_left() > keep_seconds; ++step) {
    Cases cases;
    for (const Case& search : searches) {
      const auto next = next_stream_count(log_, search, step == 1);
      if (next && may_pay(*next)) cases.push_back(*next);
    }
    // The path of each side that holds the most decides the answer, so it comes first, and is the
    // only one to go on.
    std::ranges::stable_sort(cases, std::greater(), &Case::streams);
    std::erase_if(searches, [&](const Case& search) {
      const auto first = std::ranges::find(cases, is_offload(search.path),
                                           [](const Case& id) { return is_offload(id.path); });
      return first == cases.end() || first->path != search.path;
    });
    supervisor_.measure(
        "The most streams in real time", cases,
        {.repetitions = 3, .seconds = 0, .least_calls = p99_frames_a_repetition, .again = true},
        1 - keep_seconds / std::max(supervisor_.seconds_left(), 1e-3));
  }
}

}  // namespace breakeven
