// The two ends of a product whose sums are made elsewhere: on a device, or by a peer library.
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

}  // namespace
}  // namespace breakeven
