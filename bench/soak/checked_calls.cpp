// The cases that a soak runs, and calls whose results are checked.
#include <fmt/ranges.h>

#include <utility>

#include "bench/soak/soak.h"
#include "cases/lpcnet.h"
#include "kernels/matvec_trial.h"
#include "kernels/network/check.h"
#include "kernels/network/network_trial.h"
#include "kernels/peers/peers.h"
#include "kernels/stopwatch.h"
#include "support/lists.h"
#include "support/require.h"

namespace breakeven {
namespace {

// Three inputs take turns, so that a result left over from either of the last two calls is wrong.
struct SoakProblem {
  struct Input {
    Floats x;
    Reference reference;
  };

  explicit SoakProblem(const Shape& shape) : problem(shape) {
    Random random(2);
    while (inputs.size() < 3) {
      const Floats x = random_floats(shape.input_floats(), random);
      inputs.push_back({x, Reference(problem.matrix(), x.data(), problem.starting_out.data())});
    }
  }

  Problem problem;
  std::vector<Input> inputs;
};

std::vector<Case> cases_to_soak(const CatalogEntry& entry) {
  if (entry.operation == Operation::lpcnet_frame)
    return {Case{.operation = entry.operation, .path = entry.path, .streams = 1}};
  if (entry.traits().cooperative) {
    // Layers that all work-groups share, around some that one of them takes alone.
    const Workload layers = parse_steps("512x256>1024 600x512/int8 24x16@3=recurrent 256x600<1024");
    return {network_case(entry.path, network_id("soak", layers), 1)};
  }
  // Few rows, many rows, a batch that fills no vector evenly, and the sparse layer.
  std::vector shapes{Shape::dense(48, 512), Shape::dense(1152, 128),
                     Shape::dense(130, 67).with_batch(5), lpcnet_sparse_shape()};
  for (const WeightFormat& format : weight_formats().subspan(1)) {
    shapes.push_back(Shape::dense(132, 67).with_format(format));
    if (format.has_sparse) shapes.push_back(lpcnet_sparse_shape().with_format(format));
  }
  std::vector<Case> cases;
  for (const Shape& shape : shapes) append(cases, matvec_cases(entry, shape));
  return cases;
}

// Every call must give the bits of a pass with a stop after each layer, which is checked once.
std::function<double()> checked_pass(const NetworkFactory& make, const Case& id,
                                     const DevicePtr& device) {
  const auto network = shared_network(*id.network.workload);
  const Stack& stack = network->stack();
  const std::shared_ptr<NetworkExecutor> executor = make(stack, id, device);
  check_network(*executor, stack, 1, Signs::mixed);
  Random random(2);
  std::array<std::pair<Floats, Floats>, 3> passes;
  for (auto& pass : passes) {
    pass.first = random_floats(stack.input_floats(), random);
    executor->observe(pass.first.data(), [&](std::size_t call, const float* out) {
      pass.second.assign(out, out + stack.shape(call).output_floats());
    });
  }
  return [network, executor, passes, calls = std::size_t{0}]() mutable {
    const auto& [x, expected] = passes.at(calls++ % passes.size());
    Floats out(expected.size());
    const Stopwatch watch;
    executor->run(out.data(), x.data());
    const double time_us = watch.elapsed_us();
    if (out != expected) throw WrongAnswer("wrong answer: it differs from a pass with stops");
    return time_us;
  };
}

}  // namespace

std::vector<Case> soak_cases(const SoakOptions& options, const DeviceInfo* device) {
  std::vector<Case> cases;
  // For each path that has any case, why its first cannot run.
  std::map<std::string, SkipReason> known;
  for (const CatalogEntry& entry : catalog_with_peers()) {
    const bool is_named = std::ranges::count(options.paths, entry.path) > 0;
    const bool needs_flag = entry.traits().persistent && !options.persistent;
    require(!is_named || !needs_flag, "--path: {} runs only with --persistent", entry.path);
    const bool is_wanted = options.paths.empty() ? !entry.traits().peer && !needs_flag : is_named;
    const SkipReason of_path = is_wanted ? path_skip_reason(entry, device) : "it is not asked for";
    for (const Case& id : cases_to_soak(entry)) {
      const SkipReason reason = of_path.empty() ? case_skip_reason(entry, id, device) : of_path;
      known.emplace(entry.path, reason);
      if (reason.empty()) cases.push_back(id);
    }
  }
  for (const std::string& path : options.paths) {
    if (std::ranges::count(cases, path, &Case::path) > 0) continue;
    if (known.contains(path))
      throw InputError(fmt::format("--path: {} cannot run here: {}", path, known.at(path)));
    std::set<std::string> names;
    for (const auto& each : known) names.insert(each.first);
    throw InputError(
        fmt::format("--path: there is no path '{}'; there are {}", path, fmt::join(names, ", ")));
  }
  // A path's cases run together, so that what one leaves for the next to free stays its own.
  std::ranges::stable_sort(cases, {}, &Case::path);
  return cases;
}

std::function<double()> checked_call(const Case& id, const DevicePtr& device) {
  const CatalogEntry& entry = *find_entry(catalog_with_peers(), id.operation, id.path);
  if (const auto* make = std::get_if<NetworkFactory>(&entry.make))
    return checked_pass(*make, id, device);
  const auto* make = std::get_if<MatvecFactory>(&entry.make);
  if (make == nullptr) {
    // Replaying a frame in float64 takes far longer than the frame, so only the first is checked.
    const std::shared_ptr<Trial> trial = prepare_trial(entry, id, device);
    return [trial, checked = false]() mutable {
      const Stopwatch watch;
      trial->run();
      const double time_us = watch.elapsed_us();
      if (!std::exchange(checked, true)) trial->check();
      return time_us;
    };
  }
  static std::map<Shape, SoakProblem> problems;
  const SoakProblem& data = problems.try_emplace(*id.shape, *id.shape).first->second;
  const std::shared_ptr<Executor> executor = (*make)(data.problem.matrix(), id, device);
  // Every call is compared with the reference, since a driver's race may spoil one in a million.
  return [&data, executor, out = Floats(), calls = std::size_t{0}]() mutable {
    const SoakProblem::Input& input = data.inputs[calls++ % data.inputs.size()];
    out = data.problem.starting_out;
    const Stopwatch watch;
    run_once(*executor, data.problem.shape, out.data(), input.x.data());
    const double time_us = watch.elapsed_us();
    input.reference.check(out.data(), executor->input_error());
    return time_us;
  };
}

}  // namespace breakeven
