#include "breakeven/network_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/network/check.h"
#include "model/predict/workload.h"
#include "plan/surroundings.h"
#include "support/host.h"
#include "support/require.h"

namespace breakeven {
namespace {

// Empty where the CPU has no time.
std::string fastest_path(const Profile& profile, const std::vector<PathTime>& times) {
  return side_leader(times, false) ? advice_of(times, has_gpu(profile)).best.path : "";
}

std::vector<PathTime> among(std::vector<PathTime> times, const std::vector<std::string>& paths) {
  std::erase_if(times,
                [&](const PathTime& time) { return std::ranges::count(paths, time.path) == 0; });
  return times;
}

}  // namespace

NetworkPlan::NetworkPlan(const Profile& profile, std::vector<NetworkLayer> layers, int streams,
                         const PlanOptions& options)
    : layers_(std::move(layers)),
      streams_(streams),
      cores_(options.cores >= 0 && allowed_cores() == 1 ? 1 : options.cores) {
  require(options.weights == Weights::once,
          "a network keeps its weights; for weights that change, use a Plan for each layer");
  const std::vector<std::string> on_host = runnable_network_paths(layers_, streams, nullptr);
  const Stack stack = stack_of(layers_);
  const Usage usage{.cores = cores_, .working_set = options.working_set};
  std::vector<PathTime> times = WorkloadModel(profile, stack.workload(), usage).times(streams);
  // The library links no peer.
  std::erase_if(times, [&](const PathTime& time) { return profile.data().traits(time.path).peer; });
  warn_ = warner_for(profile, options);
  cpu_path_ = fastest_path(profile, among(times, on_host));
  path_ = fastest_path(profile, times);
  if (cpu_path_.empty()) {
    cpu_path_ = one_core_path();
    warn_(fmt::format("the profile has no times for this network; running on {}{}", cpu_path_,
                      how_to_measure(profile, stack.workload().formats())));
  } else if (is_offload(path_)) {
    try {
      const std::shared_ptr<Device> device = device_for(profile, options, warn_);
      const std::string advised = std::exchange(
          path_, fastest_path(profile, among(times, runnable_network_paths(layers_, streams,
                                                                           device.get()))));
      if (path_ != advised) {
        warn_(fmt::format("{} cannot run this network on {}; running on {}", advised,
                          device->info().name, path_));
      }
      if (is_offload(path_)) {
        executor_ = make_network_executor(path_, layers_, streams, device, cores_);
        check_network(*executor_, stack, streams, Signs::unknown);
      }
    } catch (const std::runtime_error& error) {  // DeviceError, WrongAnswer, or the path refuses
      leave_device(error);
    }
  }
  if (!executor_) use_cpu();
}

void NetworkPlan::run(float* out, const float* x) {
  try {
    executor_->run(out, x);
  } catch (const DeviceError& error) {
    leave_device(error);
    executor_->run(out, x);
  }
}

void NetworkPlan::leave_device(const std::exception& error) {
  const std::string failed = path_;
  use_cpu();
  warn_(fmt::format("running on {} instead of {}: {}", path_, failed, error.what()));
}

void NetworkPlan::use_cpu() {
  executor_ = make_network_executor(cpu_path_, layers_, streams_, nullptr, cores_);
  path_ = cpu_path_;
}

}  // namespace breakeven
