#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "model/io/results.h"
#include "support/input/json.h"
#include "support/input/text.h"
#include "tests/input/refusal.h"
#include "tests/input/samples.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

const std::vector<SampleRow> two_cases = {
    {dense_name(32), "2.5"}, {dense_name(16), "1.25"}, {dense_name(32), "3.5", "us", "9"}};

void expect_two_cases(const Results& results) {
  ASSERT_EQ(results.measurements.size(), 2U);
  EXPECT_EQ(case_name(results.measurements[0].id), dense_name(16));
  EXPECT_THAT(results.measurements[0].times_us, ElementsAre(1.25));
  EXPECT_THAT(results.measurements[1].times_us, ElementsAre(2.5, 3.5));
  EXPECT_THAT(results.measurements[1].counters, ElementsAre(Pair("p99_us", 8)));
}

std::string results_refusal(const std::string& bytes) {
  return refusal([&] { parse_results(bytes, "r.json"); });
}

Results read_both(const std::string& first, const std::string& second) {
  const ScratchFolder folder;
  return read_results({folder.write("a", first), folder.write("b", second)});
}

class EachFormat : public testing::TestWithParam<decltype(&benchmark_json)> {
 protected:
  static Results read(const std::vector<SampleRow>& rows) {
    return parse_results(GetParam()(rows, ""), "r");
  }
};
INSTANTIATE_TEST_SUITE_P(Results, EachFormat, testing::Values(benchmark_json, benchmark_csv),
                         [](const auto& format) { return format.index == 0 ? "Json" : "Csv"; });

TEST_P(EachFormat, ReadsEveryEncodingAfterOtherOutput) {
  for (const char* ahead : {"", "[info] options {\"a\": 1}, 5\" {\nwarning: no GPU\n"}) {
    for (const std::string& bytes : saved_forms(ahead + GetParam()(two_cases, ""))) {
      const Results results = parse_results(bytes, "r");
      expect_two_cases(results);
      EXPECT_THAT(results.warnings, IsEmpty());
    }
  }
}

TEST_P(EachFormat, ConvertsEachRowsUnit) {
  expect_two_cases(read({{dense_name(32), "2500", "ns"},
                         {dense_name(16), "1.25e-6", "s"},
                         {dense_name(32), "0.0035", "ms", "9"}}));
}

TEST_P(EachFormat, UsesAggregatesOnlyWhereACaseHasNoRepetitions) {
  const std::string name = replaced(dense_name(16), "/real_time", "/repeats:5/real_time");
  std::vector<SampleRow> rows = {
      {name + "_mean", "50"}, {name + "_median", "1.25"},         {name + "_stddev", "90"},
      {name + "_cv", "NaN"},  {dense_name(32) + "_median", "60"}, two_cases[0],
      two_cases[2],           {dense_name(32) + "_mean", "60"}};
  expect_two_cases(read(rows));
  EXPECT_THAT(read(rows).warnings, IsEmpty());
  EXPECT_EQ(read({rows[0], rows[2]}).measurements.at(0).median_us(), 50);
}

TEST_P(EachFormat, CountsTheRowsThatItSkips) {
  std::vector<SampleRow> rows = two_cases;
  rows[1].p99_us = "Infinity";
  for (const char* time : {"NaN", "-Infinity", "0", "-1", "1e300"})
    rows.push_back({dense_name(48), time});
  rows.insert(rows.end(), {{dense_name(48), "1", "fortnights"},
                           {"BM_memcpy/64", "1"},
                           {"BM_memcpy/128", "1"},
                           {dense_name(16), "99", "us", "0", true}});
  const Results results = read(rows);
  expect_two_cases(results);
  EXPECT_THAT(results.measurements[0].counters, IsEmpty());
  EXPECT_THAT(results.warnings, ElementsAre(HasSubstr("2 foreign rows"), HasSubstr("1 failed row"),
                                            HasSubstr("6 unusable rows")));
  EXPECT_THAT(refusal([&] { read({rows.back()}); }),
              AllOf(HasSubstr("no timed case"), HasSubstr("1 failed row")));
}

TEST_P(EachFormat, UsesTheWholeRowsOfACutOffFile) {
  std::vector<SampleRow> rows = two_cases;
  rows.push_back({dense_name(48), "123456"});
  const std::string text = GetParam()(rows, "");
  for (const std::size_t end : {text.find("rows:48"), text.find("3456")}) {
    for (const std::string& after : {std::string(), std::string("^C"), std::string(5000, '\0')}) {
      const Results results = parse_results(text.substr(0, end) + after, "r");
      expect_two_cases(results);
      EXPECT_THAT(results.warnings, ElementsAre(HasSubstr("cut off")));
    }
  }
}

