#include "kernels/network/periods.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "breakeven/error.h"

namespace breakeven {
namespace {

bool has_nearly_whole_calls(const Workload& workload, int periods) {
  Workload rounded_away = workload;
  for (Step& step : rounded_away.steps) {
    step.calls = std::abs(std::round(step.calls * periods) / periods - step.calls);
  }
  return std::ranges::all_of(
      std::array{&Workload::multiply_adds, &Workload::calls, &Workload::upload_bytes,
                 &Workload::download_bytes},
      [&](auto total) { return (rounded_away.*total)() <= 0.02 * (workload.*total)(); });
}

int periods_in_cycle(const Workload& workload) {
  const double busy_share = std::ranges::max(workload.steps, {}, &Step::calls).calls;
  for (int periods = 1; periods <= 1000 / std::clamp(busy_share, 0.01, 1.0); ++periods) {
    if (has_nearly_whole_calls(workload, periods)) return periods;
  }
  throw InputError("a step runs in too few of the periods to be timed; give a longer period");
}

}  // namespace

PeriodCycle cycle_of(const Workload& workload) {
  const int count = periods_in_cycle(workload);
  // Multiples of the golden ratio fill the unit interval evenly, however few of them are taken.
  std::vector<int> by_load(count);
  std::iota(by_load.begin(), by_load.end(), 0);
  std::ranges::sort(by_load, {},
                    [](int period) { return std::fmod(period * std::numbers::phi, 1); });
  PeriodCycle cycle{.periods = std::vector<int>(count)};
  for (int rank = 0; rank < count; ++rank) {
    std::vector<int> calls;
    calls.reserve(workload.steps.size());
    for (const Step& step : workload.steps) {
      calls.push_back(
          static_cast<int>((std::llround(step.calls * count) + count - 1 - rank) / count));
    }
    if (rank == 0 || calls != cycle.kinds.back()) cycle.kinds.push_back(calls);
    cycle.periods[by_load[rank]] = static_cast<int>(cycle.kinds.size() - 1);
  }
  return cycle;
}

}  // namespace breakeven
