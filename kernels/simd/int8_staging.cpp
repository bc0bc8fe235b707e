// Built once for each instruction set.
#include "kernels/int8_staging.h"

#include <cstring>

#include "cases/formats/int8.h"
#include "kernels/cpu/simd/vector.h"

namespace breakeven {
namespace {

using Integers = xsimd::batch<std::int32_t, Arch>;
using Wrapping = xsimd::batch<std::uint32_t, Arch>;

// As many bytes as fill a vector.
constexpr std::size_t run_length = 4 * lanes;

// SSE2 has no fused multiply-add, so x is taken in two parts, as int8/rounding.cl explains.
[[gnu::always_inline]] inline void quantise_run(std::uint8_t* bytes, const float* x) {
  constexpr float offset = int8::input_offset;
  const Vector least((offset != 0 ? -127.0F : -128.0F) / 127);
  const Vector most((offset != 0 ? 128.0F : 127.0F) / 127);
  std::int32_t words[run_length];
  BREAKEVEN_UNROLL
  for (std::size_t i = 0; i < run_length; i += lanes) {
    const Vector value = xsimd::min(xsimd::max(load(x + i), least), most);
    const Vector head = (value + 384.0F) - 384.0F;
    const Vector scaled = (head * 127.0F + offset) + (value - head) * 127.0F;
    // From 2^23 on, a float's last bits are those of the nearest integer.
    xsimd::bitwise_cast<Integers>(scaled + 0x1.8p23F).store_unaligned(words + i);
  }
  // xsimd has no narrowing, and the compiler vectorises this.
  for (std::size_t i = 0; i < run_length; ++i) bytes[i] = words[i];
}

void quantise(std::uint8_t* bytes, const float* x, std::size_t count) {
  for (; count >= run_length; count -= run_length, bytes += run_length, x += run_length) {
    quantise_run(bytes, x);
  }
  if (count == 0) return;
  float last_x[run_length] = {};
  std::uint8_t last_bytes[run_length];
  std::memcpy(last_x, x, count * sizeof *x);
  quantise_run(last_bytes, last_x);
  std::memcpy(bytes, last_bytes, count);
}

// Vector instructions convert and add out of range without undefined behaviour.
[[gnu::always_inline]] inline void accumulate_vector(float* out, const std::int32_t* sums) {
  const Integers whole = xsimd::to_int(xsimd::nearbyint(load(out) * Vector(int8::sum_unit)));
  const Wrapping total = xsimd::bitwise_cast<Wrapping>(whole) +
                         xsimd::bitwise_cast<Wrapping>(Integers::load_unaligned(sums));
  store(out, xsimd::to_float(xsimd::bitwise_cast<Integers>(total)) * Vector(int8::sum_scale));
}

void accumulate(float* out, const std::int32_t* sums, std::size_t count) {
  for (; count >= lanes; count -= lanes, out += lanes, sums += lanes) accumulate_vector(out, sums);
  if (count == 0) return;
  float last_out[lanes] = {};
  std::int32_t last_sums[lanes] = {};
  std::memcpy(last_out, out, count * sizeof *out);
  std::memcpy(last_sums, sums, count * sizeof *sums);
  accumulate_vector(last_out, last_sums);
  std::memcpy(out, last_out, count * sizeof *out);
}

}  // namespace

template <>
const Int8Staging& compiled_table<Int8Staging, this_set>() {
  static constexpr Int8Staging table{quantise, accumulate};
  return table;
}

}  // namespace breakeven
