// The sums of a group of 8 rows, from its blocks as they are stored.
#pragma once

#include "kernels/formats/int8/pass.h"

namespace breakeven {
namespace {

/// A step is the blocks that fill a vector, or one block in two vectors.
constexpr int step_blocks = std::max(1, lanes / group_rows);
constexpr int step_vectors = std::max(1, group_rows / lanes);
constexpr std::ptrdiff_t step_bytes = step_blocks * block_bytes;

/// A step's weights, or a group's sums. With two blocks a step, each row has a lane in both halves.
struct Step {
  Words vectors[step_vectors];

  [[gnu::always_inline]] void add(Words inputs, const Step& weights) {
    each<step_vectors>([&](int v) { vectors[v] = dot(vectors[v], inputs, weights.vectors[v]); });
  }

  [[gnu::always_inline]] void operator+=(const Step& other) {
    each<step_vectors>([&](int v) { vectors[v] += other.vectors[v]; });
  }
};

[[gnu::always_inline]] inline Step whole_step(const std::int8_t* weights) {
  Step step;
  each<step_vectors>([&](int v) { step.vectors[v] = read<Words>(weights + v * sizeof(Words)); });
  return step;
}

#if defined(__AVX512F__)

/// A step of only one block.
[[gnu::always_inline]] inline Step lone_block(const std::int8_t* weights) {
  return {Words(_mm512_zextsi256_si512(read<__m256i>(weights)))};
}

/// The inputs of a step in a dense matrix.
[[gnu::always_inline]] inline Words adjacent_inputs(const std::uint8_t* inputs) {
  const Words halves{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
  const __m512i eight = _mm512_set1_epi64(read<std::int64_t>(inputs));
  return Words(_mm512_permutexvar_epi32(__m512i(halves), eight));
}

/// The inputs of a step in a sparse matrix.
[[gnu::always_inline]] inline Words listed_inputs(const std::uint8_t* inputs, const int* columns) {
  return Words(_mm512_mask_set1_epi32(__m512i(repeated(inputs + columns[0])), 0xFF00,
                                      read<int>(inputs + columns[1])));
}

/// Vector `v` of the rows of `groups` groups.
template <int groups>
[[gnu::always_inline]] inline Words rows_of(const Step (&sums)[groups], int v) {
  const auto first = __m512i(sums[2 * v].vectors[0]);
  const auto second = __m512i(sums[std::min(2 * v + 1, groups - 1)].vectors[0]);
  return Words(_mm512_mask_blend_epi32(0xFF00, first, second)) +
         Words(_mm512_shuffle_i64x2(first, second, 0x4E));
}

#else

[[gnu::always_inline]] inline Step lone_block(const std::int8_t* weights) {
  return whole_step(weights);
}

[[gnu::always_inline]] inline Words adjacent_inputs(const std::uint8_t* inputs) {
  return repeated(inputs);
}

[[gnu::always_inline]] inline Words listed_inputs(const std::uint8_t* inputs, const int* columns) {
  return repeated(inputs + *columns);
}

template <int groups>
[[gnu::always_inline]] inline Words rows_of(const Step (&sums)[groups], int v) {
  return sums[v / step_vectors].vectors[v % step_vectors];
}

#endif

template <int groups>
[[gnu::always_inline]] inline void finish_groups(const Pass& pass, float* out, std::ptrdiff_t row,
                                                 const Step (&sums)[groups]) {
  constexpr int vectors = parts_of(groups * group_rows, lanes);
  Words rows[vectors];
  each<vectors>([&](int v) { rows[v] = rows_of(sums, v); });
  finish(pass, out, row, rows);
}

}  // namespace
}  // namespace breakeven
