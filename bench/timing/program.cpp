#include "bench/timing/program.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <span>

#include "bench/suite/context.h"
#include "bench/suite/footprint.h"
#include "bench/timing/choice.h"
#include "bench/timing/crash_notice.h"
#include "bench/timing/reporter.h"
#include "bench/timing/serve.h"
#include "breakeven/error.h"
#include "cases/files.h"

namespace breakeven {
namespace {

void print_what_cannot_run(const Setup& setup, const ChosenCases& chosen) {
  print_obstacles(setup.context);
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
  for (const auto& [key, value] : setup.context) benchmark::AddCustomContext(key, value);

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
  if (flags.help) {
    print_help();
  } else if (flags.version) {
    fmt::print("breakeven-bench {}\n", BREAKEVEN_VERSION);
  } else if (flags.supervisor) {
    serve_supervisor(flags, entries);
  } else {
    announce_crashes();
    const Setup setup = open_setup(flags, entries);
    const ChosenCases chosen = chosen_cases(flags, setup);
    const Cases& cases = chosen.runnable;
    if (flags.list) {
      print_what_cannot_run(setup, chosen);
      for (const Case& id : cases) fmt::print("{}\n", case_name(id));
    } else if (const auto failed = time_cases(flags, setup, chosen); failed > 0) {
      fmt::print(stderr, "bench: {} of {} cases failed\n", failed, cases.size());
      return 1;
    }
  }
  if (std::fflush(stdout) == 0) return 0;
  throw std::runtime_error(fmt::format("cannot write the output: {}", std::strerror(errno)));
}

}  // namespace

int bench_main(int argc, char** argv, const Catalog& entries) {
  try {
    return obey(read_flags(argc, argv), entries);
  } catch (const InputError& error) {
    std::fprintf(stderr, "bench: %s\n", printable(error.what()).c_str());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
}

}  // namespace breakeven
