// Google Benchmark's reporters, joined over several calls of the library and mended where it errs.
#pragma once

#include <benchmark/benchmark.h>

#include <fstream>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/timing/flags.h"
#include "bench/timing/timer.h"

namespace breakeven {

/// The library's CPU time of a paced case includes the pauses; this puts `host_cpu_us` there.
void mend_paced_cpu_time(benchmark::BenchmarkReporter::Run& row);

/// One destination, in one of the library's formats.
class Outlet;

class JoinedReporter : public benchmark::BenchmarkReporter {
 public:
  /// `timers` are all that will be reported. Throws InputError where the file cannot be written.
  JoinedReporter(const Flags& flags, const std::vector<CaseTimer>& timers);
  ~JoinedReporter() override;

  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& reported) override;
  /// Ends the output after the last group. Throws where some of it could not be written.
  void finish();

 private:
  const std::vector<CaseTimer>* timers_;
  std::map<Case, std::size_t> index_;
  std::size_t name_width_ = 0;
  std::ofstream file_;
  std::vector<std::unique_ptr<Outlet>> outlets_;
  bool started_ = false;
  /// The repetitions that the next aggregates are of.
  std::vector<Run> repetitions_;
};

}  // namespace breakeven
