#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <set>

#include "cases/workload.h"
#include "tests/ratios/generated.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::string as_json(const Results& results) {
  std::vector<std::string> rows;
  std::set<std::string> networks;
  for (const Measurement& measurement : results.measurements) {
    if (const NetworkId& network = measurement.id.network; network.workload) {
      networks.insert(
          fmt::format(R"("workload:{}": "{}", )", network.name, steps_text(*network.workload)));
    }
    for (const double time_us : measurement.times_us) {
      rows.push_back(fmt::format(R"({{"name": "{}", "real_time": {}, "time_unit": "us"}})",
                                 case_name(measurement.id), time_us));
    }
  }
  return fmt::format(
      R"({{"context": {{{}"device": "{}", "device_type": "{}", "breakeven_version": "0.1.0"}},
          "benchmarks": [{}]}})",
      fmt::join(networks, ""), results.machine.device, results.machine.device_type,
      fmt::join(rows, ","));
}

Outcome ratios(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {built("breakeven"), "ratios"});
  return run_program(arguments);
}

TEST(RatiosCommand, PrintsAStoredRunWhateverItsResult) {
  Results run = generated_run();
  for (Measurement& measurement : run.measurements) {
    if (measurement.id.path == "cl_clblast") measurement.times_us = {16};
  }
  const ScratchFolder folder;
  const Outcome outcome = ratios({folder.write("peers.json", as_json(run))});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ContainsRegex("device +Some GPU"));
  EXPECT_THAT(outcome.out,
              ContainsRegex("cpu_lpcnet +speed mean >= 1.5x, each >= 0.952x +2.000x +2.000x +met"));
  EXPECT_THAT(outcome.out, ContainsRegex("cl_clblast +time each <= 0.8x +1.250x +1.250x +MISSED"));
  EXPECT_THAT(
      outcome.out,
      ContainsRegex("48x512 +20.0 µs cl_pinned +16.0 µs cl_clblast +1.250x +12.5 µs +MISSED"));
}

// A whole run takes too long for a test, so this one is stopped once `watched` has a shape on two
// paths.
Outcome stopped_run(const std::string& output, const std::string& watched) {
  const std::string script = R"(
    "$0" ratios --device none -o "$1" &
    until grep -qs /cpu_simd/ "$2" && grep -qs /cpu_lpcnet/ "$2" || ! kill -0 $!; do sleep 0.05; done
    kill $!
    wait $!)";
  return run_program({"/bin/sh", "-c", script, built("breakeven"), output, watched});
}

TEST(RatiosCommand, AStoppedRunLeavesAnEarlierOneWhole) {
  const ScratchFolder folder;
  const std::string file = folder.write("peers.json", as_json(generated_run()));
  const Outcome live = stopped_run(file, file + ".partial");
  EXPECT_EQ(live.status, 1);
  EXPECT_THAT(live.err, HasSubstr("peers.json.partial"));
  EXPECT_EQ(contents(file), as_json(generated_run()));
  EXPECT_EQ(ratios({file + ".partial"}).out, live.out);
}

TEST(RatiosCommand, AStoppedRunKeepsWhatItPrinted) {
  const ScratchFolder folder;
  const std::string file = folder / "peers.json";
  const Outcome live = stopped_run(file, file);
  EXPECT_EQ(live.status, 1) << live.err;
  EXPECT_THAT(live.out, ContainsRegex("s cpu_simd +[0-9.]+ [^ ]+s cpu_lpcnet"));
  EXPECT_THAT(live.out, HasSubstr("there is no OpenCL device"));
  const Outcome stored = ratios({file});
  EXPECT_THAT(stored.err, HasSubstr("interrupted"));
  EXPECT_EQ(stored.out, live.out);
}

TEST(RatiosCommand, RefusesBadUsageBeforeMeasuring) {
  const ScratchFolder folder;
  const std::string stored = folder.write("peers.json", as_json(generated_run()));
  const std::vector<std::pair<std::vector<std::string>, std::string>> mistakes = {
      {{folder / "absent.json"}, "absent.json"},
      {{stored, "--persistent"}, "is a stored run"},
      {{"--device", "no such device", "-o", stored}, "no such device"},
      {{"--device", "none", "-o", folder / "absent/peers.json"}, "absent"}};
  for (const auto& [arguments, cause] : mistakes) {
    const Outcome outcome = ratios(arguments);
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_EQ(contents(stored), as_json(generated_run()));
}

}  // namespace
}  // namespace breakeven::test
