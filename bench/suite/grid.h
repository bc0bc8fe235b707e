// The shapes and sizes that the fit needs.
#pragma once

#include <cstdint>
#include <vector>

#include "breakeven/case.h"

namespace breakeven {

/// The grid comes in layers. Each spans tall, wide, square, sparse and batched shapes and fills
/// the gaps of those before it, so that a run which stops after any of them can be fitted.
inline constexpr int grid_layers = 4;

/// Smallest first.
std::vector<Shape> grid_shapes(int layer);

/// Made-up networks of 0.3 to 210 MB, smallest first: recurrent and transformer-like, shallow and
/// deep. Another format gets only the first few.
std::vector<NetworkId> grid_networks(const WeightFormat& format = float32_format());

/// For `transfer`, `sharing` and `read_memory`; `fine` adds the sizes between and beyond.
std::vector<std::int64_t> transfer_sizes(bool fine);
std::vector<std::int64_t> sharing_sizes(bool fine);
std::vector<std::int64_t> read_sizes(bool fine);

/// Multiply-adds in one call.
inline double work_of(const Shape& shape) {
  return static_cast<double>(shape.nonzeros()) * shape.batch();
}

}  // namespace breakeven
