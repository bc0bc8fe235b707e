#include "kernels/autotuner.h"

#include <gmock/gmock.h>

#include "breakeven/error.h"

namespace breakeven {
namespace {

using testing::ElementsAre;

// As for thread counts: one core, all threads, and then ever fewer. The splits take `slowdown`
// times as long in their first `busy_rounds`.
std::size_t winner_of(const std::vector<double>& times_us, int busy_rounds = 0,
                      double slowdown = 1) {
  std::vector<int> rounds(times_us.size());
  const auto trial_us = [&](std::size_t i) {
    return times_us[i] * (i > 0 && ++rounds[i] <= busy_rounds ? slowdown / i / i : 1);
  };
  return fastest_candidate(times_us.size(), trial_us, {.least_rounds = 3, .favourite = 1});
}

TEST(autotuner, takes_a_later_candidate_only_where_it_wins_clearly) {
  EXPECT_EQ(winner_of({180, 9, 12, 20, 60}), 1);
  EXPECT_EQ(winner_of({5.6, 4.0, 4.1, 2.7, 3.4}), 3);
  EXPECT_EQ(winner_of({2.2, 2.18, 2.15}), 0);
  EXPECT_EQ(winner_of({180, 400, 300}), 0);
}

TEST(autotuner, outlasts_a_spell_of_other_load) {
  for (const int busy_rounds : {2, 3, 8}) {
    EXPECT_EQ(winner_of({180, 9, 12, 20, 60}, busy_rounds, 16), 1) << busy_rounds;
    EXPECT_EQ(winner_of({180, 95}, busy_rounds, 16), 1) << busy_rounds;
  }
}

TEST(autotuner, repeats_the_close_candidates_in_turn_within_its_budget) {
  const std::vector<double> times_us = {10, 50, 10.5, 40, 1};
  std::vector<std::size_t> order;
  const auto trial_us = [&](std::size_t i) { return times_us[order.emplace_back(i)]; };
  EXPECT_EQ(fastest_candidate(5, trial_us, {.budget_us = 100}), 0);
  EXPECT_THAT(order, ElementsAre(0, 1, 2, 3, 0, 2, 0, 2));
}

TEST(autotuner, passes_over_a_candidate_that_fails) {
  std::vector<double> times_us = {0, cannot_run, 7, 1};
  const auto trial_us = [&](std::size_t i) {
    if (times_us[i] == 0) throw DeviceError("out of resources");
    return times_us[i];
  };
  EXPECT_EQ(fastest_candidate(4, trial_us, {.last_is_fallback = true}), 2);
  times_us[2] = 0;
  EXPECT_EQ(fastest_candidate(4, trial_us, {.last_is_fallback = true}), 3);
  times_us[3] = cannot_run;
  EXPECT_THAT([&] { fastest_candidate(4, trial_us); },
              testing::ThrowsMessage<DeviceError>(testing::HasSubstr("out of resources")));
}

}  // namespace
}  // namespace breakeven
