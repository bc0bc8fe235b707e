// Seeded random numbers that are the same with every standard library.
#pragma once

#include <cstdint>

namespace breakeven {

/// The SplitMix64 generator.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
  }
  /// In [0, 1).
  double unit() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  /// In (-1, 1), and never 0.
  float symmetric() { return (static_cast<float>(bits() >> 41) + 0.5F) * 0x1p-22F - 1.0F; }

 private:
  std::uint64_t state_;
};

}  // namespace breakeven
