// Built once for each instruction set.
#include "kernels/network/activation.h"

#include <cstring>

#include "kernels/cpu/simd/vector.h"

namespace breakeven {
namespace {

template <typename Function>
[[gnu::always_inline]] inline void apply(float* values, std::size_t count, Function function) {
  for (; count >= lanes; count -= lanes, values += lanes) store(values, function(load(values)));
  if (count == 0) return;
  float rest[lanes] = {};
  std::memcpy(rest, values, count * sizeof(float));
  store(rest, function(load(rest)));
  std::memcpy(values, rest, count * sizeof(float));
}

[[gnu::always_inline]] inline Vector bounded(Vector x, Vector low, Vector high) {
  return xsimd::select(x < low, low, xsimd::select(x > high, high, x));
}

void activate(float* values, std::size_t count, const Response& response) {
  const Vector one(1.0F);
  const Vector low(response.low);
  const Vector high(response.high);
  switch (response.curve) {
    case ResponseCurve::bounded_line:
      return apply(values, count, [&](Vector x) { return bounded(x, low, high); });
    case ResponseCurve::tanh:
      return apply(values, count, [](Vector x) { return xsimd::tanh(x); });
    case ResponseCurve::sigmoid:
      return apply(values, count, [&](Vector x) { return one / (one + xsimd::exp(-x)); });
  }
}

}  // namespace

template <>
const ActivationKernels& compiled_table<ActivationKernels, this_set>() {
  static constexpr ActivationKernels table{activate};
  return table;
}

}  // namespace breakeven
