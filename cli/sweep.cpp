#include "cli/sweep.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/report.h"
#include "support/files.h"

namespace breakeven {

void SweepFlags::declare(Command& command, const std::string& default_sizes) {
  command.option("--sizes", sizes,
                 fmt::format("FIRST..LAST in doublings, or a list (default: {})", default_sizes));
  command.flag("--quick", quick, "Take about a quarter of the time: 15 seconds instead of 60");
  command.option("-o,--output", folder,
                 "The folder for results.json and the report (default: results/<name>-<device>)");
  command.flag("--json", json, "Print one JSON value");
}

std::string SweepFlags::folder_for(const std::string& name, const std::string& device) const {
  if (!folder.empty()) return folder;
  return "results/" + folder_word(name) + (device.empty() ? "" : '-' + folder_word(device));
}

std::string work_name(const std::filesystem::path& file) {
  return file.stem().empty() ? "work" : printable(file.stem().string());
}

int save_and_answer(const ResultsLog& log, const RunFolder& files, bool failed,
                    const SweepFlags& flags) {
  std::optional<SizeAnswer> answer = answer_so_far(log);
  // An offload that failed from the start is not a missing GPU.
  if (answer && !answer->best_offload && answer->notes.contains(size_note::failure) &&
      std::ranges::any_of(log.records(),
                          [](const auto& any) { return is_offload(any.first.path); }))
    answer.reset();
  const std::filesystem::path folder = files.save(log, failed || !answer);
  if (!answer) {
    if (!failed) fmt::print(stderr, "breakeven: no size was timed on both sides\n");
    return 1;
  }
  const WrittenReport report = write_size_report(*answer, folder);
  if (flags.json) fmt::print(stderr, "Report: {}\n", printable(report.file.string()));
  fmt::print("{}", flags.json ? size_answer_json(*answer) : report.summary);
  return report.plots_failed || failed ? 1 : 0;
}

int sweep_and_answer(Supervisor& supervisor, const SweptWork& work, const SizeRange& range,
                     const SweepFlags& flags, void (*after)(ResultsLog&)) {
  if (supervisor.interrupted())
    throw std::runtime_error("interrupted before anything was measured");
  ResultsLog& log = supervisor.log();
  const RunFolder files(flags.folder_for(work.name, log.context().at("device")));
  log.mirror_to(files.partial_file());
  sweep_sizes(supervisor, work, range, flags.quick);
  supervisor.finish();
  if (after != nullptr) after(log);
  return save_and_answer(log, files, supervisor.failed(), flags);
}

}  // namespace breakeven
