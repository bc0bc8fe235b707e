// bench as the child of `breakeven`, which asks for one step at a time.
#include <benchmark/benchmark.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "bench/timing/program.h"
#include "bench/timing/timer.h"
#include "breakeven/error.h"
#include "cases/workload.h"
#include "kernels/user/paths.h"
#include "support/host.h"
#include "support/process/child.h"

namespace breakeven {
namespace {

using nlohmann::json;

class LastRow : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& rows) override { row = rows.front(); }

  Run row;
};

// What the library says of the machine, less what would name it or its user.
json shareable_context() {
  std::ostringstream text;
  benchmark::JSONReporter reporter;
  reporter.SetOutputStream(&text);
  benchmark::BenchmarkReporter::Context::executable_name = "breakeven-bench";
  reporter.ReportContext({});
  reporter.Finalize();
  const json whole = json::parse(printable(text.str()), nullptr, false);
  json context = whole.is_object() ? whole.at("context") : json::object();
  context.erase("host_name");
  return context;
}

json greeting(const Setup& setup) {
  json paths = json::array();
  for (const CatalogEntry& entry : setup.paths) {
    paths.push_back({entry.operation, entry.path, entry.each_call, entry.in_place, entry.formats});
  }
  return {{"library", shareable_context().dump()}, {"context", setup.context}, {"paths", paths}};
}

json prepare(const Setup& setup, const Case& id, ProblemHolder& problem,
             std::map<Case, CaseTimer>& timers) {
  const CatalogEntry* entry = find_entry(setup.paths, id.operation, id.path);
  if (entry == nullptr) return {{"refused", "it cannot run here"}};
  const SkipReason skip_reason = case_skip_reason(*entry, id, setup.device_info());
  if (!skip_reason.empty()) return {{"refused", skip_reason}};

  const double start = now_seconds();
  problem.hold_for(id);
  const double problem_seconds = now_seconds() - start;
  CaseTimer& timer =
      timers.try_emplace(id, *entry, id, setup.device, CaseTimer::Tails::pooled).first->second;
  timer.prepare(0);
  if (!timer.error().empty()) return {{"error", timer.error()}};
  return {{"call_seconds", timer.call_seconds()}, {"problem_seconds", problem_seconds}};
}

json repeat(CaseTimer& timer, double seconds, std::int64_t least_calls) {
  timer.register_case(std::max(least_calls, timer.calls_in(seconds)), 1);
  LastRow last;
  benchmark::RunSpecifiedBenchmarks(&last, ".");
  benchmark::ClearRegisteredBenchmarks();
  if (!timer.error().empty()) return {{"error", timer.error()}};
  timer.mend_cpu_time(last.row);
  json counters = json::object();
  for (const auto& [name, counter] : last.row.counters) counters[name] = counter.value;
  const auto calls = static_cast<double>(last.row.iterations);
  return {{"calls", last.row.iterations},
          {"real_us", last.row.real_accumulated_time / calls * 1e6},
          {"cpu_us", last.row.cpu_accumulated_time / calls * 1e6},
          {"counters", counters}};
}

json answer(const json& request, const Setup& setup, ProblemHolder& problem,
            std::map<Case, CaseTimer>& timers) {
  if (request.at("do") == "release") {
    timers.clear();
    return json::object();
  }
  Case id = parse_case_name(request.value("case", "")).value();
  if (request.contains("layers"))
    id.network = network_id(id.network.name, parse_steps(request.value("layers", "")));
  if (request.at("do") == "prepare") return prepare(setup, id, problem, timers);
  return repeat(timers.at(id), request.at("seconds"), request.at("least_calls"));
}

}  // namespace

void serve_supervisor(const Flags& flags, const Catalog& entries) {
  Channel channel(*flags.supervisor);
  const auto send = [&](const json& message) {
    channel.send(message.dump(-1, ' ', false, json::error_handler_t::replace));
  };
  Setup setup;
  try {
    setup = open_setup(flags,
                       flags.user_kernel.empty() ? entries : user::user_paths(flags.user_kernel));
  } catch (const InputError& error) {
    return send({{"refused", error.what()}});
  } catch (const std::exception& error) {
    return send({{"error", error.what()}});
  }
  send(greeting(setup));
  ProblemHolder problem;
  std::map<Case, CaseTimer> timers;
  // A process that sleeps between two cases may wake on another core, of another speed. But with
  // few cores, its spinning would hold up the parent that it waits for.
  const double spin_seconds = allowed_cores() > 2 ? 0.5e-3 : 0;
  while (!channel.closed()) {
    const auto request = channel.poll();
    if (!request) continue;
    send(answer(json::parse(*request), setup, problem, timers));
    channel.spin_until_readable(spin_seconds);
  }
}

}  // namespace breakeven
