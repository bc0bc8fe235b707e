// Made-up machines whose true times are known, and noisy results from them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "breakeven/profile.h"
#include "breakeven/results.h"

namespace breakeven::test {

/// Its laws are rooflines with sharp cache edges: on purpose not of the form that the model fits.
struct FakeMachine {
  std::string name;
  double launch_us;
  double bus_gb_per_s;  ///< 0 where memory is shared and nothing is copied
  double device_gb_per_s;
  double device_gflops;

  /// For any path: those that start with "cpu_" share one law, as do all others.
  [[nodiscard]] double time_us(const Case& id) const;
  /// Whether cl_copy truly beats cpu_simd.
  [[nodiscard]] bool offload_wins(const Shape& shape, double reuse = 1e300) const;
};

inline const FakeMachine discrete_card{"discrete", 18, 12, 900, 8000};
inline const FakeMachine shared_memory{"shared", 40, 0, 90, 1500};
inline const FakeMachine slow_device{"slow", 60, 2, 5, 10};

struct SweepOptions {
  std::vector<std::string> paths = {"cpu_simd", "cl_copy"};
  /// Scattered shapes, beside LPCNet's. A quarter are sparse, and half have a batch.
  int shapes = 160;
  int repetitions = 3;
  bool batches = true;
  bool each_call = true;
  double noise = 0.03;
  /// The share of samples that are ten times too slow.
  double outliers = 0.02;
  unsigned seed = 1;
  /// For each format beside float32, its scattered shapes.
  std::map<std::string, int> other_formats;
};

std::vector<Shape> scattered_shapes(int count, unsigned seed, bool batches = true,
                                    const WeightFormat& format = float32_format());

Results fake_results(const FakeMachine& machine, const SweepOptions& options = {});

/// Adds a case with three equal repetitions, or replaces it.
void put_case(Results& results, const Case& id, double time_us,
              const std::map<std::string, double>& counters = {});

/// A sweep of the discrete card, and its fit.
const Results& card_results();
const Profile& card_profile();
/// LPCNet's shapes at batch 1, as `bench` measures without flags.
Results plain_results();
/// One of those.
inline const Shape condition = Shape::dense(1152, 128);

/// Google Benchmark's JSON with only `name`, `real_time` and `time_unit` in each row.
std::string results_json(const Results& results);

}  // namespace breakeven::test
