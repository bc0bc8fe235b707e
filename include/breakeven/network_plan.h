// Running a whole network on the path that a profile advises.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "breakeven/network.h"
#include "breakeven/plan.h"

namespace breakeven {

/// Layers in order, bound to the path that is fastest for them at one count of streams: on the CPU,
/// or on the device as a chain, in one launch or call by call. One thread at a time may use a plan.
class NetworkPlan {
 public:
  /// The layers' arrays must be filled, must not change, and must outlive the plan; the profile
  /// need not. Throws InputError for layers or options that make no sense. A device that is
  /// missing, fails or gives a wrong answer is a warning.
  NetworkPlan(const Profile& profile, std::vector<NetworkLayer> layers, int streams = 1,
              const PlanOptions& options = {});

  /// As `NetworkExecutor::run`. Where the device fails, this call and all later ones run on the
  /// CPU.
  void run(float* out, const float* x);

  /// The name of the path on which the next call will run.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  void leave_device(const std::exception& error);
  void use_cpu();

  std::vector<NetworkLayer> layers_;
  int streams_;
  int cores_;
  std::function<void(const std::string&)> warn_;
  std::string cpu_path_;
  std::string path_;
  std::unique_ptr<NetworkExecutor> executor_;
};

}  // namespace breakeven
