#include "bench/timing/program.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <span>

#include "bench/suite/context.h"
#include "bench/suite/footprint.h"
#include "bench/timing/choice.h"
#include "bench/timing/crash_notice.h"
#include "bench/timing/reporter.h"
#include "bench/timing/serve.h"

namespace breakeven {
namespace {

void print_what_cannot_run(const Setup& setup, const ChosenCases& chosen) {
  print_skip_reasons(setup.context);
  chosen.refusals.print();
}

// Returns how many failed.
std::ptrdiff_t time_cases(const Flags& flags, const Setup& setup, const ChosenCases& chosen) {
  const Cases& cases = chosen.runnable;
  std::vector<CaseTimer> timers;
  for (const Case& id : cases) {
    timers.emplace_back(*find_entry(setup.paths, id.operation, id.path), id, setup.device,
                        CaseTimer::Tails::each_repetition);
  }
  JoinedReporter reporter(flags, timers);
  print_what_cannot_run(setup, chosen);
  ContextKeys context = setup.context;
  for (const Case& id : cases) describe_case(context, id);
  for (const auto& [key, value] : context) benchmark::AddCustomContext(key, value);

  // Cases that are not interleaved need not be set up together.
  std::vector<std::size_t> group_sizes(flags.interleave ? 0 : cases.size(), 1);
  if (flags.interleave) {
    for (const Cases& group : memory_groups(cases)) group_sizes.push_back(group.size());
  }
  ProblemHolder problem;
  std::span<CaseTimer> waiting = timers;
  for (const std::size_t size : group_sizes) {
    const std::span<CaseTimer> group = waiting.first(size);
    waiting = waiting.subspan(size);
    for (CaseTimer& timer : group) {
      problem.hold_for(timer.id());
      timer.prepare(flags.warm_up_seconds);
      timer.register_case(flags.iterations.value_or(timer.calls_in(flags.min_seconds)),
                          flags.repetitions);
    }
    benchmark::RunSpecifiedBenchmarks(&reporter, ".");
    benchmark::ClearRegisteredBenchmarks();
    for (CaseTimer& timer : group) timer.release();
  }
  reporter.finish();
  return std::count_if(timers.begin(), timers.end(),
                       [](const CaseTimer& timer) { return !timer.error().empty(); });
}

int obey(const Flags& flags, const Catalog& entries) {
  if (flags.supervisor) {
    serve_supervisor(flags, entries);
    return 0;
  }
  announce_crashes();
  const Setup setup = open_setup(flags, entries);
  const ChosenCases chosen = chosen_cases(flags, setup);
  if (flags.list) {
    print_what_cannot_run(setup, chosen);
    for (const Case& id : chosen.runnable) fmt::print("{}\n", case_name(id));
    return 0;
  }
  const auto failed = time_cases(flags, setup, chosen);
  if (failed > 0)
    fmt::print(stderr, "bench: {} of {} cases failed\n", failed, chosen.runnable.size());
  return failed > 0 ? 1 : 0;
}

}  // namespace

int bench_main(int argc, char** argv, const Catalog& entries) {
  Flags flags;
  const auto declare = [&](Command command) {
    declare_flags(command, flags);
    command.action([&, command] {
      finish_flags(command, flags, argv[0]);
      return obey(flags, entries);
    });
  };
  return run_command_line(
      "breakeven-bench",
      "Times matrix-vector kernels on every CPU and offload path, copies and waits included.\n"
      "With no flag: LPCNet's shapes, one frame of it, and the launch, transfer and sharing "
      "cases.\n"
      "Google Benchmark's other flags work too.",
      {"breakeven-bench --benchmark_filter=rows:1152",
       "breakeven-bench --shape=1024x1024 --batch=1,16 --benchmark_repetitions=5",
       "breakeven-bench --streams=1,64 --benchmark_filter=lpcnet_frame",
       "breakeven-bench --workload=layers.csv --streams=1,64",
       "breakeven-bench --sweep --benchmark_out=results.json"},
      argc, argv, declare);
}

}  // namespace breakeven
