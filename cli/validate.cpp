// breakeven validate: the model's accuracy on shapes that it never saw.
#include "model/fit/validate.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "cli/command.h"
#include "cli/model_options.h"
#include "model/words.h"
#include "report/text_table.h"
#include "report/verdict_json.h"
#include "report/verdict_text.h"

namespace breakeven {
namespace {

std::string accuracy_by_path_text(const Validation& validation) {
  std::vector<TextRow> rows = {{"path", "cases", "median error", "p90 error", "coverage"}};
  for (const auto& [path, accuracy] : accuracy_by_path(validation)) {
    rows.push_back({path, std::to_string(accuracy.cases), percent_text(accuracy.median_error),
                    percent_text(accuracy.p90_error), percent_text(accuracy.coverage)});
  }
  return text_table(rows, "<>>>>");
}

std::string worst_cases_text(std::vector<HeldOut> cases) {
  const auto miss = [](const HeldOut& held) {
    return std::max(held.predicted.time_us / held.measured_us,
                    held.measured_us / held.predicted.time_us);
  };
  const auto end = cases.begin() + std::min<std::ptrdiff_t>(5, std::ssize(cases));
  std::partial_sort(cases.begin(), end, cases.end(),
                    [&](const HeldOut& a, const HeldOut& b) { return miss(a) > miss(b); });
  std::vector<TextRow> rows = {{"measured", "predicted", "case"}};
  for (auto held = cases.begin(); held != end; ++held) {
    rows.push_back(
        {time_text(held->measured_us), time_text(held->predicted.time_us), case_name(held->id)});
  }
  return "The widest misses\n" + text_table(rows, ">><");
}

}  // namespace

void add_validate(Command parent) {
  struct Options {
    std::vector<std::string> files;
    bool json = false;
  };
  const auto options = std::make_shared<Options>();
  Command command = parent.subcommand(
      "validate", "Refit without some shapes, and report how well they are predicted",
      {"breakeven validate results.json", "breakeven validate results.json --json"});
  command.option("results", options->files, "Google Benchmark files of one machine, JSON or CSV",
                 Command::Need::required);
  command.flag("--json", options->json, "Print one JSON value");
  command.action([options] {
    const Validation validation = validate(load_results(options->files));
    print_warnings(validation.warnings);
    if (options->json) {
      print_validation_json(validation);
    } else {
      fmt::print("{}\n{}\n{}", validation_text(validation), accuracy_by_path_text(validation),
                 worst_cases_text(validation.held_out));
    }
    return 0;
  });
}

}  // namespace breakeven