TEST_P(EachFormat, ReadsRunsThatWereAppendedToOneFile) {
  const std::string first = GetParam()({two_cases[0]}, "");
  const std::string second = GetParam()({two_cases[1], two_cases[2]}, "");
  expect_two_cases(parse_results(first + second, "r"));
}

TEST(Results, NeedOnlyThreeFieldsOfARow) {
  for (
      const char* text :
      {R"({"tool": [{"name": "x"}], "benchmarks": [{"time_unit": "ns", "real_time": "1500", "name": "launch/cl_copy/real_time"}]})",
       "Time Unit;Real Time;Name\nns;1500;launch/cl_copy/real_time\n"}) {
    EXPECT_EQ(parse_results(text, "r").measurements.at(0).median_us(), 1.5) << text;
  }
}

TEST(Results, SkippedRowsOfNewerVersionsHaveNoTime) {
  const std::string json = benchmark_json({two_cases[0], {dense_name(16), "1", "us", "0", true}});
  const std::string csv = benchmark_csv({two_cases[0], {dense_name(16), "1", "us", "0", true}});
  for (const std::string& text :
       {replaced(json, "error_occurred", "skipped"), replaced(csv, "true", "false")}) {
    EXPECT_THAT(parse_results(text, "r").warnings, ElementsAre(HasSubstr("1 failed row")));
  }
}

TEST(Results, ReadCsvThatASpreadsheetSavedAgain) {
  expect_two_cases(
      parse_results(replaced(replaced(benchmark_csv(two_cases), ",", ";"), ".", ","), "r"));
  const char* mixed =
      "name;real_time;time_unit;flops\nlaunch/a;1,250;us;2.5e+10\nlaunch/b;1,5;us;1\n";
  EXPECT_EQ(parse_results(mixed, "r").measurements.at(0).median_us(), 1.25);
  EXPECT_THAT(results_refusal("name;real_time;time_unit\nlaunch/cl_copy;1.250;us\n"),
              AllOf(HasSubstr("row 2"), HasSubstr("'1.250' is ambiguous")));
}

TEST(Results, KeepTheContext) {
  for (const std::string& text :
       {benchmark_json(two_cases,
                       R"("cpu": "Zen, 4", "device_type": "gpu", "note:died": "It: died.",
                                     "unsupported:cl_svm_fine": "no SVM")"),
        benchmark_csv(two_cases,
                      "cpu: Zen, 4\ndevice_type: gpu\nnote:died: It: died.\n"
                      "unsupported:cl_svm_fine: no SVM\n")}) {
    const Results results = parse_results(text, "r");
    EXPECT_EQ(results.machine.cpu, "Zen, 4");
    EXPECT_EQ(results.machine.device_type, "gpu");
    EXPECT_THAT(results.notes, ElementsAre(Pair("died", "It: died.")));
    EXPECT_THAT(results.unsupported, ElementsAre(Pair("cl_svm_fine", "no SVM")));
  }
}

TEST(Results, ADryRunIsNoEvidence) {
  const std::string dry = benchmark_json({{dense_name(16), "900"}}, R"("dry_run": "true")");
  EXPECT_THAT(results_refusal(dry), HasSubstr("dry run"));
  expect_two_cases(read_both(dry, benchmark_json(two_cases)));
  const std::string unmarked = replaced(benchmark_json(two_cases), "1000", "1");
  EXPECT_THAT(parse_results(unmarked, "r").warnings, ElementsAre(HasSubstr("dry run")));
}

TEST(Results, FromDifferentMachinesAreRefused) {
  for (const char* context :
       {R"("cpu": "#")", R"("device": "#")", R"("instruction_set": "#")", R"("host_name": "#")",
        R"("num_cpus": #)", R"("caches": [{"level": 3, "size": #000000}])"}) {
    const auto file = [&](const char* value) {
      return benchmark_json(two_cases, replaced(context, "#", value));
    };
    EXPECT_THAT(refusal([&] { read_both(file("4"), file("8")); }), HasSubstr("different machines"))
        << context;
    EXPECT_EQ(read_both(file("4"), file("4")).measurements.at(0).times_us.size(), 2U);
  }
  const std::string csv = benchmark_csv(two_cases);
  EXPECT_THAT(refusal([&] { read_both(csv, replaced(csv, "(2 X", "(16 X")); }),
              HasSubstr("num_cpus"));
  EXPECT_THAT(results_refusal(csv + replaced(csv, "1024 KiB", "512 KiB")), HasSubstr("caches"));
}

