// breakeven fit: results in, a profile and its parameters out.
#include "model/fit/fit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "cli/command.h"
#include "cli/model_options.h"
#include "model/advise/explain.h"
#include "model/fit/parameters.h"
#include "model/words.h"
#include "report/text_table.h"
#include "report/verdict_text.h"

namespace breakeven {
namespace {

std::string rate_text(const std::optional<double>& rate) {
  if (!rate) return "-";
  return *rate >= 100 ? fmt::format("{:.0f}", *rate) : fmt::format("{:.3g}", *rate);
}

std::string levels_text(const std::vector<Level>& levels) {
  std::vector<std::string> parts;
  for (const Level& level : levels) {
    parts.push_back(rate_text(level.gb_per_s));
    if (level.from_bytes > 0) parts.back() += " from " + bytes_text(level.from_bytes);
  }
  return parts.empty() ? "-" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string laws_text(const std::vector<LawParameters>& laws, bool sparse) {
  std::vector<TextRow> rows = {{"path", "shapes", "fixed µs", "in GB/s", "out GB/s",
                                "batch GFLOP/s", "handing over weights", "reading weights, GB/s"}};
  for (const LawParameters& law : laws) {
    if (law.sparse != sparse) continue;
    const std::string path = path_text({.path = law.path, .io = law.io});
    if (!law.fitted) {
      rows.push_back({path, std::to_string(law.shapes), "", "", "", "", "", "too few shapes"});
      continue;
    }
    std::string handover;
    if (law.handover_us) {
      handover =
          fmt::format("{:.1f} µs, {} GB/s", *law.handover_us, rate_text(law.handover_gb_per_s));
    }
    rows.push_back({path, std::to_string(law.shapes), fmt::format("{:.3f}", law.fixed_us),
                    rate_text(law.input_gb_per_s), rate_text(law.output_gb_per_s),
                    rate_text(law.batch_gflops), handover, levels_text(law.weight_levels)});
  }
  const char* kind = sparse ? "Sparse" : "Dense";
  if (rows.size() == 1) return fmt::format("{} shapes: not measured.\n", kind);
  return fmt::format("{} shapes ('-': the data shows no such cost)\n{}", kind,
                     text_table(rows, "<>>>>>><"));
}

std::string transfers_text(const std::vector<TransferParameters>& transfers) {
  if (transfers.empty()) return "Transfers: not measured.\n";
  std::vector<TextRow> rows = {{"path", "direction", "latency µs", "GB/s"}};
  for (const TransferParameters& transfer : transfers) {
    rows.push_back({transfer.path,
                    transfer.direction == Direction::to_device ? "to device" : "to host",
                    fmt::format("{:.1f}", transfer.latency_us), rate_text(transfer.gb_per_s)});
  }
  return "Transfers, each with the launch of a kernel that uses the bytes\n" +
         text_table(rows, "<<>>");
}

}  // namespace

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
    refuse_overwriting(options->output, options->files);
    const Profile profile = fit_profile(load_results(options->files));
    save_profile(profile, options->output);
    const std::vector<LawParameters> laws = law_parameters(profile);
    fmt::print("{}\n{}\n{}\n{}\n{}{}", machine_text(profile), laws_text(laws, false),
               laws_text(laws, true), transfers_text(transfer_parameters(profile)),
               sharing_text(memory_sharing(profile)), caveats_text(machine_caveats(profile)));
    return 0;
  });
}

}  // namespace breakeven
