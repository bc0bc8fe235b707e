// The fitted laws in units that a person can check against a data sheet.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "breakeven/profile.h"

namespace breakeven {

struct Level {
  /// The size of the weights from which this rate holds: a cache that they outgrow.
  double from_bytes = 0;
  double gb_per_s = 0;
};

/// A rate is empty where the data shows no such cost.
struct LawParameters {
  std::string path;
  bool sparse = false;
  Io io = Io::staged;
  int shapes = 0;
  /// False with too few shapes; the rest is then unset.
  bool fitted = false;
  double fixed_us = 0;
  /// For vectors of 1 MiB.
  std::optional<double> input_gb_per_s;
  std::optional<double> output_gb_per_s;
  std::vector<Level> weight_levels;
  /// Of each further stream in a large batch. Empty too where no batch was measured.
  std::optional<double> batch_gflops;
  /// Handing over the weights; empty where `weights:each_call` was not measured.
  std::optional<double> handover_us;
  std::optional<double> handover_gb_per_s;
  const WeightFormat* format = &float32_format();
};

std::vector<LawParameters> law_parameters(const Profile& profile);

struct TransferParameters {
  std::string path;
  Direction direction = Direction::to_device;
  /// With the launch of a kernel that uses the bytes.
  double latency_us = 0;
  std::optional<double> gb_per_s;
};

/// For each memory mode and direction that was measured at two sizes or more.
std::vector<TransferParameters> transfer_parameters(const Profile& profile);

}  // namespace breakeven
