#include "kernels/problem.h"

#include <array>
#include <numeric>

#include "cases/lpcnet.h"

namespace breakeven {
namespace {

// Appends the shape's groups, with exactly its number of blocks, every choice being as likely.
void append_groups(std::vector<int>& idx, const Shape& shape, Random& random) {
  std::int64_t blocks = shape.blocks();
  std::int64_t places = std::int64_t{shape.groups()} * shape.blocks_across();
  for (int group = 0; group < shape.groups(); ++group) {
    const std::size_t count_at = idx.size();
    idx.push_back(0);
    for (int col = 0; col < shape.cols(); col += shape.format().block_cols, --places) {
      if (random.unit() * static_cast<double>(places) >= static_cast<double>(blocks)) continue;
      idx.push_back(col);
      ++idx[count_at];
      --blocks;
    }
  }
}

// Each pair of columns keeps within the limit, and some reach it.
void bound_pairs(Bytes& weights) {
  auto* pair = reinterpret_cast<std::int8_t*>(weights.data());
  for (const auto* end = pair + weights.size(); pair != end; pair += 2) {
    pair[1] = static_cast<std::int8_t>(
        std::clamp(pair[0] + pair[1], -int8::pair_limit, int8::pair_limit) - pair[0]);
  }
}

}  // namespace

Floats random_floats(std::int64_t count, Random& random, float scale) {
  Floats values(count);
  std::ranges::generate(values, [&] { return scale * random.symmetric(); });
  return values;
}

Bytes random_weights(const WeightFormat& format, std::int64_t count, float scale, Random& random) {
  Bytes weights(count * format.bytes);
  std::array<float, 1024> values{};
  for (std::int64_t first = 0; first < count; first += std::ssize(values)) {
    const std::int64_t drawn = std::min(count - first, std::ssize(values));
    std::generate_n(values.begin(), drawn, [&] { return scale * random.symmetric(); });
    format.encode(&weights[first * format.bytes], values.data(), drawn);
  }
  if (format.is_quantised) bound_pairs(weights);
  return weights;
}

std::vector<int> random_sparse_index(const Shape& shape, Random& random) {
  std::vector<int> idx;
  if (shape.with_batch(1) == lpcnet_sparse_shape().with_format(shape.format())) {
    for (const double density : {0.05, 0.05, 0.2}) {
      const Shape gate = Shape::sparse(shape.rows() / 3, shape.cols(), density);
      append_groups(idx, gate.with_format(shape.format()), random);
    }
  } else {
    append_groups(idx, shape, random);
  }
  return idx;
}

Problem::Problem(const Shape& of, std::uint64_t seed) : shape(of) {
  Random random(seed);
  if (shape.is_sparse()) idx = random_sparse_index(shape, random);
  weights = random_weights(shape.format(), matrix().weight_floats(), 1, random);
  x = random_floats(shape.input_floats(), random);
  starting_out = random_floats(shape.output_floats(), random);
  if (shape == test_vec_dense_shape() || shape == test_vec_sparse_shape()) {
    if (shape.is_sparse()) idx = {1, 0, 2, 0, 1};
    Floats counted = values();
    std::iota(counted.begin(), counted.end(), 0.0F);
    set_values(counted);
    x = {1, 2};
    std::fill(starting_out.begin(), starting_out.end(), 0.0F);
  }
}

Floats Problem::values() const {
  Floats values(weights.size() / shape.format().bytes);
  shape.format().decode(values.data(), weights.data(), std::ssize(values));
  return values;
}

void Problem::set_values(const Floats& values) {
  weights.resize(values.size() * shape.format().bytes);
  shape.format().encode(weights.data(), values.data(), std::ssize(values));
}

}  // namespace breakeven
