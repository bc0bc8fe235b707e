#include "breakeven/plan.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "breakeven/advice.h"
#include "breakeven/kernels.h"
#include "kernels/catalog.h"
#include "kernels/cpu/one_core.h"
#include "kernels/int8_scaling.h"
#include "kernels/problem.h"
#include "plan/surroundings.h"
#include "support/host.h"

namespace breakeven {
namespace {

using Paths = std::vector<std::string>;

// The fastest of `paths`; empty where the profile has no data for the shape.
std::string advised_path(const Profile& profile, const Shape& shape, const PlanOptions& options,
                         Paths paths) {
  const bool changing = options.weights == Weights::each_call;
  std::erase_if(paths, [&](const std::string& path) {
    const PathTraits traits = traits_of(path);
    // Upstream's int8 loop has other bits than the rest for an input above 1.
    if (traits.upstream && shape.format().is_quantised) return true;
    // Each thread may keep a copy of its share of the weights.
    return (traits.persistent && !options.persistent) ||
           (traits.threaded && (changing || allowed_cores() == 1));
  });
  const Usage usage{.reuse = changing ? 1 : HUGE_VAL,
                    .cores = options.cores,
                    .paths = std::move(paths),
                    .working_set = options.working_set};
  return std::string(Chooser(profile, usage).choose(shape).path);
}

// What could run the shape if there were a device that lacked nothing.
Paths with_every_offload(Paths paths, const Shape& shape) {
  const Operation operation = matvec_case("", shape).operation;
  for (const CatalogEntry& entry : catalog()) {
    if (entry.operation == operation && is_offload(entry.path) && entry.runs(shape.format()))
      paths.push_back(entry.path);
  }
#if !BREAKEVEN_OPENCL
  // This catalog has none, and the caller should hear of the loss.
  paths.push_back(plain_offload_path());
#endif
  return paths;
}

// Throws WrongAnswer. It also keeps a driver's lazy compiling out of the caller's first call.
void prove(Executor& executor, const Matrix& matrix) {
  Random random(1);
  const Floats x = random_floats(matrix.shape.input_floats(), random);
  Floats out(matrix.shape.output_floats());
  const Reference reference(matrix, x.data(), out.data(), Int8Form::scaled);
  executor.run(out.data(), x.data());
  reference.check(out.data());
}

}  // namespace

Plan::Plan(const Profile& profile, const Matrix& matrix, const PlanOptions& options)
    : matrix_(matrix), cores_(options.cores), weights_(options.weights) {
  check_matrix(matrix);
  warn_ = warner_for(profile, options);
  const Shape& shape = matrix.shape;
  const Paths on_host = runnable_paths(shape, nullptr);
  cpu_path_ = advised_path(profile, shape, options, on_host);
  if (cpu_path_.empty()) {
    cpu_path_ = one_core_path();
    warn_(fmt::format("the profile has no times for {}; running on {}{}", shape.text(), cpu_path_,
                      how_to_measure(profile, {&shape.format()})));
  } else {
    path_ = advised_path(profile, shape, options, with_every_offload(on_host, shape));
    if (is_offload(path_)) offload(profile, options);
  }
  if (!executor_) use_cpu();
}

// Leaves `executor_` null where the CPU is to run the calls after all.
void Plan::offload(const Profile& profile, const PlanOptions& options) {
  try {
    device_ = device_for(profile, options, warn_);
    const Shape& shape = matrix_.shape;
    const std::string advised = std::exchange(
        path_, advised_path(profile, shape, options, runnable_paths(shape, device_.get())));
    if (path_ != advised) {
      warn_(fmt::format("{} cannot run {} on {}; running on {}", advised, shape.text(),
                        device_->info().name, path_));
    }
    if (!is_offload(path_)) return;
    executor_ = make_executor(path_, matrix_, device_, options.weights);
    prove(*executor_, matrix_);
  } catch (const std::runtime_error& error) {  // DeviceError, WrongAnswer, or the path refuses
    leave_device(error);
  }
}

void Plan::leave_device(const std::exception& error) {
  const std::string failed = path_;
  use_cpu();
  warn_(fmt::format("running on {} instead of {}: {}", path_, failed, error.what()));
}

// One core reads the caller's weights in every call, so only int8's scaling must be told that they
// change.
void Plan::use_cpu() {
  if (weights_ == Weights::each_call && matrix_.shape.format().is_quantised) {
    cpu_path_ = one_core_path();
    executor_ =
        with_scaling(make_simd_executor(matrix_, best_dot_set(), weights_), matrix_, weights_);
  } else {
    executor_ = make_executor(cpu_path_, matrix_, nullptr, Weights::once, Io::staged, cores_);
  }
  path_ = cpu_path_;
  device_.reset();
}

}  // namespace breakeven
