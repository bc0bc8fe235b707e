#include "bench/user/size_sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "bench/suite/footprint.h"
#include "bench/user/binding.h"
#include "breakeven/error.h"
#include "kernels/user/expression.h"
#include "model/io/results.h"
#include "support/host.h"
#include "support/process/clock.h"

namespace breakeven {
namespace {

constexpr std::int64_t largest_user_size = std::int64_t{1} << 40;
constexpr std::size_t most_listed_sizes = 100;

std::int64_t listed_size(std::string_view text) {
  const std::int64_t size = user::evaluate(text);
  if (size >= 1 && size <= largest_user_size) return size;
  throw InputError(fmt::format("a size must be from 1 to 2^40, not {}", size));
}

Case user_case(const std::string& path, const user::Description& kernel, std::int64_t n) {
  return {.operation = Operation::user,
          .path = path,
          .user = {kernel.name, n, user::Sizes(kernel, n).total_bytes()}};
}

class SizeSweep {
 public:
  SizeSweep(Supervisor& supervisor, const user::Description& kernel, SizeRange range, bool quick)
      : supervisor_(&supervisor), kernel_(&kernel), range_(std::move(range)), quick_(quick) {
    for (const CatalogEntry& entry : supervisor.paths()) paths_.push_back(entry.path);
  }

  std::optional<KernelAdvice> run() {
    climb();
    if (range_.sizes.empty()) return {};
    // The range costs several times the climb; the rounds after it measure few cases.
    supervisor_->measure("Every memory mode", cases_of(range_.sizes, paths_), effort(0.002), 0.5);
    // The first round corrects a guess from sizes a doubling apart. The others gather repetitions
    // over a few seconds, since a shared machine's speed wanders.
    for (int round = 0; round < (quick_ ? 3 : 10) && !supervisor_->stopped(); ++round)
      refine(round == 0 ? 1.4 : 1.2);
    return advice_so_far();
  }

 private:
  [[nodiscard]] const std::string& function_path() const { return paths_.front(); }

  [[nodiscard]] std::optional<KernelAdvice> advice_so_far() const {
    return advise_kernel(parse_results(supervisor_->log().text(), "this run"));
  }

  [[nodiscard]] Cases cases_of(const std::vector<std::int64_t>& sizes,
                               const std::vector<std::string>& paths) const {
    Cases cases;
    for (const std::int64_t n : sizes) {
      for (const std::string& path : paths) cases.push_back(user_case(path, *kernel_, n));
    }
    return cases;
  }

  [[nodiscard]] Effort effort(double seconds) const {
    return {.repetitions = quick_ ? 3 : 5,
            .seconds = quick_ ? seconds : 2 * seconds,
            .slices = 4,
            .again = true,
            .leads = {function_path(), plain_offload_path()}};
  }

  // The function runs alone first, since every other path needs its results and would share the
  // blame for its crash. Then one mode speaks for the kernel, so that a fault is told once.
  void climb() {
    // A cold driver may compile for much of a quick run.
    const double end = now_seconds() + (quick_ ? 0.6 : 0.4) * supervisor_->seconds_left();
    const auto first_bad = std::ranges::find_if_not(range_.sizes, [&](std::int64_t n) {
      return (n == range_.sizes.front() || now_seconds() < end) && works(function_path(), n) &&
             works(plain_offload_path(), n);
    });
    range_.sizes.erase(first_bad, range_.sizes.end());
  }

  bool works(const std::string& path, std::int64_t n) {
    // Ten times the last size's covers work that grows with the cube. A driver may compile anew.
    const double patience = hang_seconds(is_offload(path) ? 15 : 5) + 10 * last_seconds_[path];
    const double limit = std::min(patience, supervisor_->seconds_left() * 0.8);
    const Case id = user_case(path, *kernel_, n);
    const double start = now_seconds();
    supervisor_->measure("Checking each size", {id}, {.repetitions = 1, .cut_off = true},
                         limit / std::max(supervisor_->seconds_left(), 1e-9));
    const double taken = now_seconds() - start;
    ResultsLog& log = supervisor_->log();
    if (log.timed(id) != nullptr) {
      last_seconds_[path] = n == range_.sizes.front() ? 0 : taken;
      return true;
    }
    if (!log.records().contains(id)) {
      if (supervisor_->interrupted() || taken < patience / 3) return false;
      supervisor_->fail(id, fmt::format("hung, or is too slow (no answer for {:.1f} s)", taken));
    }
    const std::string& error = log.records().at(id).error;
    log.note(kernel_note::failure,
             fmt::format("The {} {} failed at n = {}: {}",
                         is_offload(path) ? "kernel" : "CPU function", kernel_->name, n, error));
    return false;
  }

  void refine(double factor) {
    constexpr std::size_t most_places = 3;
    const std::optional<KernelAdvice> advice = advice_so_far();
    if (!advice) return;
    std::vector<double> places;
    for (const SizeCrossing& crossing : advice->crossings) places.push_back(crossing.n);
    // Where the CPU always wins, its narrowest lead decides whether that is true.
    if (places.empty() && std::abs(std::log2(advice->closest().speedup())) < 1)
      places.push_back(static_cast<double>(advice->closest().n));
    places.resize(std::min(places.size(), most_places));
    Cases cases;
    for (const double place : places) {
      std::vector<std::int64_t> sizes = range_.near(place, factor);
      if (sizes.empty()) sizes = {advice->nearest(place).n};
      append(cases, cases_of(sizes, contenders(*advice, place)));
    }
    supervisor_->measure("Near the crossing", cases, effort(0.004), 0.6);
  }

  // A mode that is further behind than this will not catch up within a round's sizes.
  [[nodiscard]] std::vector<std::string> contenders(const KernelAdvice& advice, double n) const {
    const double limit_us = 1.25 * fastest_at(advice.curves, true, n)->time_us;
    std::vector<std::string> paths = {function_path()};
    for (const SizeCurve& curve : advice.curves) {
      if (is_offload(curve.path) && curve.at(n).time.time_us <= limit_us)
        paths.push_back(curve.path);
    }
    return paths;
  }

  Supervisor* supervisor_;
  const user::Description* kernel_;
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
    if (listed.size() > most_listed_sizes)
      throw InputError(fmt::format("that is over the limit of {} sizes", most_listed_sizes));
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

void fit_to_memory(SizeRange& range, const user::Description& kernel) {
  const auto too_large = std::ranges::find_if(range.sizes, [&](std::int64_t n) {
    return footprint_bytes(user_case(plain_offload_path(), kernel, n)) >
           static_cast<double>(host_memory_bytes()) / 2;
  });
  if (too_large == range.sizes.begin()) {
    throw InputError(
        fmt::format("the arrays for n = {} are too large for this machine's memory; lower --sizes",
                    *too_large));
  }
  range.sizes.erase(too_large, range.sizes.end());
}

// The sums leave a second or two of the promised 15 and 60.
SupervisorOptions kernel_time_limits(bool quick, double seconds_used) {
  constexpr double plot_seconds = 2.5;
  // A compiler that takes very long is not made up for by measuring nothing.
  constexpr double least_seconds = 6;
  return {.seconds = std::max((quick ? 11.5 : 55.0) - seconds_used, least_seconds),
          .seconds_after = plot_seconds};
}

std::optional<KernelAdvice> measure_kernel(Supervisor& supervisor, const user::Description& kernel,
                                           const SizeRange& range, bool quick) {
  return SizeSweep(supervisor, kernel, range, quick).run();
}

}  // namespace breakeven
