// Measures what following a plan costs: each shape through a Plan and on every fixed path that the
// plan could have taken, in interleaved rounds.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "breakeven/kernels.h"
#include "breakeven/plan.h"
#include "breakeven/workload.h"
#include "cases/paths.h"
#include "kernels/caller.h"
#include "kernels/problem.h"
#include "kernels/stopwatch.h"
#include "plan/surroundings.h"
#include "support/files.h"
#include "support/process/command.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

constexpr double sample_us = 300;
constexpr double shape_us = 200e3;
constexpr int screening_rounds = 3;
/// A fixed path this much slower than the best in the screening rounds is timed no further.
constexpr double hopeless_factor = 2;

struct Contestant {
  std::string path;
  std::function<void(int calls)> call;
  int calls_a_sample = 1;
  std::vector<double> times_us;

  void sample() {
    // The one before has had the caches and the device; a very long call warms itself.
    if (times_us.empty() || times_us.back() < 10 * sample_us) call(calls_a_sample / 4 + 1);
    const Stopwatch watch;
    call(calls_a_sample);
    times_us.push_back(watch.elapsed_us() / calls_a_sample);
    calls_a_sample = static_cast<int>(std::clamp(sample_us / times_us.back(), 1.0, 1e5));
  }
  [[nodiscard]] double time_us() const { return median(times_us); }
};

// Checks the runner's answer. The contestants of a shape all use the same arrays, which the caller
// touches between calls, as in the profile's times.
template <typename Runner>
Contestant contestant(std::string path, const std::shared_ptr<Runner>& runner, Problem& problem,
                      const Reference& reference, Floats& out) {
  std::copy(problem.starting_out.begin(), problem.starting_out.end(), out.begin());
  runner->run(out.data(), problem.x.data());
  reference.check(out.data());
  return {std::move(path), [runner, &out, &x = problem.x](int calls) {
            for (int i = 0; i < calls; ++i) {
              claim_lines(x);
              runner->run(out.data(), x.data());
              claim_lines(out);
            }
          }};
}

const Contestant& fastest(const std::vector<Contestant>& field) {
  return *std::ranges::min_element(field, {}, &Contestant::time_us);
}

void race(Contestant& plan, std::vector<Contestant>& fixed) {
  std::vector<Contestant*> order{&plan};
  for (Contestant& each : fixed) order.push_back(&each);
  std::mt19937 random(1);
  const auto round = [&] {
    std::shuffle(order.begin(), order.end(), random);
    for (Contestant* each : order) each->sample();
  };
  for (int i = 0; i < screening_rounds; ++i) round();
  const double limit_us = hopeless_factor * fastest(fixed).time_us();
  std::erase_if(
      order, [&](const Contestant* each) { return each != &plan && each->time_us() > limit_us; });
  for (const Stopwatch watch; watch.elapsed_us() < shape_us;) round();
}

std::set<Shape> shapes_to_time() {
  std::set<Shape> shapes{Shape::dense(1024, 1024), Shape::dense(2048, 2048)};
  for (const Step& layer : lpcnet_workload().steps) {
    for (const int batch : {1, 16, 256}) shapes.insert(layer.shape.with_batch(batch));
  }
  return shapes;
}

int print_plan_cost(const Profile& profile) {
  const bool has_gpu = profile.device_type() == "gpu" || profile.device_type() == "unknown";
  PlanOptions options;
  if (has_gpu) options.device = device_for(profile, options, warner_for(profile, options));
  fmt::print("Fixed paths: the CPU's{}. Times are medians, in us a call.\n\n",
             has_gpu ? " and those of " + printable(options.device->info().name) : "");
  fmt::print("{:<32} {:<14} {:>9}  {:<14} {:>9} {:>7}\n", "shape", "plan", "time", "best fixed",
             "time", "ratio");

  const std::set<Shape> shapes = shapes_to_time();
  std::map<std::string, std::vector<double>> log_ratios;  // to each shape's best, by contestant
  for (const Shape& shape : shapes) {
    Problem problem(shape);
    const Reference reference = problem.reference();
    Floats out(shape.output_floats());
    const auto planned = std::make_shared<Plan>(profile, problem.matrix(), options);
    Contestant plan = contestant("plan", planned, problem, reference, out);
    std::vector<Contestant> fixed;
    for (const std::string& path : runnable_paths(shape, options.device.get())) {
      if (traits_of(path).persistent) continue;  // A plan takes it only when allowed to.
      const std::shared_ptr executor = make_executor(path, problem.matrix(), options.device);
      fixed.push_back(contestant(path, executor, problem, reference, out));
    }
    race(plan, fixed);

    const Contestant& best = fastest(fixed);
    fmt::print("{:<32} {:<14} {:>9.3f}  {:<14} {:>9.3f} {:>7.3f}\n", shape.text(), planned->path(),
               plan.time_us(), best.path, best.time_us(), plan.time_us() / best.time_us());
    log_ratios[plan.path].push_back(std::log(plan.time_us() / best.time_us()));
    for (const Contestant& each : fixed)
      log_ratios[each.path].push_back(std::log(each.time_us() / best.time_us()));
  }

  fmt::print("\nTime over each shape's best fixed path, for one choice on all {} shapes:\n",
             shapes.size());
  for (const auto& [path, logs] : log_ratios) {
    if (logs.size() < shapes.size()) continue;
    const double mean = std::accumulate(logs.begin(), logs.end(), 0.0) / std::ssize(logs);
    fmt::print("  {:<14} geometric mean {:>7.3f}, worst {:>8.3f}\n", path, std::exp(mean),
               std::exp(std::ranges::max(logs)));
  }
  return 0;
}

}  // namespace
}  // namespace breakeven

int main(int argc, char** argv) {
  using namespace breakeven;
  std::string file;
  const auto declare = [&](Command command) {
    command.option("profile", file, "A profile.json of this machine", Command::Need::required);
    command.action([&] { return print_plan_cost(Profile::load(file)); });
  };
  return run_command_line("plan_cost", "Time a plan against every fixed path",
                          {"plan_cost profile.json"}, argc, argv, declare);
}
