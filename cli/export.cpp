// breakeven export: a profile as one C header.
#include <fmt/format.h>

#include <algorithm>

#include "cli/model_options.h"
#include "model/advise/explain.h"
#include "model/export/c_header.h"
#include "support/own_files.h"

namespace breakeven {

void add_export(Command parent) {
  struct Options {
    ProfileOptions profile;
    std::string output;
  };
  const auto options = std::make_shared<Options>();
  Command command = parent.subcommand(
      "export", "Write a C header that says whether to offload a shape",
      {"breakeven export --profile profile.json -o offload.h",
       "breakeven export --profile profile.json --cores 1 --no-resident -o offload.h"});
  options->profile.declare(command);
  command.option("-o,--output", options->output, "The header to write (default: standard output)");
  command.action([options] {
    const Profile profile = Profile::load(options->profile.path());
    const Usage usage = options->profile.usage(profile);
    const WeightFormat& format = options->profile.format();
    const std::string header = c_header(profile, usage, format);
    const auto offloads_format = [&](const Curve& curve) {
      return is_offload(curve.key.path) && curve.key.format == &format;
    };
    if (!has_gpu(profile)) {
      print_warnings({"the profile has no GPU, so the header never offloads"});
    } else if (std::ranges::none_of(profile.data().curves, offloads_format)) {
      print_warnings({too_few_offloads_note(format)});
    } else if (persistent_competes(profile, usage, format)) {
      print_warnings(
          {"the header also offloads where only the persistent kernel wins; "
           "for a program that launches a kernel in each call, add --no-resident"});
    }
    print_warnings(threads_notes(profile, usage));
    if (options->output.empty()) {
      fmt::print("{}", header);
    } else {
      write_own_file(options->output, FileKind::header, header);
    }
    return 0;
  });
}

}  // namespace breakeven
