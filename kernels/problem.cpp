#include "kernels/problem.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "breakeven/error.h"
#include "workloads/lpcnet.h"

namespace breakeven {
namespace {

// Appends `groups` groups that hold exactly `blocks` blocks, every choice being as likely.
void append_groups(std::vector<int>& idx, int groups, int cols, std::int64_t blocks,
                   Random& random) {
  std::int64_t places = std::int64_t{groups} * cols;
  for (int group = 0; group < groups; ++group) {
    const std::size_t count_at = idx.size();
    idx.push_back(0);
    for (int col = 0; col < cols; ++col, --places) {
      if (random.unit() * static_cast<double>(places) >= static_cast<double>(blocks)) continue;
      idx.push_back(col);
      ++idx[count_at];
      --blocks;
    }
  }
}

Floats random_floats(std::int64_t count, Random& random) {
  Floats values(count);
  std::generate(values.begin(), values.end(), [&] { return random.symmetric(); });
  return values;
}

void add_column(double* sum, double* magnitude, const float* weights, int rows, double x) {
  for (int i = 0; i < rows; ++i) {
    const double term = weights[i] * x;
    sum[i] += term;
    magnitude[i] += std::abs(term);
  }
}

}  // namespace

std::int64_t Matrix::weight_floats() const {
  if (!shape.is_sparse()) return shape.weight_floats();
  std::int64_t blocks = 0;
  for (int group = 0; group < shape.groups(); ++group) blocks += idx[blocks + group];
  return blocks * block_rows;
}

void check_matrix(const Matrix& matrix) {
  const Shape& shape = matrix.shape;
  if (shape.is_sparse()) {
    if (matrix.idx == nullptr) throw InputError("a sparse matrix needs its idx");
    const int* idx = matrix.idx;
    for (int group = 0; group < shape.groups(); ++group) {
      const int count = *idx++;
      if (count < 0) throw InputError(fmt::format("idx: group {} has {} blocks", group, count));
      for (const int* end = idx + count; idx != end; ++idx) {
        if (*idx >= 0 && *idx < shape.cols()) continue;
        throw InputError(fmt::format("idx: group {} names column {}, but the matrix has {} columns",
                                     group, *idx, shape.cols()));
      }
    }
  }
  if (matrix.weights == nullptr && matrix.weight_floats() > 0) {
    throw InputError("the matrix has no weights");
  }
}

std::vector<int> random_sparse_index(const Shape& shape, Random& random) {
  std::vector<int> idx;
  if (shape.with_batch(1) == lpcnet_sparse_shape()) {
    for (const double density : {0.05, 0.05, 0.2}) {
      const Shape gate = Shape::sparse(shape.rows() / 3, shape.cols(), density);
      append_groups(idx, gate.groups(), gate.cols(), gate.blocks(), random);
    }
  } else {
    append_groups(idx, shape.groups(), shape.cols(), shape.blocks(), random);
  }
  return idx;
}

Reference::Reference(const Matrix& matrix, const float* x, const float* starting_out)
    : rows_(matrix.shape.rows()),
      flushed_(2.0 * (matrix.shape.cols() + 1.0) * std::numeric_limits<float>::min()),
      expected_(starting_out, starting_out + matrix.shape.output_floats()),
      magnitude_(expected_.size()) {
  const Shape& shape = matrix.shape;
  std::transform(expected_.begin(), expected_.end(), magnitude_.begin(),
                 [](double value) { return std::abs(value); });
  for (std::int64_t stream = 0; stream < shape.batch(); ++stream, x += shape.cols()) {
    double* sum = &expected_[stream * rows_];
    double* magnitude = &magnitude_[stream * rows_];
    if (!shape.is_sparse()) {
      for (std::int64_t j = 0; j < shape.cols(); ++j) {
        add_column(sum, magnitude, matrix.weights + j * shape.stride(), rows_, x[j]);
      }
      continue;
    }
    const int* idx = matrix.idx;
    const float* weights = matrix.weights;
    for (int row = 0; row < rows_; row += block_rows) {
      for (int count = *idx++; count > 0; --count, weights += block_rows) {
        add_column(sum + row, magnitude + row, weights, std::min(block_rows, rows_ - row),
                   x[*idx++]);
      }
    }
  }
}

void Reference::check(const float* out) const {
  constexpr double tolerance = 16.0 * std::numeric_limits<float>::epsilon();
  for (std::size_t i = 0; i < expected_.size(); ++i) {
    // A row with a NaN, or whose sum may overflow, has no one right answer in float32.
    if (!(magnitude_[i] <= std::numeric_limits<float>::max())) continue;
    const double bound = tolerance * magnitude_[i] + flushed_;
    if (std::abs(out[i] - expected_[i]) <= bound) continue;
    throw WrongAnswer(
        fmt::format("wrong answer: row {} of stream {} is {}, not {:.9g} within {:.2g}", i % rows_,
                    i / rows_, out[i], expected_[i], bound));
  }
}

Problem::Problem(const Shape& of, std::uint64_t seed) : shape(of) {
  Random random(seed);
  if (shape.is_sparse()) idx = random_sparse_index(shape, random);
  weights = random_floats(shape.weight_floats(), random);
  x = random_floats(shape.input_floats(), random);
  starting_out = random_floats(shape.output_floats(), random);
  if (shape == test_vec_dense_shape() || shape == test_vec_sparse_shape()) {
    if (shape.is_sparse()) idx = {1, 0, 2, 0, 1};
    std::iota(weights.begin(), weights.end(), 0.0F);
    x = {1, 2};
    std::fill(starting_out.begin(), starting_out.end(), 0.0F);
  }
}

}  // namespace breakeven
