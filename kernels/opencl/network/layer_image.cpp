#include "kernels/opencl/network/layer_image.h"

#include <algorithm>
#include <cstring>

#include "cases/formats/int8.h"
#include "kernels/matrix.h"
#include "kernels/opencl/matvec/product.h"

namespace breakeven::opencl {
namespace {

// What one row stores for one step.
std::int64_t step_bytes(const WeightFormat& format) { return format.block_cols * format.bytes; }

ImageLayout layout_with(const Shape& shape, std::int64_t sparse_weights) {
  constexpr std::int64_t line_floats = 32;
  const WeightFormat& format = shape.format();
  const std::int64_t rows = round_up(shape.rows(), 4);
  const std::int64_t weight_bytes = shape.is_sparse()
                                        ? sparse_weights * format.bytes
                                        : rows * shape.blocks_across() * step_bytes(format);
  const std::int64_t bias_at = round_up(weight_bytes, sizeof(cl_float4)) / sizeof(float);
  const std::int64_t end = bias_at + (format.is_quantised ? 3 : 1) * rows;
  const std::int64_t index_length =
      shape.is_sparse() ? shape.groups() + 1 + sparse_weights / format.block_weights() : 0;
  const std::int64_t floats = round_up(end + index_length, line_floats);
  return {bias_at, shape.is_sparse() ? end : 0, floats};
}

// The bytes before a quad's weights for a step, in the image of a dense layer.
std::int64_t quad_start(const Shape& shape, WeightOrder order, std::int64_t row,
                        std::int64_t step) {
  const std::int64_t place = order == WeightOrder::quad_by_quad
                                 ? row * shape.blocks_across() + 4 * step
                                 : step * round_up(shape.rows(), 4) + row;
  return place * step_bytes(shape.format());
}

// A few columns at a time, so that both sides are read and written in whole cache lines.
void copy_columns(std::byte* image, const Matrix& matrix, WeightOrder order) {
  constexpr std::int64_t band = 16;
  const Shape shape = matrix.shape;
  const auto* weights = static_cast<const std::byte*>(matrix.data());
  const std::int64_t bytes = shape.format().bytes;
  // The other order takes a whole column in one piece.
  const std::int64_t piece = order == WeightOrder::quad_by_quad ? 4 : shape.rows();
  for (std::int64_t first = 0; first < shape.cols(); first += band) {
    const std::int64_t end = std::min<std::int64_t>(shape.cols(), first + band);
    for (std::int64_t row = 0; row < shape.rows(); row += piece) {
      const std::int64_t length = std::min(piece, shape.rows() - row) * bytes;
      const std::int64_t next_col = quad_start(shape, order, 0, 1);
      std::byte* to = image + quad_start(shape, order, row, first);
      for (std::int64_t col = first; col < end; ++col, to += next_col) {
        std::memcpy(to, weights + (col * shape.stride() + row) * bytes, length);
      }
    }
  }
}

// The kernels leave the bytes after an input's last column as they find them, so those columns'
// weights must be zero.
void copy_quantised(std::byte* image, const Matrix& matrix, WeightOrder order) {
  const Shape& shape = matrix.shape;
  const WeightFormat& format = shape.format();
  const auto* weights = static_cast<const std::byte*>(matrix.data());
  const std::int64_t quad_bytes = 4 * step_bytes(format);
  for_each_block(matrix, [&](int first_row, int col, std::int64_t from) {
    const int end = std::min(shape.rows(), first_row + format.block_rows);
    for (int row = first_row; row < end; row += 4, from += quad_bytes) {
      std::byte* quad =
          image +
          (shape.is_sparse() ? from : quad_start(shape, order, row, col / format.block_cols));
      std::memcpy(quad, weights + from, quad_bytes);
      for (int c = shape.cols() - col; c < format.block_cols; ++c) {
        for (int r = 0; r < 4; ++r) quad[r * format.block_cols + c] = std::byte{0};
      }
    }
  });
}

void write_row_terms(float* to, const NetworkLayer& layer) {
  const Matrix& matrix = layer.matrix;
  std::vector<int> starts(round_up(matrix.shape.rows(), 4));
  for_each_int8(matrix, [&](int row, int /*col*/, int weight) {
    starts[row] -= weight * int8::input_offset;
  });
  std::memcpy(to, starts.data(), starts.size() * sizeof(int));
  to += starts.size();
  const float stated = finds_range(matrix) ? 1 : stated_input_scale(matrix);
  for (int row = 0; row < matrix.shape.rows(); ++row) {
    *to++ = row_factor(matrix, row) * stated * int8::sum_scale;
    start_from_bias(to++, layer, row, 1);
  }
}

}  // namespace

ImageLayout image_layout(const Shape& shape) { return layout_with(shape, shape.weight_floats()); }

ImageLayout image_layout(const Matrix& matrix) {
  return layout_with(matrix.shape, matrix.weight_floats());
}

Floats layer_image(const NetworkLayer& layer, WeightOrder order) {
  const Matrix& matrix = layer.matrix;
  const Shape& shape = matrix.shape;
  const ImageLayout layout = image_layout(matrix);
  Floats image(layout.floats);
  auto* bytes = reinterpret_cast<std::byte*>(image.data());
  start_from_bias(&image[layout.bias_at], layer, 0, shape.rows());
  if (shape.format().is_quantised) {
    copy_quantised(bytes, matrix, order);
    write_row_terms(&image[layout.bias_at], layer);
  } else if (shape.is_sparse()) {
    std::copy_n(static_cast<const std::byte*>(matrix.data()), matrix.weight_bytes(), bytes);
  } else {
    copy_columns(bytes, matrix, order);
  }
  if (shape.is_sparse()) {
    std::vector<int> index;
    device_index(shape, matrix.idx, index);
    std::memcpy(&image[layout.index_at], index.data(), index.size() * sizeof(int));
  }
  return image;
}

}  // namespace breakeven::opencl
