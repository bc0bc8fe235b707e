// A layer as the network kernels read it: its weights, then its bias, then a sparse one's index.
// A quantised one has zeros for its padding. In place of the bias it has the integers that the sums
// start from, which cancel the inputs' offset, and then a factor and the bias for each row.
#pragma once

#include "kernels/aligned.h"
#include "kernels/network/stack.h"

namespace breakeven::opencl {

/// Of a dense layer, whose rows are padded to quads of four. A step is the columns of one block.
/// Sparse blocks stay as they are.
enum class WeightOrder { quad_by_quad, step_by_step };

/// In floats from the start of the image.
struct ImageLayout {
  std::int64_t bias_at;
  std::int64_t index_at;  ///< 0 for a dense layer
  std::int64_t floats;    ///< a whole number of cache lines
};

/// With the blocks that the shape's density gives.
ImageLayout image_layout(const Shape& shape);
ImageLayout image_layout(const Matrix& matrix);

Floats layer_image(const NetworkLayer& layer, WeightOrder order);

}  // namespace breakeven::opencl
