#include "breakeven/weight_format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <vector>

#include "breakeven/error.h"
#include "cases/formats/bfloat16.h"
#include "cases/formats/float16.h"
#include "cases/formats/floating.h"
#include "cases/formats/int8.h"
#include "support/files.h"

namespace breakeven {
namespace {

float as_it_is(float value) { return value; }

constexpr std::array all_formats = {
    floating_format<float, as_it_is, as_it_is>("float32", true),
    floating_format<std::uint16_t, float16::narrow, float16::widen>("float16"),
    floating_format<std::uint16_t, bfloat16::narrow, bfloat16::widen>("bfloat16"),
    int8::format,
};

}  // namespace

std::span<const WeightFormat> weight_formats() { return all_formats; }

const WeightFormat& weight_format(std::string_view name) {
  std::vector<std::string_view> names;
  for (const WeightFormat& format : all_formats) {
    if (format.name == name) return format;
    names.push_back(format.name);
  }
  throw InputError(fmt::format("there is no weight type '{}'; there are {}", printable(name),
                               fmt::join(names, ", ")));
}

}  // namespace breakeven
