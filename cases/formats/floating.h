// The row of a format whose weights are floating-point numbers, in the layout of float32.
#pragma once

#include <cstddef>
#include <cstring>
#include <limits>

#include "breakeven/weight_format.h"

namespace breakeven {

/// Sums are float32 with every such format. The tolerance allows any order of additions on data of
/// mixed signs, and rejects a missing term or reduced precision.
template <typename Stored, Stored (*narrow)(float), float (*widen)(Stored)>
constexpr WeightFormat floating_format(std::string_view name, bool has_sparse = false) {
  return {.name = name,
          .bytes = sizeof(Stored),
          .has_sparse = has_sparse,
          .tolerance = 16.0 * std::numeric_limits<float>::epsilon(),
          .encode =
              [](void* weights, const float* values, std::int64_t count) {
                for (std::int64_t i = 0; i < count; ++i) {
                  const Stored weight = narrow(values[i]);
                  std::memcpy(static_cast<std::byte*>(weights) + i * sizeof weight, &weight,
                              sizeof weight);
                }
              },
          .decode =
              [](float* values, const void* weights, std::int64_t count) {
                for (std::int64_t i = 0; i < count; ++i) {
                  Stored weight{};
                  std::memcpy(&weight, static_cast<const std::byte*>(weights) + i * sizeof weight,
                              sizeof weight);
                  values[i] = widen(weight);
                }
              }};
}

}  // namespace breakeven
