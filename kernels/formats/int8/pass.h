// What every int8 kernel shares: quantising the inputs, and turning sums into outputs.
#pragma once

#include <algorithm>

#include "cases/formats/int8.h"
#include "kernels/formats/int8/vectors.h"

namespace breakeven {
namespace {

constexpr int group_rows = int8::format.block_rows;
constexpr int block_cols = int8::format.block_cols;
constexpr std::ptrdiff_t block_bytes = group_rows * block_cols;

/// The most inputs of one stream that a pass takes, and the room that they need beyond their own.
constexpr int pass_cols = 8192;
constexpr int spare_bytes = 64;

constexpr int parts_of(unsigned total, unsigned size) { return (total + size - 1) / size; }

/// A product over columns whose inputs are quantised. Between two passes `out` holds the bits of
/// the integer sums, so that any number of them gives the same result, and needs no memory.
struct Pass {
  float* out;
  const std::int8_t* weights;
  const int* idx;
  /// A value for each row in Opus's form, and null in LPCNet's.
  const float* scale;
  /// In a dense matrix, from one group of rows to the next.
  std::ptrdiff_t group_bytes;
  std::uint8_t* inputs;
  int rows;
  int cols;
  int streams = 1;
  bool is_first = true;
  bool is_last = true;
  /// Whether a pair of weights may be over `int8::pair_limit`.
  bool has_large_pairs = false;
  std::ptrdiff_t inputs_stride = 0;
  std::ptrdiff_t out_stride = 0;
};

using PassKernel = void(const Pass& pass);

template <bool large_pairs = false>
[[gnu::always_inline]] inline Pass whole_pass(float* out, const void* weights, const int* idx,
                                              const float* scale, int rows, int cols,
                                              std::uint8_t* inputs) {
  return {.out = out,
          .weights = static_cast<const std::int8_t*>(weights),
          .idx = idx,
          .scale = scale,
          .group_bytes = parts_of(cols, block_cols) * block_bytes,
          .inputs = inputs,
          .rows = rows,
          .cols = cols,
          .has_large_pairs = large_pairs};
}

/// Quantises a pass's inputs, and pads the last four with zeros. Returns false where `dot` may
/// saturate: the limit on a pair of weights allows for inputs of 254, and one above 1 becomes 255.
template <bool is_bounded = true>
[[gnu::always_inline]] inline bool quantise(const Pass& pass, const float* x,
                                            std::ptrdiff_t x_stride) {
  using Octets [[gnu::vector_size(sizeof(Words))]] = std::uint8_t;
  Octets largest{};
  const auto keep = [&](std::uint8_t* to, Words bytes) {
    write(to, bytes);
    largest = Octets(bytes) > largest ? Octets(bytes) : largest;
  };
  const std::ptrdiff_t cols = pass.cols;
  const std::ptrdiff_t inputs_stride = pass.inputs_stride;
  std::uint8_t* inputs = pass.inputs;
  for (std::ptrdiff_t s = 0, streams = pass.streams; s < streams; ++s, inputs += inputs_stride) {
    const float* from = x + s * x_stride;
    const auto at = [&](std::ptrdiff_t col) {
      return quantised<is_bounded>(read<Reals>(from + col));
    };
    if (cols >= 4 * lanes) {
      // The last four vectors may overlap those before.
      for (std::ptrdiff_t col = 0, last = cols - 4 * lanes;;
           col = std::min(col + 4 * lanes, last)) {
        keep(inputs + col,
             packed(at(col), at(col + lanes), at(col + 2 * lanes), at(col + 3 * lanes)));
        if (col == last) break;
      }
    } else {
      std::ptrdiff_t col = 0;
      for (; col + lanes <= cols; col += lanes) {
        const Words few = at(col);
        keep(inputs + col, packed(few, few, few, few));
      }
      if (col < cols) [[unlikely]] {
        const Words few = quantised<is_bounded>(load_first(from + col, cols - col));
        keep(inputs + col, packed(few, few, few, few));
      }
    }
    if (cols % block_cols != 0) [[unlikely]] {
      write(inputs + cols, std::uint32_t{0});
    }
  }
#if BREAKEVEN_VECTOR_BITS >= 256
  if (pairs_saturate) return is_zero(Words(largest == 255));
#endif
  return true;
}

// Takes each input in two parts of at most 128, with which no pair of weights saturates.
[[gnu::noinline]] inline void pass_in_two(Pass pass, const float* x, std::ptrdiff_t x_stride,
                                          PassKernel* kernel) {
  const auto change = [&](auto function) {
    for (std::ptrdiff_t s = 0; s < pass.streams; ++s) {
      std::uint8_t* inputs = pass.inputs + s * pass.inputs_stride;
      std::transform(inputs, inputs + pass.cols, inputs, function);
    }
  };
  Pass first = pass;
  first.is_last = pass.is_first = false;
  change([](std::uint8_t input) { return std::min<std::uint8_t>(input, 128); });
  kernel(first);
  quantise(pass, x, x_stride);
  change([](std::uint8_t input) { return std::max(input - 128, 0); });
  kernel(pass);
}

[[gnu::noinline]] inline void run_pass(const Pass& pass, const float* x, std::ptrdiff_t x_stride,
                                       PassKernel* kernel) {
  if (quantise(pass, x, x_stride) && !(pairs_saturate && pass.has_large_pairs)) return kernel(pass);
  if (pairs_saturate) pass_in_two(pass, x, x_stride, kernel);
}

/// A dense product in passes of about equal width, at most `most_cols`.
[[gnu::noinline]] inline void run_passes(const Pass& whole, int most_cols, const float* x,
                                         std::ptrdiff_t x_stride, PassKernel* kernel) {
  constexpr int unit = 64;
  const int width = parts_of(parts_of(whole.cols, parts_of(whole.cols, most_cols)), unit) * unit;
  Pass pass = whole;
  for (std::ptrdiff_t col = 0; col < whole.cols; col += width) {
    pass.weights = whole.weights + col * group_rows;
    pass.cols = std::min<int>(width, whole.cols - col);
    pass.is_first = col == 0;
    pass.is_last = col + width >= whole.cols;
    run_pass(pass, x + col, x_stride, kernel);
  }
}

[[gnu::always_inline]] inline Reals as_reals(Words sums) {
  return __builtin_convertvector(SignedWords(sums), Reals);
}

[[gnu::always_inline]] inline Reals accumulated(Reals out, Words sums) {
  return as_reals(rounded(out * int8::sum_unit) + sums) * int8::sum_scale;
}

// `finish` for any pass and any number of rows.
[[gnu::noinline]] inline void finish_any(float* out, const float* scale, const Words* sums,
                                         int rows, bool is_first, bool is_last) {
  for (std::ptrdiff_t row = 0; rows > 0; rows -= lanes, row += lanes) {
    const auto load = [&](const float* from) {
      return rows >= lanes ? read<Reals>(from + row) : load_first(from + row, rows);
    };
    Words total = *sums++;
    if (!is_first) {
      total += Words(load(out));
    } else if (scale == nullptr) {
      total += rounded(load(out) * int8::sum_unit);
    }
    auto result = Reals(total);
    if (is_last) {
      result = scale != nullptr ? as_reals(total) * load(scale) : as_reals(total) * int8::sum_scale;
    }
    if (rows < lanes) return store_first(out + row, result, rows);
    write(out + row, result);
  }
}

template <bool is_scaled, int vectors>
[[gnu::always_inline]] inline void finish_whole(float* out, const float* given,
                                                const Words (&sums)[vectors], std::ptrdiff_t rows) {
  BREAKEVEN_UNROLL
  for (int v = 0; v < vectors; ++v, out += lanes, given += lanes, rows -= lanes) {
    const bool is_partial = has_masks && v == vectors - 1 && rows < lanes;
    const Reals values = is_partial ? load_first(given, rows) : read<Reals>(given);
    const Reals result = is_scaled ? as_reals(sums[v]) * values : accumulated(values, sums[v]);
    if (is_partial) return store_first(out, result, rows);
    write(out, result);
  }
}

/// Brings one stream's sums into `out`, from `row` on. The last vector may go past the last row.
template <int vectors>
[[gnu::always_inline]] inline void finish(const Pass& pass, float* out, std::ptrdiff_t row,
                                          const Words (&sums)[vectors]) {
  const float* scale = pass.scale != nullptr ? pass.scale + row : nullptr;
  const std::ptrdiff_t rows = pass.rows - row;
  out += row;
  if (!pass.is_first || !pass.is_last || (!has_masks && rows < vectors * lanes)) [[unlikely]] {
    Words stored[vectors];  // so that `sums` can stay in registers
    BREAKEVEN_UNROLL
    for (int v = 0; v < vectors; ++v) stored[v] = sums[v];
    finish_any(out, scale, stored, std::min<int>(rows, vectors * lanes), pass.is_first,
               pass.is_last);
  } else if (pass.scale != nullptr) {
    finish_whole<true>(out, scale, sums, rows);
  } else {
    finish_whole<false>(out, out, sums, rows);
  }
}

}  // namespace
}  // namespace breakeven
