// breakeven crossover: the size at which two benchmarks of any Google Benchmark file cross.
#include <memory>

#include "bench/user/benchmark_rows.h"
#include "cli/command.h"
#include "cli/sweep.h"

namespace breakeven {

void add_crossover(Command parent) {
  struct Request {
    std::string file;
    RowChoice rows;
    SweepFlags sweep;
  };
  const auto request = std::make_shared<Request>();
  Command command = parent.subcommand(
      "crossover", "Find the size from which the GPU wins, in any Google Benchmark results",
      {"breakeven crossover results.json --cpu BM_cpu --gpu BM_cuda",
       "breakeven crossover results.json --cpu 'cpu.*cols:256/' --gpu 'hip.*cols:256/' --over "
       "rows"});
  command.option("file", request->file, "What --benchmark_out wrote", Command::Need::required);
  command.option("--cpu", request->rows.cpu, "A regular expression for the CPU's rows",
                 Command::Need::required);
  command.option("--gpu", request->rows.gpu, "One for the GPU's", Command::Need::required);
  command.option(
      "--over", request->rows.over,
      "The size's argument, by name or by position from 1 (default: the one that varies)");
  request->sweep.declare(command, "all in the file");
  command.action([request] {
    auto& [file, rows, sweep] = *request;
    if (!sweep.sizes.empty()) rows.range.emplace(sweep.sizes);
    ResultsLog log;
    log.describe({{"breakeven_version", BREAKEVEN_VERSION}});
    import_benchmark_rows(file, rows, work_name(file), log);
    return save_and_answer(log, RunFolder(sweep.folder_for(work_name(file), "crossover")), false,
                           sweep);
  });
}

}  // namespace breakeven
