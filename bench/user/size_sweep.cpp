#include "bench/user/size_sweep.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "bench/suite/footprint.h"
#include "bench/user/binding.h"
#include "model/io/results.h"
#include "support/host.h"
#include "support/process/clock.h"
#include "support/require.h"

namespace breakeven {
namespace {

constexpr std::int64_t largest_user_size = std::int64_t{1} << 40;
constexpr std::size_t most_listed_sizes = 100;

std::int64_t listed_size(std::string_view text) {
  const std::int64_t size = user::evaluate(text);
  if (size >= 1 && size <= largest_user_size) return size;
  throw InputError(fmt::format("a size must be from 1 to 2^40, not {}", size));
}

Case user_case(const std::string& path, const SweptWork& work, std::int64_t n) {
  return {.operation = Operation::user, .path = path, .user = {work.name, n, work.bytes(n)}};
}

class SizeSweep {
 public:
  SizeSweep(Supervisor& supervisor, const SweptWork& work, SizeRange range, bool quick)
      : supervisor_(&supervisor), work_(&work), range_(std::move(range)), quick_(quick) {
    for (const CatalogEntry& entry : supervisor.paths()) paths_.push_back(entry.path);
  }

  void run() {
    climb();
    if (range_.sizes.empty()) return;
    // The range costs several times the climb; the rounds after it measure few cases.
    measure("Every path", cases_of(range_.sizes, paths_), effort(1), 0.5);
    // The first round corrects a guess from sizes a doubling apart. The others gather repetitions
    // over a few seconds, since a shared machine's speed wanders.
    for (int round = 0; round < (quick_ ? 3 : 10) && !supervisor_->stopped(); ++round)
      refine(round == 0 ? 1.4 : 1.2);
  }

 private:
  enum class Step { timed, refused, ended };

  // Empty where the side has no path.
  [[nodiscard]] std::string first_path(bool offload) const {
    const auto found = std::ranges::find(paths_, offload, is_offload);
    return found != paths_.end() ? *found : "";
  }

  [[nodiscard]] Cases cases_of(const std::vector<std::int64_t>& sizes,
                               const std::vector<std::string>& paths) const {
    Cases cases;
    for (const std::int64_t n : sizes) {
      for (const std::string& path : paths) cases.push_back(user_case(path, *work_, n));
    }
    return cases;
  }

  [[nodiscard]] Effort effort(double factor) const {
    std::set<std::string> leads = {first_path(true)};
    std::ranges::copy_if(paths_, std::inserter(leads, leads.end()), std::not_fn(is_offload));
    return {.repetitions = quick_ ? 3 : 5,
            .seconds = (quick_ ? 1 : 2) * factor * work_->repetition_seconds,
            .slices = 4,
            .again = true,
            .leads = leads};
  }

  void measure(const char* stage, const Cases& cases, const Effort& effort, double share) {
    std::map<std::string, Cases> turns;
    for (const Case& id : cases) turns[work_->path_by_path ? id.path : ""].push_back(id);
    for (const auto& [path, own] : turns)
      supervisor_->measure(stage, own, effort, share / static_cast<double>(turns.size()));
  }

  // The CPU runs alone first, since every other path needs its results and would share the blame
  // for its crash. Then one path speaks for the offload, so that a fault is told once.
  void climb() {
    const double seconds = supervisor_->seconds_left();
    // A cold driver may compile for much of a quick run.
    const double end = now_seconds() + (quick_ ? 0.6 : 0.4) * seconds;
    ResultsLog& log = supervisor_->log();
    log.note(size_note::last_size, std::to_string(range_.sizes.back()));
    for (const std::int64_t n : std::exchange(range_.sizes, {})) {
      const bool is_first = range_.sizes.empty();
      // A step that is cut off costs a new process, so none is begun that may not fit.
      const double next_seconds =
          2 * (last_seconds_[first_path(false)] + last_seconds_[first_path(true)]);
      if (!is_first && now_seconds() + (range_.is_open ? next_seconds : 0) > end) return;
      if (!is_first && range_.is_open && is_high_enough(seconds)) return;
      Step step = check(first_path(false), n);
      if (step == Step::refused && is_first) continue;  // A model may have a smallest input.
      while (step == Step::timed && !first_path(true).empty()) {
        step = check(first_path(true), n);
        if (step != Step::refused || !is_first) break;
        std::erase(paths_, first_path(true));
        step = Step::timed;
      }
      if (step == Step::refused) {
        log.note(size_note::last_size, std::to_string(range_.sizes.back()));
        log.note(size_note::left_out + "sizes",
                 fmt::format("Sizes from {}: {}", n, supervisor_->last_refusal()));
      }
      if (step != Step::timed) return;
      check_other_cpu_paths(n);
      range_.sizes.push_back(n);
    }
  }

