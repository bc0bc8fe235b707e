// Running a program's calls on the path that a profile advises.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "breakeven/case.h"
#include "breakeven/device.h"
#include "breakeven/error.h"
#include "breakeven/executor.h"
#include "breakeven/profile.h"

namespace breakeven {

struct PlanOptions {
  /// `once` promises that the weights never change. With `each_call` their values may change
  /// between calls, and the choice of path pays for handing them over every time. It keeps the CPU
  /// to one core.
  Weights weights = Weights::once;
  /// The most threads. 1 keeps the plan on the calling thread; 0 allows all cores.
  int cores = 0;
  /// Allows the persistent kernel, which occupies the device between calls.
  bool persistent = false;
  /// Null is the device that the profile names.
  std::shared_ptr<Device> device;
  /// Gets each warning as a sentence. By default each distinct one goes to standard error once.
  std::function<void(const std::string&)> warn;
  /// As `Usage::working_set`.
  std::int64_t working_set = 0;
};

/// One matrix, bound to the path that is fastest for it. One thread at a time may use a plan.
class Plan {
 public:
  /// The matrix's arrays must be filled, and outlive the plan; the profile need not. OpenCL is
  /// started only where an offload is advised. Throws InputError for a matrix or options that make
  /// no sense. A device that is missing, fails or gives a wrong answer is a warning.
  Plan(const Profile& profile, const Matrix& matrix, const PlanOptions& options = {});

  /// As `Executor::run`. Where the device fails, this call and all later ones run on the CPU.
  void run(float* out, const float* x) {
    try {
      executor_->run(out, x);
    } catch (const DeviceError& error) {
      leave_device(error);  // An executor that throws has not touched `out`.
      executor_->run(out, x);
    }
  }

  /// The name of the path on which the next call will run.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  void offload(const Profile& profile, const PlanOptions& options);
  void leave_device(const std::exception& error);
  void use_cpu();

  Matrix matrix_;
  std::function<void(const std::string&)> warn_;
  std::string cpu_path_;
  std::string path_;
  std::shared_ptr<Device> device_;
  std::unique_ptr<Executor> executor_;
  int cores_;
  Weights weights_;
};

}  // namespace breakeven