TEST(Results, OfOneMachineMergeAcrossFormatsAndClockSpeeds) {
  expect_two_cases(
      read_both(benchmark_csv({two_cases[0]}),
                benchmark_json({two_cases[1], two_cases[2]}, R"("num_cpus": 2, "mhz_per_cpu": 3700,
                     "caches": [{"size": 32768}, {"size": 1048576}])")));
}

TEST(Results, WithoutADeviceJoinThoseWithOne) {
  const std::string none = benchmark_json(two_cases, R"("device": "none", "device_type": "none",
      "note:no_device": "x", "unsupported:cl_copy": "no device")");
  const std::vector<SampleRow> offload = {{dense_name(16, "cl_copy"), "20"}};
  const Results results =
      read_both(none, benchmark_json(offload, R"("device": "G", "device_type": "gpu")"));
  EXPECT_EQ(results.machine.device, "G");
  EXPECT_THAT(results.notes, IsEmpty());
  EXPECT_THAT(results.unsupported, IsEmpty());
  EXPECT_EQ(read_both(none, benchmark_json(offload)).machine.device_type, "");
  EXPECT_EQ(parse_results(none, "r").machine.device_type, "none");
}

TEST(Results, AFileNamedTwiceCountsOnce) {
  const ScratchFolder folder;
  expect_two_cases(
      read_results({folder.write("results.json", benchmark_json(two_cases)), folder.path()}));
}

TEST(Results, OtherFilesAreRefusedWithTheCause) {
  EXPECT_THAT(results_refusal(" \n"), HasSubstr("r.json: the file is empty"));
  EXPECT_THAT(results_refusal(R"({"format_version": 1})"), HasSubstr("profile"));
  EXPECT_THAT(results_refusal("\x1F\x8B\x08"), HasSubstr("archive"));
  EXPECT_THAT(results_refusal("Benchmark   Time   CPU\n"), HasSubstr("--benchmark_out"));
  EXPECT_THAT(results_refusal("one\ntwo\n" + replaced(benchmark_json(two_cases), "1.25,", "1.25")),
              HasSubstr("line 18: not valid JSON"));
  EXPECT_THAT(refusal([] { read_results({"no-such-file.json"}); }), HasSubstr("no-such-file.json"));
}

TEST(Limits, JsonIsAtMost64Deep) {
  const auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_TRUE(parse_json(nested(64), "p").is_array());
  EXPECT_THAT(refusal([&] { parse_json(nested(65), "p"); }), HasSubstr("limit of 64"));
  EXPECT_EQ(parse_json('"' + nested(65) + '"', "p"), nested(65));
  expect_two_cases(parse_results(benchmark_json(two_cases, "\"a\": " + nested(62)), "r"));
  EXPECT_THAT(results_refusal(benchmark_json(two_cases, "\"a\": " + nested(63))),
              HasSubstr("limit of 64"));
  EXPECT_THAT(results_refusal(nested(100000)), HasSubstr("limit of 64"));
}

TEST(Limits, AFileIsAtMost256MiB) {
  const ScratchFolder folder;
  const std::string file = folder.write("huge.json", "{");
  std::filesystem::resize_file(file, max_file_bytes + 1);
  EXPECT_THAT(refusal([&] { read_results({file}); }), HasSubstr("limit of 256 MiB"));
}

TEST(Json, IsOneWholeValue) {
  for (const std::string& bytes : saved_forms("{\"a\":\n[1.5, NaN]}\n")) {
    EXPECT_EQ(parse_json(bytes, "p").dump(), R"({"a":[1.5,null]})");
  }
  EXPECT_THAT(refusal([] { parse_json("{\"a\":\n[1", "p"); }),
              HasSubstr("p: line 2: the JSON is cut off"));
  EXPECT_THAT(refusal([] { parse_json("{} {}", "p"); }), HasSubstr("text follows"));
  EXPECT_THAT(refusal([] { parse_json("[1e999]", "p"); }), HasSubstr("overflow"));
}

}  // namespace
}  // namespace breakeven::test
