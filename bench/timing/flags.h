// The command line of bench.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/suite/formats.h"
#include "breakeven/case.h"

namespace breakeven {

struct Flags {
  std::vector<Shape> shapes;
  std::vector<int> batches;
  Formats formats;
  std::vector<NetworkId> networks;
  std::vector<int> streams;
  std::vector<int> paces_us;
  std::vector<std::int64_t> working_sets;
  std::vector<int> cores;
  double period_us = 0;
  std::map<std::string, std::int64_t> sizes;
  bool sweep = false;
  bool persistent = false;
  std::string device;

  /// The socket on which `breakeven` says what to measure. Not part of the public interface.
  std::optional<int> supervisor;
  /// Nor is this: the file in which `breakeven time-kernel` describes the kernel.
  std::string user_kernel;

  // Google Benchmark's flags that bench applies itself, since it calls the library once for each
  // group of cases and mends what it reports.
  std::string filter;
  bool list = false;
  double min_seconds = 0.05;
  std::optional<std::int64_t> iterations;
  double warm_up_seconds = 0;
  int repetitions = 1;
  bool interleave = false;
  std::string format = "console";
  std::string out;
  std::string out_format = "json";
  bool report_aggregates_only = false;
  bool display_aggregates_only = false;
  bool has_time_unit = false;
  /// Those that the library applies.
  std::vector<std::string> passed_on;
  std::vector<std::string> unknown;
};

}  // namespace breakeven
