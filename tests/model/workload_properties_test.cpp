// What holds for any workload, on a GPU's profile and on a CPU's, and on every path.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "report/answer.h"
#include "report/json.h"
#include "report/words.h"
#include "tests/model/frozen_runs.h"
#include "workloads/files/csv_workload.h"

namespace breakeven::test {
namespace {

struct RandomRow {
  int rows;
  int cols;
  double density;
  const char* dtype;
  int batch;
  int rate;
};

using RandomRows = std::vector<RandomRow>;

class WorkloadProperty : public testing::TestWithParam<const char*> {
 protected:
  static constexpr int workloads = 25;

  int between(double least, double most) {
    const double share = static_cast<double>(random_()) / std::mt19937::max();
    return static_cast<int>(std::lround(least * std::pow(most / least, share)));
  }

  RandomRow random_row(int rate) {
    const bool is_sparse = random_() % 5 == 0;
    return {is_sparse ? 16 * between(2, 128) : between(1, 4096),
            is_sparse ? 4 * between(8, 256) : between(4, 4096),
            is_sparse ? between(5, 50) / 100.0 : 1,
            random_() % 3 == 0 ? "int8" : "float32",
            random_() % 4 == 0 ? between(2, 64) : 1,
            rate};
  }

  RandomRows random_rows() {
    const std::array rates = {between(1, 500), between(1, 500), between(50, 16000)};
    RandomRows rows;
    for (int count = between(1, 12); count > 0; --count)
      rows.push_back(random_row(rates.at(random_() % rates.size())));
    return rows;
  }

  static std::string csv(const RandomRows& rows) {
    std::string text = "rows,cols,density,dtype,batch,calls_per_second\n";
    for (const auto& [height, cols, density, dtype, batch, rate] : rows)
      text += fmt::format("{},{},{},{},{},{}\n", height, cols, density, dtype, batch, rate);
    return text;
  }

  static Workload workload(const RandomRows& rows, double period_us = 0) {
    return parse_workload(csv(rows), "random.csv", nullptr, period_us);
  }

  static const PathTime* time_on(const Answer& answer, const std::string& path) {
    const auto found = std::ranges::find(answer.paths, path, &PathTime::path);
    return found != answer.paths.end() ? &*found : nullptr;
  }