  // The first path has done the same work, so the sweep goes on without one that fails.
  void check_other_cpu_paths(std::int64_t n) {
    for (const std::string& path : std::vector(paths_)) {
      if (is_offload(path) || path == first_path(false)) continue;
      const Step step = check(path, n);
      if (step == Step::timed) continue;
      std::erase(paths_, path);
      if (step == Step::ended) continue;
      supervisor_->log().note(
          size_note::left_out + path,
          fmt::format("{}, which failed at n = {}: {}", path, n, supervisor_->last_refusal()));
    }
  }

  // Longer calls are worth their time only while the offload is not well ahead.
  [[nodiscard]] bool is_high_enough(double seconds) const {
    double longest = 0;
    std::map<bool, double> fastest = {{false, HUGE_VAL}, {true, HUGE_VAL}};
    for (const std::string& path : paths_) {
      const CaseRecord* record =
          supervisor_->log().timed(user_case(path, *work_, range_.sizes.back()));
      if (record == nullptr) continue;
      longest = std::max(longest, record->median_us() * 1e-6);
      fastest[is_offload(path)] = std::min(fastest[is_offload(path)], record->median_us());
    }
    return longest > seconds / (fastest[false] > 2 * fastest[true] ? 400 : 100);
  }

  Step check(const std::string& path, std::int64_t n) {
    // Ten times the last size's covers work that grows with the cube. A driver may compile anew.
    const double patience =
        supervisor_->first_call_seconds(is_offload(path)) + 10 * last_seconds_[path];
    const double limit = std::min(patience, supervisor_->seconds_left() * 0.8);
    const Case id = user_case(path, *work_, n);
    const double start = now_seconds();
    // A small size's time may be all fixed cost, so it predicts nothing beyond a doubling.
    const bool is_leap = !range_.sizes.empty() && n > 2 * range_.sizes.back();
    supervisor_->measure("Checking each size", {id},
                         {.repetitions = 1, .cut_off = true, .essential = is_leap},
                         limit / std::max(supervisor_->seconds_left(), 1e-9));
    const double taken = now_seconds() - start;
    ResultsLog& log = supervisor_->log();
    if (log.timed(id) != nullptr) {
      last_seconds_[path] = range_.sizes.empty() ? 0 : taken;
      return Step::timed;
    }
    if (!log.records().contains(id)) {
      if (!supervisor_->last_refusal().empty()) return Step::refused;
      if (supervisor_->interrupted() || taken < std::min(patience / 3, 5.0)) return Step::ended;
      supervisor_->fail(id, fmt::format("hung, or is too slow (no answer for {:.1f} s)", taken));
    }
    log.note(size_note::failure,
             fmt::format("{} failed at n = {}: {}",
                         is_offload(path) ? work_->offload_side : work_->cpu_side, n,
                         log.records().at(id).error));
    return Step::ended;
  }

  void refine(double factor) {
    constexpr std::size_t most_places = 3;
    const std::optional<SizeAnswer> answer = answer_so_far(supervisor_->log());
    if (!answer || !answer->best_offload) return;
    std::vector<double> places;
    for (const Crossing& crossing : answer->crossings) places.push_back(crossing.at);
    // Where the CPU always wins, its narrowest lead decides whether that is true.
    if (places.empty() && std::abs(std::log2(answer->closest().speedup())) < 1)
      places.push_back(static_cast<double>(answer->closest().n));
    places.resize(std::min(places.size(), most_places));
    Cases cases;
    for (const double place : places) {
      std::vector<std::int64_t> sizes = range_.near(place, factor);
      if (sizes.empty()) sizes = {answer->nearest(place).n};
      append(cases, cases_of(sizes, contenders(*answer, place)));
    }
    measure("Near the crossing", cases, effort(2), 0.6);
  }

