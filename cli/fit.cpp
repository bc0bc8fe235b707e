// breakeven fit and validate: a profile from results, and its accuracy on shapes that it never saw.
#include "model/fit/fit.h"

#include <fmt/format.h>

#include "cli/model_options.h"
#include "report/json.h"
#include "report/tables.h"
#include "report/words.h"
#include "support/own_files.h"

namespace breakeven {
namespace {

struct FitRequest {
  std::vector<std::string> files;
  std::string output = "profile.json";
  bool json = false;
};

std::shared_ptr<FitRequest> declare_results(Command& command) {
  auto request = std::make_shared<FitRequest>();
  command.option("results", request->files, "Google Benchmark files of one machine, JSON or CSV",
                 Command::Need::required);
  return request;
}

}  // namespace

void add_fit(Command parent) {
  Command command =
      parent.subcommand("fit", "Fit a profile to measured results, and print its parameters",
                        {"breakeven fit results.json -o profile.json",
                         "breakeven fit sweep.json my_shapes.csv -o profile.json"});
  const auto request = declare_results(command);
  command.option("-o,--output", request->output, "The profile to write (default: profile.json)");
  command.action([request] {
    require_replaceable(request->output, FileKind::profile);
    const Profile profile = fit_profile(load_results(request->files));
    save_profile(profile, request->output);
    Page page;
    page.paragraph(machine_text(profile));
    write_parameter_tables(profile, page);
    write_sharing_table(memory_sharing(profile), page);
    page.bullets(machine_notes(profile));
    fmt::print("{}", page.text());
    return 0;
  });
}

void add_validate(Command parent) {
  Command command = parent.subcommand(
      "validate", "Refit without some shapes, and report how well they are predicted",
      {"breakeven validate results.json", "breakeven validate results.json --json"});
  const auto request = declare_results(command);
  command.flag("--json", request->json, "Print one JSON value");
  command.action([request] {
    const Validation validation = validate(load_results(request->files));
    print_warnings(validation.warnings());
    fmt::print("{}", (request->json ? validation_json : validation_text)(validation));
    return 0;
  });
}

}  // namespace breakeven
