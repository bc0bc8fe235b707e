// breakeven fit: results in, a profile and its parameters out.
#include "model/fit/fit.h"

#include <fmt/format.h>

#include "cli/model_options.h"
#include "report/tables.h"
#include "report/words.h"
#include "support/own_files.h"

namespace breakeven {

void add_fit(Command parent) {
  struct Options {
    std::vector<std::string> files;
    std::string output = "profile.json";
  };
  const auto options = std::make_shared<Options>();
  Command command =
      parent.subcommand("fit", "Fit a profile to measured results, and print its parameters",
                        {"breakeven fit results.json -o profile.json",
                         "breakeven fit sweep.json my_shapes.csv -o profile.json"});
  command.option("results", options->files, "Google Benchmark files of one machine, JSON or CSV",
                 Command::Need::required);
  command.option("-o,--output", options->output, "The profile to write (default: profile.json)");
  command.action([options] {
    require_replaceable(options->output, FileKind::profile);
    const Profile profile = fit_profile(load_results(options->files));
    save_profile(profile, options->output);
    Page page;
    page.paragraph(machine_text(profile));
    write_parameter_tables(profile, page);
    write_sharing_table(memory_sharing(profile), page);
    page.bullets(machine_notes(profile));
    fmt::print("{}", page.text());
    return 0;
  });
}

}  // namespace breakeven
