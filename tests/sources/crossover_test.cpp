// breakeven crossover, on files whose sides cross at 10,000.
#include <fmt/format.h>

#include "tests/sources/sources.h"

namespace breakeven::test {
namespace {

double host_us(double n) { return n / 100; }
double card_us(double n) { return 90 + n / 1000; }
double slow_card_us(double n) { return 2 * card_us(n); }

class CrossoverCommand : public SourceTest {
 protected:
  // `name` has {0} for the size. The GPU's rows are in another unit, with a CPU time that misleads.
  void add(const std::string& name, double (*us)(double), int step = 2, int last = 1 << 18) {
    for (int n = 64; n <= last; n *= step) {
      rows.push_back({{"name", fmt::format(fmt::runtime(name), n)},
                      {"real_time", us(n) * (us == host_us ? 1e3 : 1e-3)},
                      {"cpu_time", 1},
                      {"time_unit", us == host_us ? "ns" : "ms"}});
    }
  }
  Outcome cross(const Words& flags = {"--cpu", "host", "--gpu", "card"}) {
    const nlohmann::ordered_json file = {{"context", {{"num_cpus", 4}}}, {"benchmarks", rows}};
    return ask({"crossover", folder.write("mine.json", file.dump())}, flags);
  }
  void expect_the_crossing(const Outcome& outcome) {
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(answer["verdict"], "depends");
    EXPECT_NEAR(answer["break_even"]["n"], 10000, 2);
  }

  nlohmann::ordered_json rows;
};

TEST_F(CrossoverCommand, TakesNamedAndPositionalArgumentsManualTimesAndAggregates) {
  add("BM_host<float>/{0}/repeats:3_median", host_us);
  add("BM_host<float>/{0}/repeats:3_stddev", card_us);
  add("Fixture/card/items:{0}/manual_time", card_us);
  expect_the_crossing(cross());
  EXPECT_EQ(answer["size_name"], "items");
  EXPECT_THAT(answer["left_out"].dump(), HasSubstr("manual time"));
  expect_the_crossing(
      cross({"--cpu", "host", "--gpu", "card", "--over", "items", "--sizes", "1K..64K"}));
  EXPECT_EQ(answer["sizes"].size(), 7U);
}

TEST_F(CrossoverCommand, LetsOneSidesFastestVariantStand) {
  add("host/rows:{0}/cols:{0}", host_us);
  add("card<32>/warps:4/rows:{0}", slow_card_us);
  add("card<64>/warps:4/rows:{0}", card_us);
  expect_the_crossing(cross());
  EXPECT_EQ(answer["best_offload"], "gpu_card_64");
}

TEST_F(CrossoverCommand, ComparesNoRowsOfDifferentWork) {
  for (const std::string depth : {"1", "2"}) {
    add("host/" + depth + "/{0}", host_us);
    add("card/" + depth + "/{0}", card_us);
  }
  expect_message(cross({"--cpu", "host", "--gpu", "card", "--over", "2"}), 2,
                 "several arguments vary");
  expect_the_crossing(cross({"--cpu", "host/2/", "--gpu", "card/2/"}));
}

TEST_F(CrossoverCommand, SaysWhichSizesToAdd) {
  add("host/{0}", host_us, 8);
  add("card/{0}", card_us, 8, 1 << 21);
  cross();
  EXPECT_THAT(answer["left_out"].dump(), HasSubstr("only one side has, such as 2097152"));
  EXPECT_THAT(next_step(), HasSubstr("add the sizes 8000, 10000, 13000"));
  cross({"--cpu", "host", "--gpu", "card", "--sizes", "1..4096"});
  EXPECT_EQ(answer["verdict"], "cpu");
  EXPECT_THAT(next_step(), HasSubstr("add the sizes 10000, 20000"));
}

TEST_F(CrossoverCommand, LeavesTheUsersResultsWhereTheyAre) {
  add("host/{0}", host_us);
  add("card/{0}", card_us);
  const std::string mine =
      nlohmann::ordered_json{{"context", {{"num_cpus", 4}}}, {"benchmarks", rows}}.dump();
  expect_message(
      ask({"crossover", folder.write("out/results.json", mine)}, {"--cpu=host", "--gpu=card"}), 2,
      "results.json is in the way");
  EXPECT_EQ(contents(folder / "out/results.json"), mine);
}

TEST_F(CrossoverCommand, RefusesWhatMakesNoTwoSides) {
  add("host/{0}", host_us);
  add("card/{0}1", card_us);
  add("plain", card_us);
  expect_message(cross(), 2, "no size in common");
  expect_message(cross({"--cpu", "host", "--gpu", "cuda"}), 2, "--gpu 'cuda' matches no timed row");
  expect_message(cross({"--cpu", "host(", "--gpu", "card"}), 2, "no regular expression");
  expect_message(cross({"--cpu", "host", "--gpu", "/"}), 2, "both match host/");
  expect_message(cross({"--cpu", "host", "--gpu", "plain"}), 2, "plain has no argument");
  expect_message(ask({"crossover", folder.write("a.txt", "hello")}, {"--cpu", "a", "--gpu", "b"}),
                 2, "no timed row");
  EXPECT_FALSE(std::filesystem::exists(folder / "out"));
}

}  // namespace
}  // namespace breakeven::test
