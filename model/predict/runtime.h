// A model's time in an inference runtime, as a sum over its operators.
#pragma once

#include "breakeven/workload.h"
#include "model/predict/rates.h"

namespace breakeven {

/// A model has these paths. On the GPU, the whole pass is one submission, as in a CUDA graph, or
/// the host hands over operator by operator, as a framework does.
inline const std::string runtime_path = "cpu_runtime";
inline const std::string runtime_threads_path = "cpu_runtime_threads";
inline const std::string submission_path = "gpu_submission";
inline const std::string operators_path = "gpu_operators";
/// It replaces the first two, where the user has timed the CPU.
inline const std::string users_cpu_path = "cpu_measured";

class RuntimeModel {
 public:
  /// `usage.cpu_us` is the time of `asked_streams`. Throws InputError where that or
  /// `usage.operator_us` makes no sense, or a weight format was not measured.
  RuntimeModel(const Profile& profile, const Workload& workload, const Usage& usage,
               int asked_streams);

  [[nodiscard]] std::vector<std::string> paths() const;
  /// One period, on one of `paths`.
  [[nodiscard]] PathTime time(const std::string& path, int streams) const;
  /// All of a step's calls in one period, without the pass's own costs.
  [[nodiscard]] double step_us(const Step& step, const std::string& path, int streams) const;
  /// The copies and the wait of one period.
  [[nodiscard]] double trip_us(int streams) const;
  /// Those that the host hands over in one period.
  [[nodiscard]] double operators() const { return operators_; }
  [[nodiscard]] bool has_operator_rates() const {
    return host_.is_measured && (!device_ || device_->is_measured);
  }

 private:
  [[nodiscard]] double host_us(const Step& step, int streams, bool threads) const;
  [[nodiscard]] double device_us(const Step& step, int streams) const;

  Workload workload_;
  Usage usage_;
  int asked_streams_;
  HostRates host_;
  std::optional<DeviceRates> device_;
  double passes_ = 0;
  double operators_ = 0;
  /// The time that a framework's host code takes for all of them.
  double dispatch_us_ = 0;
};

/// It is an `offload` only where the GPU wins in both of its ways, and `cpu` only where it loses in
/// both. `is_runtime_known` leaves only the way of operator by operator. Empty without a GPU's
/// time.
std::optional<Lead> runtime_lead(const std::vector<PathTime>& times, bool is_runtime_known);

}  // namespace breakeven
