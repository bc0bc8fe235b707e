// The two ends of a product: for sums that a device or a peer library makes, and for scaling.
#pragma once

#include "kernels/formats/int8/pass.h"

namespace breakeven {
namespace {

inline void quantise_all(std::uint8_t* bytes, const float* x, std::size_t count) {
  constexpr std::size_t run = 4 * lanes;
  const auto quantise_run = [](const float* from) {
    const auto at = [&](int v) { return quantised<true>(read<Reals>(from + v * lanes)); };
    return packed(at(0), at(1), at(2), at(3));
  };
  for (; count >= run; count -= run, bytes += run, x += run) write(bytes, quantise_run(x));
  if (count == 0) return;
  float last_x[run] = {};
  std::memcpy(last_x, x, count * sizeof *x);
  const Words last_bytes = quantise_run(last_x);
  std::memcpy(bytes, &last_bytes, count);
}

inline void accumulate_all(float* out, const std::int32_t* sums, std::size_t count) {
  for (; count >= lanes; count -= lanes, out += lanes, sums += lanes) {
    write(out, accumulated(read<Reals>(out), read<Words>(sums)));
  }
  if (count == 0) return;
  Words last_sums{};
  std::memcpy(&last_sums, sums, count * sizeof *sums);
  const auto rows = static_cast<int>(count);
  store_first(out, accumulated(load_first(out, rows), last_sums), rows);
}

// Magnitudes are in the order of their bits, with NaN last.
inline float largest_magnitude(const float* x, int count) {
  std::int32_t most = 0;
  for (int i = 0; i < count; ++i) most = std::max(most, read<std::int32_t>(x + i) & INT32_MAX);
  return read<float>(&most);
}

inline void multiply_all(float* __restrict to, const float* x, float factor, int count) {
  for (int i = 0; i < count; ++i) to[i] = x[i] * factor;
}

inline void rescale_all(float* out, const float* start, const float* sums, const float* offsets,
                        const float* factors, float factor, int count) {
  const auto rescaled = [&](auto load) __attribute__((always_inline)) {
    return load(start) + (load(sums) - load(offsets)) * (load(factors) * factor);
  };
  int at = 0;
  for (; at + lanes <= count; at += lanes) {
    write(out + at, rescaled([&](const float* from) { return read<Reals>(from + at); }));
  }
  if (at == count) return;
  const auto load_rest = [&](const float* from) { return load_first(from + at, count - at); };
  store_first(out + at, rescaled(load_rest), count - at);
}

}  // namespace
}  // namespace breakeven