  // A path that is further behind than this will not catch up within a round's sizes.
  [[nodiscard]] static std::vector<std::string> contenders(const SizeAnswer& answer, double n) {
    std::vector<std::string> paths;
    for (const SizeCurve& curve : answer.curves) {
      const double best_us = fastest_at(answer.curves, is_offload(curve.path), n)->time_us;
      if (curve.at(n).time.time_us <= 1.25 * best_us) paths.push_back(curve.path);
    }
    std::ranges::stable_partition(paths, std::not_fn(is_offload));
    return paths;
  }

  Supervisor* supervisor_;
  const SweptWork* work_;
  SizeRange range_;
  bool quick_;
  std::vector<std::string> paths_;
  std::map<std::string, double> last_seconds_;
};

}  // namespace

SizeRange::SizeRange(const std::string& text) try {
  const std::size_t dots = text.find("..");
  is_list = dots == std::string::npos;
  if (is_list) {
    std::set<std::int64_t> listed;
    for (const std::string& part : comma_parts(text)) listed.insert(listed_size(part));
    require(listed.size() <= most_listed_sizes, "that is over the limit of {} sizes",
            most_listed_sizes);
    sizes.assign(listed.begin(), listed.end());
    return;
  }
  const std::int64_t first = listed_size(text.substr(0, dots));
  const std::int64_t last = listed_size(text.substr(dots + 2));
  if (first > last) throw InputError("the smaller size comes first, as in 256..4M");
  for (std::int64_t n = first; n < last; n *= 2) sizes.push_back(n);
  sizes.push_back(last);
} catch (const InputError& error) {
  throw InputError(fmt::format("--sizes {}: {}", text, error.what()));
}

// Eight to a doubling, so that later rounds come back to the same ones.
std::vector<std::int64_t> SizeRange::near(double middle, double factor) const {
  std::vector<std::int64_t> found;
  if (is_list) return found;
  const std::int64_t grain = std::gcd(sizes.front(), std::int64_t{256});
  const double last = std::min(middle * factor, static_cast<double>(sizes.back()));
  for (std::int64_t n = grain; static_cast<double>(n) <= last;
       n += std::max<std::int64_t>(grain, std::bit_floor(static_cast<std::uint64_t>(n)) / 8)) {
    if (n >= sizes.front() && static_cast<double>(n) >= middle / factor) found.push_back(n);
  }
  return found;
}

bool SizeRange::holds(std::int64_t n) const {
  return is_list ? std::ranges::binary_search(sizes, n) : n >= sizes.front() && n <= sizes.back();
}

std::optional<SizeAnswer> answer_so_far(const ResultsLog& log) {
  const auto is_timed = [&](const auto& record) { return log.timed(record.first) != nullptr; };
  if (std::ranges::none_of(log.records(), is_timed)) return {};
  return answer_sizes(parse_results(log.text(), "this run"));
}

void fit_to_memory(SizeRange& range, const SweptWork& work) {
  const auto too_large = std::ranges::find_if(range.sizes, [&](std::int64_t n) {
    return footprint_bytes(user_case(plain_offload_path(), work, n)) >
           static_cast<double>(host_memory_bytes()) / 2;
  });
  require(too_large != range.sizes.begin(),
          "the arrays for n = {} are too large for this machine's memory; lower --sizes",
          range.sizes.front());
  range.sizes.erase(too_large, range.sizes.end());
}

// The sums leave a second or two of the promised 15 and 60.
SupervisorOptions sweep_time_limits(bool quick, double seconds_used) {
  constexpr double plot_seconds = 2.5;
  // A compiler that takes very long is not made up for by measuring nothing.
  constexpr double least_seconds = 6;
  return {.seconds = std::max((quick ? 11.5 : 55.0) - seconds_used, least_seconds),
          .seconds_after = plot_seconds};
}

void sweep_sizes(Supervisor& supervisor, const SweptWork& work, const SizeRange& range,
                 bool quick) {
  SizeSweep(supervisor, work, range, quick).run();
}

}  // namespace breakeven
