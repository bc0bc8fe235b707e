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
  std::ptrdiff_t inputs_stride = 0;
  std::ptrdiff_t out_stride = 0;
};

using PassKernel = void(const Pass& pass);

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
          .cols = cols};
}

/// Quantises a pass's inputs, and puts zeros after them. Returns false where `dot` may saturate:
/// the limit on a pair of weights allows for inputs of 254, and one above 1 becomes 255.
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
    const auto at = [&](std::ptrdiff_t col) { return quantised(read<Reals>(from + col)); };
    std::ptrdiff_t col = 0;
    for (; col + 4 * lanes <= cols; col += 4 * lanes) {
      keep(inputs + col,
           packed(at(col), at(col + lanes), at(col + 2 * lanes), at(col + 3 * lanes)));
    }
    for (; col < cols; col += lanes) {
      const Words few =
          col + lanes <= cols ? at(col) : quantised(load_first(from + col, cols - col));
      keep(inputs + col, packed(few, few, few, few));
    }
    write(inputs + cols, std::uint64_t{0});
  }
#if defined(__AVX2__)
  if (pairs_saturate) return is_zero(Words(largest == 255));
#endif
  return true;
}

// Takes each input of 255 as 254 and 1, in two passes.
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
  change([](std::uint8_t input) { return std::min<std::uint8_t>(input, 254); });
  kernel(first);
  quantise(pass, x, x_stride);
  change([](std::uint8_t input) { return input == 255; });
  kernel(pass);
}

[[gnu::always_inline]] inline void run_pass(const Pass& pass, const float* x,
                                            std::ptrdiff_t x_stride, PassKernel* kernel) {
  if (quantise(pass, x, x_stride)) [[likely]] {
    kernel(pass);
  } else {
    pass_in_two(pass, x, x_stride, kernel);
  }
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
[[gnu::noinline]] inline void finish_any(const Pass& pass, float* out, std::ptrdiff_t row,
                                         const Words* sums, int rows) {
  const bool is_scaled = pass.scale != nullptr;
  for (; rows > 0; rows -= lanes, row += lanes) {
    const auto load = [&](const float* from) {
      return rows >= lanes ? read<Reals>(from + row) : load_first(from + row, rows);
    };
    Words total = *sums++;
    if (!pass.is_first) {
      total += Words(load(out));
    } else if (!is_scaled) {
      total += rounded(load(out) * int8::sum_unit);
    }
    auto result = Reals(total);
    if (pass.is_last) {
      result = is_scaled ? as_reals(total) * load(pass.scale) : as_reals(total) * int8::sum_scale;
    }
    if (rows < lanes) return store_first(out + row, result, rows);
    write(out + row, result);
  }
}

/// Brings one stream's sums into `out`, from `row` on. They may go past the last row.
template <int vectors>
[[gnu::always_inline]] inline void finish(const Pass& pass, float* out, std::ptrdiff_t row,
                                          const Words (&sums)[vectors]) {
  if (!pass.is_first || !pass.is_last || row + vectors * lanes > pass.rows) [[unlikely]] {
    Words stored[vectors];  // so that `sums` can stay in registers
    each<vectors>([&](int v) { stored[v] = sums[v]; });
    return finish_any(pass, out, row, stored, std::min<int>(vectors * lanes, pass.rows - row));
  }
  out += row;
  if (const float* scale = pass.scale) {
    each<vectors>([&](int v) {
      write(out + v * lanes, as_reals(sums[v]) * read<Reals>(scale + row + v * lanes));
    });
    return;
  }
  each<vectors>(
      [&](int v) { write(out + v * lanes, accumulated(read<Reals>(out + v * lanes), sums[v])); });
}

}  // namespace
}  // namespace breakeven
