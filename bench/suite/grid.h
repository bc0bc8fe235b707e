// The shapes and sizes that the fit needs.
#pragma once

#include "bench/suite/selection.h"

namespace breakeven {

inline constexpr std::int64_t kib = 1 << 10;
inline constexpr std::int64_t mib = 1 << 20;

/// The grid comes in layers. Each spans tall, wide, square, sparse and batched shapes and fills
/// the gaps of those before it, so that a run which stops after any of them can be fitted.
inline constexpr int grid_layers = 4;

/// Smallest first.
std::vector<Shape> grid_shapes(int layer);

/// One layer of the grid. In the last two, only the contenders get every shape: the other cases
/// get every second, and then every third.
Cases grid_cases(const Catalog& paths, int layer, const WeightFormat& format = float32_format());

/// Calibration networks of 0.3 to 210 MB, smallest first: recurrent and transformer-like, shallow
/// and deep. Another format gets only the first few.
Cases grid_networks(const WeightFormat& format = float32_format());

/// `launch`, `sharing`, `transfer` and the operators' rates. `fine` adds the sizes between and
/// beyond, and `read_memory`.
Cases probe_cases(const Catalog& paths, bool fine);
std::vector<std::int64_t> sharing_sizes(bool fine);

/// Multiply-adds in one call.
inline double work_of(const Shape& shape) {
  return static_cast<double>(shape.nonzeros()) * shape.batch();
}
std::vector<Shape> by_work(std::vector<Shape> shapes);

}  // namespace breakeven
