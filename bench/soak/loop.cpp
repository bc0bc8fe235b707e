#include "bench/soak/loop.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "bench/soak/checked_calls.h"
#include "bench/soak/memory.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

constexpr std::int64_t room_to_compile_bytes = std::int64_t{2} << 30;
constexpr std::int64_t room_for_a_turn_bytes = std::int64_t{256} << 20;

class SoakLoop {
 public:
  SoakLoop(const SoakOptions& options, const DevicePtr& device, const SoakObserver& observer)
      : options_(&options),
        observer_(&observer),
        device_(device),
        cases_(soak_cases(options.paths, options.persistent, device ? &device->info() : nullptr)),
        counts_only_offloads_(has_offload()),
        guard_(room_to_compile_bytes + options.max_growth_bytes, observer.memory_runs_out) {
    // Turns shrink in a short soak, so that every case gets several.
    const auto turns =
        4 * std::max<std::int64_t>(
                1, std::count_if(cases_.begin(), cases_.end(),
                                 [&](const SoakCase& soaked) { return is_counted(soaked); }));
    if (options.calls)
      calls_a_turn_ = std::clamp<std::int64_t>(*options.calls / turns, 1, calls_a_turn_);
    if (options.seconds)
      time_a_turn_ = std::min(time_a_turn_, Seconds(*options.seconds) / (2 * turns));
    times_us_.reserve(calls_a_turn_);
  }

  void run() {
    // The first round compiles and tunes the kernels. The second fills the drivers' pools.
    run_round(1);
    run_round(calls_a_turn_);
    warm_since_ = Clock::now();
    warm_rss_bytes_ = rss_bytes_;
    guard_.lower_limit(rss_bytes_ + room_for_a_turn_bytes + options_->max_growth_bytes);
    for (; !finished(); every_case_counted_ = true) run_round(calls_a_turn_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  [[nodiscard]] bool is_counted(const SoakCase& soaked) const {
    return !counts_only_offloads_ || is_offload(soaked.id.path);
  }

  [[nodiscard]] bool has_offload() const {
    return std::any_of(cases_.begin(), cases_.end(),
                       [](const SoakCase& soaked) { return is_offload(soaked.id.path); });
  }

  [[nodiscard]] bool finished() const {
    if (!warm_since_) return false;
    if (cases_.empty() || (options_->calls && counted_calls_ >= *options_->calls)) return true;
    if (!options_->seconds) return counts_only_offloads_ && !has_offload();
    return every_case_counted_ && Clock::now() - *warm_since_ >= Seconds(*options_->seconds);
  }

  void run_round(std::size_t most_calls) {
    for (auto next = cases_.begin(); next != cases_.end() && !finished();) {
      next = run_turn(*next, most_calls) ? next + 1 : cases_.erase(next);
      stop_a_leak();
    }
  }

  // False where the case failed.
  bool run_turn(const SoakCase& soaked, std::size_t most_calls) {
    const bool warm = warm_since_.has_value();
    const bool counted = warm && is_counted(soaked);
    if (counted && options_->calls) {
      most_calls = std::min<std::size_t>(most_calls, *options_->calls - counted_calls_);
    }
    observer_->turn_begins(soaked.id, warm);
    bool passed = true;
    times_us_.clear();
    try {
      const auto calls = make_checked_calls(soaked, device_);
      const auto enough = Clock::now() + time_a_turn_;
      do {
        times_us_.push_back(calls->call_us());
      } while (times_us_.size() < most_calls && Clock::now() < enough);
    } catch (const std::exception& error) {
      observer_->turn_fails(error.what());
      passed = false;
    }
    const auto calls = static_cast<std::int64_t>(times_us_.size());
    if (counted) counted_calls_ += calls;
    rss_bytes_ = held_rss_bytes();
    observer_->turn_ends(
        {calls, calls > 0 ? median(times_us_) : 0, rss_bytes_, &soaked == &cases_.back()});
    return passed;
  }

  void stop_a_leak() const {
    if (warm_since_ && rss_bytes_ - warm_rss_bytes_ > options_->max_growth_bytes) {
      throw std::runtime_error(fmt::format(
          "memory leaks: it grew by {:.1f} MiB after the warm-up, over --max-growth-mib {:g}",
          mebibytes(rss_bytes_ - warm_rss_bytes_), mebibytes(options_->max_growth_bytes)));
    }
  }

  const SoakOptions* options_;
  const SoakObserver* observer_;
  DevicePtr device_;
  std::vector<SoakCase> cases_;
  bool counts_only_offloads_;
  MemoryGuard guard_;
  // Short turns create and free many buffers, and let even a fast leak be seen in time.
  std::int64_t calls_a_turn_ = 1000;
  Seconds time_a_turn_{0.02};
  bool every_case_counted_ = false;
  std::vector<double> times_us_;
  std::optional<Clock::time_point> warm_since_;
  std::int64_t warm_rss_bytes_ = 0;
  std::int64_t rss_bytes_ = 0;
  std::int64_t counted_calls_ = 0;
};

}  // namespace

void run_soak_loop(const SoakOptions& options, const DevicePtr& device,
                   const SoakObserver& observer) {
  SoakLoop(options, device, observer).run();
}

}  // namespace breakeven
