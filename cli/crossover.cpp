// breakeven crossover: the size at which two benchmarks of any Google Benchmark file cross.
#include <memory>

#include "bench/user/benchmark_rows.h"
#include "cli/command.h"
#include "cli/sweep.h"

namespace breakeven {
namespace {

struct CrossoverRequest {
  std::string file;
  RowChoice rows;
  SweepFlags sweep;
};

int find_crossover(CrossoverRequest request) {
  if (!request.sweep.sizes.empty()) request.rows.range.emplace(request.sweep.sizes);
  const std::string name = work_name(request.file);
  ResultsLog log;
  log.describe({{"breakeven_version", BREAKEVEN_VERSION}});
  import_benchmark_rows(request.file, request.rows, name, log);
  const RunFolder files(request.sweep.folder_for(name, "crossover"));
  return save_and_answer(log, files, false, request.sweep);
}

}  // namespace

void add_crossover(Command parent) {
  const auto request = std::make_shared<CrossoverRequest>();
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
  command.action([request] { return find_crossover(*request); });
}

}  // namespace breakeven
