// breakeven soak.
#include "bench/soak/soak.h"
#include "tests/faults/faulty.h"

namespace breakeven::test {
namespace {

FaultyOutcome soak_under(const std::string& faults, const Words& flags,
                         const Words& environment = {}) {
  Words command{"breakeven", "soak", "--json", "--path", "cl_copy", "--path", "cpu_scalar"};
  command.insert(command.end(), flags.begin(), flags.end());
  return run_faulty(faults, command, environment);
}

nlohmann::json soaked_path(const nlohmann::json& summary, const std::string& name) {
  for (const auto& path : summary.at("paths")) {
    if (path.at("path") == name) return path;
  }
  throw std::runtime_error(name + " is not in " + summary.dump());
}

TEST(Soak, RunsEveryPathAndReleasesEveryObject) {
  const auto outcome =
      run_faulty("nv_buffers", {"breakeven", "soak", "--json", "--calls", "2000", "--persistent"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto summary = outcome.json();
  EXPECT_EQ(summary.at("errors"), 0);
  EXPECT_EQ(summary.at("device_calls"), 2000);
  EXPECT_GE(summary.at("calls"), 2000);
  EXPECT_LT(summary.at("rss_growth_bytes"), 8 << 20);
  for (const char* path : {"cpu_simd", "cl_copy", "cl_svm_coarse", "cl_host_mem", "cl_fused"}) {
    EXPECT_GT(soaked_path(summary, path).at("slowdown"), 0) << path;
  }
  EXPECT_THAT(outcome.err, ContainsRegex(":[0-9][0-9] .* calls/s +resident [0-9.]+ MiB"));
  EXPECT_GT(outcome.ledger.created.at(static_cast<std::size_t>(Held::buffer)), 200);
  EXPECT_THAT(unreleased(outcome.ledger), IsEmpty());
}

TEST(Soak, StopsALeakAndBlamesItsPath) {
  const auto outcome =
      soak_under("call=clCreateBuffer leak=65536", {"--seconds", "300", "--max-growth-mib", "8"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("memory leaks"));
  const auto summary = outcome.json();
  EXPECT_EQ(summary.at("errors"), 1);
  EXPECT_GT(summary.at("rss_growth_bytes"), 8 << 20);
  EXPECT_LT(summary.at("rss_growth_bytes"), 16 << 20);
  EXPECT_GT(soaked_path(summary, "cl_copy").at("rss_growth_bytes"), 6 << 20);
}

TEST(Soak, StopsAFastLeakBeforeTheCallReturns) {
  const auto outcome = soak_under("call=clCreateBuffer at=400 leak=350000000 hang", {});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.json().at("errors"), 1);
  EXPECT_THAT(outcome.err, ContainsRegex("/cl_copy/.*: memory leaks"));
}

// Only a product has this kernel. Most launches are of frames, of which few are checked.
TEST(Soak, FindsOneWrongResultAmongManyCalls) {
  const auto outcome =
      soak_under("call=clEnqueueNDRangeKernel kernel=unaligned ignore at=300", {"--calls", "8000"});
  ASSERT_EQ(outcome.ledger.faults, 1);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(soaked_path(outcome.json(), "cl_copy").at("errors"), 1);
}

TEST(Soak, NamesADeviceErrorAndGoesOnWithTheOtherPaths) {
  const auto outcome = soak_under("call=clCreateBuffer error=-6", {"--calls", "5000"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ContainsRegex("sgemv_accum16/cl_copy/.*: clCreateBuffer failed with "
                                         "CL_OUT_OF_HOST_MEMORY \\(-6\\) on [0-9]+ bytes"));
  EXPECT_THAT(unreleased(outcome.ledger), IsEmpty());
  const auto timed = soak_under("call=clEnqueueNDRangeKernel error=-5", {"--seconds", "0.2"});
  EXPECT_EQ(timed.status, 1);
  EXPECT_GT(soaked_path(timed.json(), "cpu_scalar").at("calls"), 0);
  EXPECT_TRUE(soaked_path(timed.json(), "cl_copy").at("slowdown").is_null());
}

TEST(Soak, KeepsItsSummaryWhenTheDriverCrashesOrHangs) {
  for (const auto& [fault, word] : {std::pair{"crash", "crashed"}, std::pair{"hang", "hung"}}) {
    const auto outcome = soak_under(std::string("call=clCreateBuffer at=400 ") + fault,
                                    {"--seconds", "300"}, {short_patience()});
    EXPECT_EQ(outcome.status, 1);
    const auto summary = outcome.json();
    EXPECT_GT(summary.at("calls"), 0);
    EXPECT_THAT(summary.at("failures").dump(), AllOf(HasSubstr(word), HasSubstr("/cl_copy/")));
  }
}

TEST(Soak, CtrlCStillGivesTheSummary) {
  const ScratchFolder folder;
  // A shell's background job ignores SIGINT, so it is the watcher that goes to the background.
  const std::string script = R"(
      (until grep -qs calls/s "$1" || ! kill -0 $$; do sleep 0.1; done; kill -INT $$) &
      exec "$0" soak --device none --path cpu_scalar --seconds 19 >"$1")";
  const Outcome outcome = run_program({"sh", "-c", script, built("breakeven"), folder / "log"});
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(contents(folder / "log"), ContainsRegex("cpu_scalar +[1-9].*Interrupted: [1-9]"));
}

TEST(Soak, RunsUnderAnOldLoaderAndWithNoPlatform) {
  const auto old = soak_under("", {"--calls", "10"}, {old_loader()});
  EXPECT_EQ(old.status, 0) << old.err;
  const auto none =
      run_faulty("", {"breakeven", "soak", "--json", "--calls", "100"}, {no_platform()});
  EXPECT_EQ(none.status, 0) << none.err;
  EXPECT_EQ(none.json().at("device_type"), "none");
  EXPECT_EQ(none.json().at("calls"), 100);
}

TEST(Soak, RefusesBadUsage) {
  const std::pair<Words, std::string> mistakes[] = {
      {{"--seconds", "0"}, "--seconds"},
      {{"--calls", "-1"}, "--calls"},
      {{"--max-growth-mib", "0"}, "--max-growth-mib"},
      {{"--path", "cl_cpy"}, "no path 'cl_cpy'"},
      {{"--path", "cl_svm_coarse"}, "cl_svm_coarse cannot run here"},
      {{"--device", "99"}, "99"}};
  for (const auto& [flags, message] : mistakes) {
    const auto outcome = soak_under("no_svm", flags);
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST(SoakTally, GivesEachPathItsOwnGrowthAndSlowdown) {
  const Case steady = matvec_case("cpu_simd", Shape::dense(16, 16));
  const Case failing = matvec_case("cl_copy", Shape::dense(16, 16));
  SoakTally tally;
  std::int64_t rss_bytes = 500;
  tally.add(failing, {1, 9999, rss_bytes});
  tally.warm = true;
  for (int round = 0; round < 100; ++round) {
    tally.add(steady, {10, round == 98 ? 50.0 : 5.0, rss_bytes});
    tally.add(failing, {2, round < 50 ? 20.0 : 60.0, rss_bytes += 7});
  }
  EXPECT_EQ(tally.calls, 1200);
  EXPECT_EQ(tally.device_calls, 200);
  EXPECT_EQ(tally.rss_growth_bytes, 700);
  const auto& paths = tally.paths;
  EXPECT_EQ(paths.at("cpu_simd").rss_growth_bytes, 0);
  EXPECT_EQ(paths.at("cl_copy").rss_growth_bytes, 700);
  EXPECT_DOUBLE_EQ(*paths.at("cpu_simd").slowdown(), 1);
  EXPECT_DOUBLE_EQ(*paths.at("cl_copy").slowdown(), 3);
}

}  // namespace
}  // namespace breakeven::test
