// breakeven validate: the model's accuracy on shapes that it never saw.
#include "model/fit/validate.h"

#include <fmt/format.h>

#include "cli/model_options.h"
#include "report/json.h"
#include "report/tables.h"
#include "report/words.h"

namespace breakeven {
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
    print_warnings(validation.warnings());
    if (options->json) {
      print_validation_json(validation);
    } else {
      Page page;
      write_accuracy_table(validation, page);
      write_accuracy_details(validation, page);
      fmt::print("{}", page.text());
    }
    return 0;
  });
}

}  // namespace breakeven
