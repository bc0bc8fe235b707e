// A few vectors that take each step of a computation together. An activation is one chain of some
// twenty dependent steps, and a processor does not look far enough ahead to overlap enough chains
// that are written one after the other.
#pragma once

#include "kernels/cpu/simd/vector.h"

namespace breakeven {
namespace {

template <int count>
struct Bundle {
  static constexpr int floats = count * lanes;

  /// Vector i is `make(i)`.
  template <typename Make>
  [[gnu::always_inline]] static Bundle of(const Make& make) {
    Bundle bundle;
    BREAKEVEN_UNROLL
    for (int i = 0; i < count; ++i) bundle.vectors[i] = make(i);
    return bundle;
  }

  Bundle() = default;
  /// Implicit, so that constants can stand in formulas.
  Bundle(float value) : Bundle(of([=](int) { return Vector(value); })) {}

  static Bundle at(const float* from) {
    return of([=](int i) { return load(from + i * lanes); });
  }
  void store_at(float* to) const {
    BREAKEVEN_UNROLL
    for (int i = 0; i < count; ++i) store(to + i * lanes, vectors[i]);
  }
  const Vector& operator[](int i) const { return vectors[i]; }

  friend Bundle operator+(const Bundle& a, const Bundle& b) {
    return of([&](int i) { return a[i] + b[i]; });
  }
  friend Bundle operator-(const Bundle& a, const Bundle& b) {
    return of([&](int i) { return a[i] - b[i]; });
  }
  friend Bundle operator*(const Bundle& a, const Bundle& b) {
    return of([&](int i) { return a[i] * b[i]; });
  }
  friend Bundle operator/(const Bundle& a, const Bundle& b) {
    return of([&](int i) { return a[i] / b[i]; });
  }
  friend Bundle multiply_add(const Bundle& a, const Bundle& b, const Bundle& c) {
    return of([&](int i) { return xsimd::fma(a[i], b[i], c[i]); });
  }
  friend Bundle at_least(const Bundle& a, const Bundle& b) {
    return of([&](int i) { return xsimd::max(a[i], b[i]); });
  }
  friend Bundle at_most(const Bundle& a, const Bundle& b) {
    return of([&](int i) { return xsimd::min(a[i], b[i]); });
  }

  Vector vectors[count];
};

}  // namespace
}  // namespace breakeven
