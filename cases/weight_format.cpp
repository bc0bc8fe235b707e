#include "breakeven/weight_format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "breakeven/error.h"
#include "cases/formats/bfloat16.h"
#include "cases/formats/float16.h"
#include "cases/formats/int8.h"
#include "cases/workload.h"
#include "support/files.h"
#include "support/lists.h"

namespace breakeven {
namespace {

// Floating-point weights, in the layout of float32 and with its sums. The tolerance allows any
// order of additions on data of mixed signs, and rejects a missing term or reduced precision.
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

float as_it_is(float value) { return value; }

constexpr std::array all_formats = {
    floating_format<float, as_it_is, as_it_is>("float32", true),
    floating_format<std::uint16_t, float16::narrow, float16::widen>("float16"),
    floating_format<std::uint16_t, bfloat16::narrow, bfloat16::widen>("bfloat16"),
    int8::format,
};

}  // namespace

std::span<const WeightFormat> weight_formats() { return all_formats; }

std::string format_names() {
  return fmt::to_string(fmt::join(transformed(all_formats, &WeightFormat::name), ", "));
}

const WeightFormat& weight_format(std::string_view name) {
  const auto* found = std::ranges::find(all_formats, name, &WeightFormat::name);
  if (found != all_formats.end()) return *found;
  throw InputError(
      fmt::format("there is no weight type '{}'; there are {}", printable(name), format_names()));
}

}  // namespace breakeven
