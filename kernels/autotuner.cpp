#include "kernels/autotuner.h"

#include <algorithm>
#include <string>
#include <vector>

#include "breakeven/error.h"
#include "kernels/stopwatch.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

constexpr double tuning_margin = 0.03;
// A call of this length warms the caches itself, and outlasts a disturbance.
constexpr double long_call_us = 30e3;

}  // namespace

std::size_t fastest_candidate(std::size_t count, const std::function<double(std::size_t)>& trial_us,
                              const TuningEffort& effort) {
  if (count == 1) return 0;
  std::vector<double> times_us(count, cannot_run);
  std::string failure = "the device can run none of the kernel's work-group sizes";
  const auto attempt = [&](std::size_t i) {
    try {
      times_us[i] = std::min(times_us[i], trial_us(i));
    } catch (const DeviceError& error) {
      times_us[i] = cannot_run;
      failure = error.what();
    }
    return times_us[i] != cannot_run;
  };
  double spent_us = 0;
  for (std::size_t i = 0, ran = 0; i < count && ran < effort.most_candidates; ++i) {
    if (ran > 0 && (spent_us > effort.budget_us || (effort.last_is_fallback && i + 1 == count)))
      break;
    if (!attempt(i)) continue;
    spent_us += times_us[i];
    ++ran;
  }
  for (int round = 1;; ++round) {
    const double best_us = std::ranges::min(times_us);
    if (best_us == cannot_run) throw DeviceError(failure);
    std::size_t winner = 0;
    while (times_us[winner] > (1 + tuning_margin) * best_us) ++winner;
    // What counts as close narrows as the times get surer.
    const double close_us = round < effort.least_rounds ? cannot_run : (1 + 0.3 / round) * best_us;
    std::vector<std::size_t> again;
    for (std::size_t i = 0; i < count; ++i) {
      if (times_us[i] < (i == effort.favourite ? cannot_run : close_us)) again.push_back(i);
    }
    const bool is_surprise = effort.favourite < count && winner != effort.favourite;
    if (round >= effort.rounds * (is_surprise ? 3 : 1) || again.size() < 2 ||
        best_us > long_call_us) {
      return winner;
    }
    std::ranges::for_each(again, attempt);
  }
}

double typical_call_us(const std::function<void()>& call, std::size_t most_calls, double timed_us,
                       double warm_us) {
  Stopwatch whole;
  call();
  if (warm_us > 0 && whole.elapsed_us() > long_call_us) return whole.elapsed_us();
  while (whole.elapsed_us() < warm_us) call();
  std::vector<double> times_us;
  for (whole = {};
       times_us.empty() || (times_us.size() < most_calls && whole.elapsed_us() < timed_us);) {
    const Stopwatch one;
    call();
    times_us.push_back(one.elapsed_us());
  }
  return median(times_us);
}

}  // namespace breakeven
