#include "kernels/opencl/network/layer_image.h"

#include <algorithm>
#include <cstring>

#include "kernels/opencl/matvec/product.h"

namespace breakeven::opencl {
namespace {

std::int64_t padded(std::int64_t count, std::int64_t step) {
  return (count + step - 1) / step * step;
}

ImageLayout layout_with(const Shape& shape, std::int64_t sparse_floats) {
  constexpr std::int64_t line_floats = 32;
  const std::int64_t rows = padded(shape.rows(), 4);
  const std::int64_t bias_at = shape.is_sparse() ? sparse_floats : rows * shape.cols();
  const std::int64_t end = bias_at + rows;
  if (!shape.is_sparse()) return {bias_at, 0, padded(end, line_floats)};
  return {bias_at, end, padded(end + shape.groups() + 1 + sparse_floats / block_rows, line_floats)};
}

// A few columns at a time, so that both sides are read and written in whole cache lines.
void copy_quad_by_quad(float* to, const Matrix& matrix) {
  constexpr std::int64_t band = 16;
  const Shape& shape = matrix.shape;
  for (std::int64_t first = 0; first < shape.cols(); first += band) {
    const std::int64_t end = std::min<std::int64_t>(shape.cols(), first + band);
    for (std::int64_t row = 0; row < shape.rows(); row += 4) {
      for (std::int64_t col = first; col < end; ++col) {
        const float* from = matrix.weights + col * shape.stride() + row;
        float* quad = to + row * shape.cols() + 4 * col;
        if (row + 4 <= shape.rows()) {
          std::memcpy(quad, from, 4 * sizeof(float));
        } else {
          std::copy_n(from, shape.rows() - row, quad);
        }
      }
    }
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
  start_from_bias(&image[layout.bias_at], layer, 0, shape.rows());
  if (shape.is_sparse()) {
    std::copy_n(matrix.weights, layout.bias_at, image.data());
    std::vector<int> index;
    device_index(shape, matrix.idx, index);
    std::memcpy(&image[layout.index_at], index.data(), index.size() * sizeof(int));
  } else if (order == WeightOrder::quad_by_quad) {
    copy_quad_by_quad(image.data(), matrix);
  } else {
    for (std::int64_t col = 0; col < shape.cols(); ++col) {
      std::copy_n(matrix.weights + col * shape.stride(), shape.rows(),
                  &image[col * padded(shape.rows(), 4)]);
    }
  }
  return image;
}

}  // namespace breakeven::opencl