  const Profile& profile_ = frozen_profile(GetParam());
  std::mt19937 random_{20};
};

TEST_P(WorkloadProperty, ABatchCostsWhatAsManyStreamsDo) {
  for (int i = 0; i < workloads; ++i) {
    RandomRows rows = random_rows();
    SCOPED_TRACE(csv(rows));
    const int count = between(2, 512);
    const Answer as_streams = advise(profile_, workload(rows), {}, count);
    for (RandomRow& row : rows) row.batch *= count;
    const Answer as_batch = advise(profile_, workload(rows));
    EXPECT_EQ(as_batch.verdict, as_streams.verdict);
    ASSERT_EQ(as_batch.paths.size(), as_streams.paths.size());
    for (const PathTime& time : as_streams.paths)
      EXPECT_NEAR(time_on(as_batch, time.path)->time_us, time.time_us, 0.05 * time.time_us)
          << time.path;
  }
}

TEST_P(WorkloadProperty, AFurtherStepNeverSavesTimeOrHoldsMoreStreams) {
  for (int i = 0; i < workloads; ++i) {
    RandomRows rows = random_rows();
    // It has a rate of its own, or stands between two rows of its rate.
    const bool has_own_rate = i % 2 == 0;
    if (!has_own_rate) rows.push_back(random_row(rows.front().rate));
    const double period_us = i % 3 == 0 ? 10000 : 0;
    const Workload fewer = workload(rows, period_us);
    RandomRow further = random_row(has_own_rate ? between(1, 20000) : rows.front().rate);
    if (has_own_rate && std::ranges::count(rows, further.rate, &RandomRow::rate) > 0) continue;
    if (i % 4 < 2) further = {8, 8, 1, "float32", 1, further.rate};
    rows.insert(rows.begin() + 1, further);
    SCOPED_TRACE(csv(rows));
    const Workload more = workload(rows, period_us);
    const int streams = between(1, 256);
    const Answer before = advise(profile_, fewer, {}, streams);
    const Answer after = advise(profile_, more, {}, streams);
    const double periods = more.periods_per_second() / fewer.periods_per_second();
    EXPECT_GE(periods * after.best_cpu.time_us, before.best_cpu.time_us);
    for (const PathTime& time : after.paths) {
      ASSERT_NE(time_on(before, time.path), nullptr) << time.path;
      EXPECT_GE(periods * time.time_us, time_on(before, time.path)->time_us) << time.path;
    }
    for (const Capacity& held : after.capacities)
      EXPECT_LE(held.streams,
                std::ranges::find(before.capacities, held.path, &Capacity::path)->streams)
          << held.path;
  }
}

TEST_P(WorkloadProperty, MoreStreamsOrFewerCoresNeverTakeLessTime) {
  for (int i = 0; i < 4 * workloads; ++i) {
    const RandomRows rows = random_rows();
    SCOPED_TRACE(csv(rows));
    const int streams = between(1, 1024);
    const int cores = between(2, 20);
    const WorkloadModel model(profile_, workload(rows), {.cores = cores});
    const WorkloadModel on_fewer(profile_, workload(rows), {.cores = between(1, cores - 1)});
    for (const PathTime& time : model.times(streams)) {
      for (const auto& harder :
           {model.time(time.path, streams + 1), model.time(time.path, streams * between(2, 16))})
        EXPECT_GE(harder.value_or(time).high_us, time.time_us) << time.path << " at " << streams;
    }
    for (const PathTime& time : on_fewer.times(streams))
      EXPECT_GE(time.high_us, model.time(time.path, streams).value().time_us)
          << time.path << " at " << streams;
  }
}

TEST_P(WorkloadProperty, TheVerdictsAreThoseOfTheCrossoverAndTheCapacities) {
  for (int i = 0; i < workloads; ++i) {
    const RandomRows rows = random_rows();
    SCOPED_TRACE(csv(rows));
    const Answer answer = advise(profile_, workload(rows));
    const WorkloadModel model(profile_, workload(rows), {});
    const auto lead_at = [&](double streams) {
      const std::vector<PathTime> times = model.times(static_cast<int>(streams));
      return lead_of(side_leader(times, false).value(), side_leader(times, true).value());
    };
    for (const auto& [verdict, first, last] : answer.wins) {
      for (const double streams : {first, std::round(std::sqrt(first * last)), last})
        EXPECT_EQ(lead_at(streams).verdict(), verdict) << streams;
    }
    if (const auto& from = answer.break_even) {
      EXPECT_THAT(from->at, testing::AllOf(testing::Ge(from->low), testing::Le(from->high)));
      EXPECT_GT(lead_at(from->at).doublings, 0);
    }
    for (const Capacity& held : answer.capacities) {
      EXPECT_THAT(held.streams, testing::AllOf(testing::Ge(held.low), testing::Le(held.high)));
      if (held.streams == 0) continue;
      EXPECT_LE(model.time(held.path, held.streams).value().time_us, workload(rows).period_us);
    }
  }
}

TEST_P(WorkloadProperty, TheJsonSaysWhatTheTextDoes) {
  using testing::HasSubstr;
  for (int i = 0; i < workloads / 2; ++i) {
    const RandomRows rows = random_rows();
    SCOPED_TRACE(csv(rows));
    const Question question{workload(rows), {.cores = between(1, 16)}, between(1, 300)};
    testing::internal::CaptureStdout();
    print_workload_json(profile_, question);
    const auto printed = nlohmann::json::parse(testing::internal::GetCapturedStdout());
    const Wording text = workload_wording(Overview(profile_, question));
    const std::string verdict = printed.at("verdict");
    EXPECT_EQ(printed.at("answer").at("verdict"), verdict);
    const std::map<std::string, std::string> words = {{"cpu", ": stay on the CPU"},
                                                      {"offload", ": offload"},
                                                      {"too_close", ": (too close|uncertain)"},
                                                      {"no_gpu", ": cannot tell"}};
    EXPECT_THAT(text.conclusion, testing::ContainsRegex(words.at(verdict)));
    const nlohmann::json& cpu = printed.at("totals").at("cpu");
    EXPECT_THAT(text.reason, HasSubstr(time_text(cpu.at("time_us").get<double>() /
                                                 question.workload.periods_per_second())));
    const nlohmann::json& taken = verdict == "offload" ? printed.at("totals").at("offloaded") : cpu;
    EXPECT_THAT(text.reason, HasSubstr(taken.at("real_time") ? " met on" : " missed on"));
    int most_streams = 0;
    for (const nlohmann::json& path : printed.at("network").at("paths")) {
      if (path.at("approach") == "cpu")
        most_streams = std::max(most_streams, path.at("most_streams").get<int>());
    }
    EXPECT_EQ(cpu.at("real_time"), question.streams <= most_streams);
    if (verdict == "no_gpu") continue;
    const auto covers = [&](const nlohmann::json& win) {
      return win.at("from") <= question.streams && question.streams <= win.at("to");
    };
    const nlohmann::json& wins = printed.at("wins").at("streams");
    const auto win = std::find_if(wins.begin(), wins.end(), covers);
    EXPECT_EQ(win != wins.end() ? win->at("verdict") : "too_close", verdict);
    if (verdict != "offload") continue;
    EXPECT_LE(printed.at("answer").at("streams_from"), question.streams);
  }
}

INSTANTIATE_TEST_SUITE_P(FrozenRun, WorkloadProperty, testing::Values("h200", "h200_3", "pocl"));

}  // namespace
}  // namespace breakeven::test
