// Random files read back as what was written, and damaged ones are refused or stay valid.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>

#include "model/io/results.h"
#include "tests/fuzz/invariants.h"
#include "tests/input/refusal.h"
#include "tests/input/samples.h"
#include "workloads/files/csv_workload.h"

namespace breakeven::test {
namespace {

std::size_t below(std::size_t count) {
  return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, count));
}

template <typename Value>
Value one_of(const std::vector<Value>& values) {
  return values[below(values.size())];
}

using TimesByName = std::map<std::string, std::vector<double>>;

TimesByName times_of(const Results& results) {
  TimesByName times;
  for (const Measurement& measurement : results.measurements)
    times[case_name(measurement.id)] = measurement.times_us;
  return times;
}

std::vector<SampleRow> any_rows(TimesByName& times) {
  std::vector<SampleRow> rows(1 + below(12));
  for (SampleRow& row : rows) {
    const std::size_t time_ns = 1 + below(100000000);
    row = {dense_name(static_cast<int>(1 + below(5))), std::to_string(time_ns), "ns"};
    times[row.name].push_back(static_cast<double>(time_ns) / 1e3);
  }
  return rows;
}

std::string damaged(std::string text) {
  for (std::size_t edits = 1 + below(4); edits > 0; --edits) {
    text.replace(
        below(text.size()), below(4),
        one_of<std::string>({"\"", ",", ";", ".", "\n", "{", "]", "-", "e99", "NaN", "\xFF", "0"}));
  }
  return text;
}

TEST(ResultsProperty, AnyFormGivesTheTimesThatWereWritten) {
  EXPECT_TRUE(rc::check([] {
    TimesByName times;
    std::vector<SampleRow> rows = any_rows(times);
    for (const SampleRow& noise : std::vector<SampleRow>{{"BM_other", "1"},
                                                         {rows[0].name + "_mean", "5"},
                                                         {dense_name(1), "5", "ns", "0", true}}) {
      rows.insert(rows.begin() + static_cast<int>(below(rows.size() + 1)), noise);
    }
    const std::string text = below(2) == 0 ? benchmark_json(rows) : benchmark_csv(rows);
    RC_ASSERT(times_of(parse_results(one_of(saved_forms(text)), "r")) == times);
  }));
}

TEST(ResultsProperty, ACutAnywhereKeepsEveryWholeRowAndInventsNone) {
  EXPECT_TRUE(rc::check([] {
    TimesByName all;
    const std::vector<SampleRow> rows = any_rows(all);
    const bool json = below(2) == 0;
    std::string text = json ? benchmark_json(rows) : benchmark_csv(rows);
    text.resize(below(text.size()));
    TimesByName whole;
    const std::string row_end = json ? "\n    }" : "ns,,,,,,";
    auto row = rows.begin();
    for (auto at = text.find(row_end); at != std::string::npos;
         at = text.find(row_end, at + 1), ++row) {
      whole[row->name].push_back(std::stod(row->real_time) / 1e3);
    }
    TimesByName read;
    refusal([&] { read = times_of(parse_results(text, "r")); });
    RC_ASSERT(read == whole);
  }));
}

TEST(ResultsProperty, ADamagedFileIsRefusedOrValid) {
  EXPECT_TRUE(rc::check([] {
    TimesByName times;
    const std::vector<SampleRow> rows = any_rows(times);
    RC_ASSERT(results_are_refused_or_valid(damaged(benchmark_json(rows))));
    RC_ASSERT(results_are_refused_or_valid(damaged(benchmark_csv(rows))));
  }));
}

struct NumberStyle {
  std::string decimal;
  std::string thousands;

  [[nodiscard]] std::string write(double value, int decimals) const {
    std::string text = fmt::format("{:.{}f}", value, decimals);
    for (auto at = static_cast<int>(std::min(text.find('.'), text.size())) - 3; at > 0; at -= 3) {
      text.insert(at, "#");
    }
    return replaced(replaced(text, ".", decimal), "#", thousands);
  }
};

TEST(WorkloadProperty, AnyStyleGivesTheLayersThatWereWritten) {
  EXPECT_TRUE(rc::check([] {
    const auto style = one_of<NumberStyle>(
        {{".", ""}, {".", ","}, {",", ""}, {",", "."}, {",", "\u00A0"}, {".", "'"}});
    const auto delimiter = one_of<std::string>({",", ";", "\t"});
    std::vector<std::size_t> order = {0, 1, 2, 3, 4};
    for (std::size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[below(i + 1)]);
    std::string text = one_of<std::string>({"", "My layers\n\n"});
    const auto add_row = [&](const std::vector<std::string>& cells) {
      for (const std::size_t i : order) {
        const bool quote =
            cells[i].find_first_of(delimiter + "\"") != std::string::npos || below(4) == 0;
        text += quote ? fmt::format("\"{}\"", replaced(cells[i], "\"", "\"\"")) : cells[i];
        text += i == order.back() ? "\n" : delimiter;
      }
    };
    add_row({"Name", "rows", "COLS", "density", "calls per second"});
    std::vector<Step> layers;
    for (std::size_t count = 1 + below(6); count > 0; --count) {
      const int rows = static_cast<int>(1 + below(20000));
      const int cols = static_cast<int>(1 + below(20)) * 1000;
      const auto percent = static_cast<double>(1 + below(99));
      layers.push_back({one_of<std::string>({"fc", "a;b", "a,b", "\"q\"", "層 1"}),
                        Shape::sparse(rows, cols, percent / 100),
                        static_cast<double>(1 + below(100000)) / 4});
      // A rate with two decimals shows the decimal mark, which settles sizes such as 16.000.
      add_row({layers.back().name, style.write(rows, static_cast<int>(below(4))),
               style.write(cols, 0),
               below(2) == 0 ? style.write(percent / 100, 2) : style.write(percent, 0) + "%",
               style.write(layers.back().calls, 2)});
    }
    const Workload read = parse_workload(text, "w.csv");
    RC_ASSERT(std::equal(layers.begin(), layers.end(), read.steps.begin(), read.steps.end(),
                         [&](const Step& a, const Step& b) {
                           return a.name == b.name && a.shape == b.shape &&
                                  std::abs(b.calls * read.periods_per_second() / a.calls - 1) <
                                      1e-8;
                         }));
  }));
}

TEST(WorkloadProperty, ADamagedFileIsRefusedOrValid) {
  EXPECT_TRUE(rc::check(
      [] { RC_ASSERT(workload_is_refused_or_valid(damaged(one_of(typed_workloads())))); }));
}

}  // namespace
}  // namespace breakeven::test
