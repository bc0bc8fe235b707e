#include "breakeven/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "breakeven/advice.h"
#include "breakeven/kernels.h"
#include "kernels/catalog.h"
#include "kernels/problem.h"
#include "plan/profiled_device.h"
#include "support/files.h"
#include "support/host.h"

namespace breakeven {
namespace {

using Paths = std::vector<std::string>;

// A network has a plan for each layer, and they would all say the same.
void warn_once_on_stderr(const std::string& warning) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::scoped_lock lock(mutex);
  if (said.insert(warning).second) {
    std::fprintf(stderr, "breakeven: warning: %s\n", printable(warning).c_str());
  }
}

// Empty where the profile and this machine agree, or the profile does not say.
std::string mismatch(const char* part, const std::string& profiled, const std::string& present) {
  if (profiled.empty() || profiled == present) return "";
  return fmt::format(
      "the profile is from another machine: its {} is '{}', and this one's is '{}'. Its advice may "
      "be slow here; make a new one with 'breakeven run'",
      part, profiled, present);
}

// The fastest of `paths`; empty where the profile has no data for the shape.
std::string advised_path(const Profile& profile, const Shape& shape, const PlanOptions& options,
                         Paths paths) {
  const bool changing = options.weights == Weights::each_call;
  std::erase_if(paths, [&](const std::string& path) {
    const PathTraits traits = traits_of(path);
    // Each thread may keep a copy of its share of the weights.
    return (traits.persistent && !options.persistent) ||
           (traits.threaded && (changing || allowed_cores() == 1));
  });
  Usage usage;
  usage.cores = options.cores;
  usage.working_set = options.working_set;
  if (changing) usage.reuse = 1;
  usage.paths = std::move(paths);
  return std::string(Chooser(profile, usage).choose(shape).path);
}

// What could run the shape if there were a device that lacked nothing.
Paths with_every_offload(Paths paths, const Shape& shape) {
  const Operation operation = matvec_case("", shape).operation;
  for (const CatalogEntry& entry : catalog()) {
    if (entry.operation == operation && is_offload(entry.path)) paths.push_back(entry.path);
  }
#if !BREAKEVEN_OPENCL
  paths.push_back(
      plain_offload_path());  // This catalog has none, and the caller should hear of the loss.
#endif
  return paths;
}

// Throws WrongAnswer. It also keeps a driver's lazy compiling out of the caller's first call.
void prove(Executor& executor, const Matrix& matrix) {
  Random random(1);
  Floats x(matrix.shape.input_floats());
  std::generate(x.begin(), x.end(), [&] { return random.symmetric(); });
  Floats out(matrix.shape.output_floats());
  const Reference reference(matrix, x.data(), out.data());
  executor.run(out.data(), x.data());
  reference.check(out.data());
}

}  // namespace

Plan::Plan(const Profile& profile, const Matrix& matrix, PlanOptions options)
    : matrix_(matrix), warn_(options.warn ? std::move(options.warn) : warn_once_on_stderr), cores_(options.cores) {
  check_matrix(matrix);
  const std::string other_cpu = mismatch("CPU", profile.machine().cpu, host_cpu_name());
  if (!other_cpu.empty()) warn_(other_cpu);

  const Shape& shape = matrix.shape;
  const Paths on_host = runnable_paths(shape, nullptr);
  cpu_path_ = advised_path(profile, shape, options, on_host);
  if (cpu_path_.empty()) {
    cpu_path_ = one_core_path();
    warn_(fmt::format("the profile has no times for {}; running on {}", shape.text(), cpu_path_));
  } else {
    path_ = advised_path(profile, shape, options, with_every_offload(on_host, shape));
    if (is_offload(path_)) offload(profile, options);
  }
  if (!executor_) use_cpu();
}

// Leaves `executor_` null where the CPU is to run the calls after all.
void Plan::offload(const Profile& profile, const PlanOptions& options) {
  try {
    device_ = options.device ? options.device : open_profiled_device(profile);
    std::string other = mismatch("device", profile.machine().device, device_->info().name);
    if (other.empty()) other = mismatch("driver", profile.machine().driver, device_->info().driver);
    if (!other.empty()) warn_(other);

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

// One core reads the caller's weights in every call, so it serves `each_call` as it is.
void Plan::use_cpu() {
  executor_ = make_executor(cpu_path_, matrix_, nullptr, Weights::once, Io::staged, cores_);
  path_ = cpu_path_;
  device_.reset();
}

}  // namespace breakeven
