// The options and the loading that fit, validate, advise and export share.
#pragma once

#include "breakeven/advice.h"
#include "cli/command.h"
#include "workloads/onnx/model_layers.h"

namespace breakeven {

/// Reads results files, and prints what the reader had to skip to standard error.
Results load_results(const std::vector<std::string>& files);

void print_warnings(const std::vector<std::string>& warnings);

/// Throws InputError, naming the option, for a count below 1 or above 2^30.
int checked_count(const char* option, std::int64_t value);

void declare_period(Command& command, double& period_us);
void declare_dim(Command& command, ModelSizes& sizes);

/// --reuse, --cores, --working-set, --in-place, --no-resident and --dtype.
struct UsageOptions {
  std::optional<double> reuse;
  std::optional<std::int64_t> cores;
  std::int64_t working_set = 0;
  bool in_place = false;
  bool no_resident = false;
  /// 0 for the workload's own.
  double period_us = 0;
  ModelSizes sizes;
  /// Null where it was not given.
  const WeightFormat* dtype = nullptr;

  void declare(Command& command);
  /// All but --no-resident, which takes a profile's paths.
  [[nodiscard]] Usage usage() const;
  [[nodiscard]] Usage usage(const Profile& profile) const;
  [[nodiscard]] const WeightFormat& format() const {
    return dtype != nullptr ? *dtype : float32_format();
  }
  /// With --period and --dtype, where those were given.
  [[nodiscard]] Workload changed(Workload workload) const;
  /// A run's results.json stands for the workload that the run was made for.
  [[nodiscard]] WorkloadSweep sweep(const std::string& name_or_file, bool may_sweep) const;
};

/// Those and --profile.
struct ProfileOptions : UsageOptions {
  std::string file;

  void declare(Command& command);
  /// `file`, or the profile in it where that is a run's folder. Without one, that of this machine's
  /// run in results/. Throws InputError where there is none, or several.
  [[nodiscard]] std::filesystem::path path() const;
};

}  // namespace breakeven
