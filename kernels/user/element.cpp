#include "kernels/user/element.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "breakeven/error.h"
#include "cases/formats/float16.h"
#include "support/input/text.h"

namespace breakeven::user {
namespace {

using Kind = ElementType::Kind;

// IEEE binary16, which not every compiler has as a type.
struct Half {
  static constexpr float largest = 65504;
  std::uint16_t bits = 0;

  Half() = default;
  explicit Half(float value) : bits(float16::narrow(value)) {}
};

template <typename Lane>
auto lane_at(const std::byte* numbers, std::int64_t index) {
  Lane lane;
  std::memcpy(&lane, numbers + index * sizeof(Lane), sizeof(Lane));
  if constexpr (std::is_same_v<Lane, Half>) {
    return float16::widen(lane.bits);
  } else {
    return +lane;
  }
}

// Calls `use` with a value of the lane's own type.
template <typename Use>
auto with_lane(const ElementType& type, Use use) {
  const bool is_signed = type.kind == Kind::signed_integer;
  switch (type.lane_bytes) {
    case 1:
      return is_signed ? use(std::int8_t{}) : use(std::uint8_t{});
    case 2:
      return type.is_real() ? use(Half{}) : is_signed ? use(std::int16_t{}) : use(std::uint16_t{});
    case 4:
      return type.is_real() ? use(0.0F) : is_signed ? use(std::int32_t{}) : use(std::uint32_t{});
    default:
      return type.is_real() ? use(0.0) : is_signed ? use(std::int64_t{}) : use(std::uint64_t{});
  }
}

template <typename Lane>
Lane random_lane(Random& random, bool positive) {
  if constexpr (std::is_integral_v<Lane>) {
    using Short = std::conditional_t<sizeof(Lane) == 1, std::int8_t, std::int16_t>;
    const auto value =
        static_cast<std::conditional_t<std::is_signed_v<Lane>, Short, Lane>>(random.bits());
    return value != 0 ? static_cast<Lane>(+value) : Lane{1};
  } else {
    const float value = random.symmetric();
    return static_cast<Lane>(positive ? std::abs(value) : value);
  }
}

template <typename Lane>
std::optional<Lane> parsed_lane(std::string_view text) {
  if constexpr (std::is_same_v<Lane, Half>) {
    const auto value = parsed_lane<float>(text);
    if (!value || std::abs(*value) > Half::largest) return {};
    return Half(*value);
  } else {
    if (text.starts_with('+')) text.remove_prefix(1);
    if (std::is_floating_point_v<Lane> && text.ends_with('f')) text.remove_suffix(1);
    Lane value{};
    const auto read = std::from_chars(text.data(), text.data() + text.size(), value);
    if (read.ec == std::errc{} && read.ptr == text.data() + text.size() &&
        std::isfinite(static_cast<double>(value)))
      return value;
    if constexpr (std::is_integral_v<Lane>) {
      // numpy.savetxt writes whole numbers as 1.000e+00.
      const double real = parsed_lane<double>(text).value_or(0.5);
      const double above = std::ldexp(1, std::min(std::numeric_limits<Lane>::digits, 53));
      if (real == std::floor(real) && real < above &&
          real >= (std::is_signed_v<Lane> ? 1 - above : 0))
        return static_cast<Lane>(real);
    }
    return {};
  }
}

}  // namespace

std::optional<ElementType> ElementType::named(std::string_view name) {
  for (const Kind kind : {Kind::signed_integer, Kind::unsigned_integer, Kind::real}) {
    for (int bytes = kind == Kind::real ? 2 : 1; bytes <= 8; bytes *= 2) {
      for (const int lanes : {1, 2, 3, 4, 8, 16}) {
        if (const ElementType type{kind, bytes, lanes}; type.name() == name) return type;
      }
    }
  }
  return {};
}

std::string ElementType::name() const {
  constexpr std::array integers = {"char", "short", "int", "long"};
  constexpr std::array reals = {"", "half", "float", "double"};
  const auto size = static_cast<std::size_t>(std::countr_zero(static_cast<unsigned>(lane_bytes)));
  return fmt::format("{}{}{}", kind == Kind::unsigned_integer ? "u" : "",
                     (is_real() ? reals : integers).at(size),
                     lanes > 1 ? std::to_string(lanes) : "");
}

std::string ElementType::c_name() const {
  if (is_real() && lane_bytes > 2) return ElementType{kind, lane_bytes}.name();
  return fmt::format("{}int{}_t", kind == Kind::signed_integer ? "" : "u", 8 * lane_bytes);
}

double ElementType::number(const std::byte* numbers, std::int64_t index) const {
  return with_lane(*this, [&]<typename Lane>(Lane) {
    return static_cast<double>(lane_at<Lane>(numbers, index));
  });
}

std::string ElementType::text(const std::byte* numbers, std::int64_t index) const {
  return with_lane(
      *this, [&]<typename Lane>(Lane) { return fmt::to_string(lane_at<Lane>(numbers, index)); });
}

std::string ElementType::parse_lane(std::string_view text) const {
  return with_lane(*this, [&]<typename Lane>(Lane) {
    const std::optional<Lane> lane = parsed_lane<Lane>(trimmed(text));
    if (!lane) {
      throw InputError(fmt::format("{} is not a number of the type {}", excerpt(text),
                                   ElementType{kind, lane_bytes}.name()));
    }
    return std::string(reinterpret_cast<const char*>(&*lane), sizeof(Lane));
  });
}

void ElementType::fill(std::span<std::byte> numbers, Random random, bool positive) const {
  with_lane(*this, [&]<typename Lane>(Lane) {
    for (std::size_t at = 0; at < numbers.size(); at += sizeof(Lane)) {
      const Lane lane = random_lane<Lane>(random, positive);
      std::memcpy(&numbers[at], &lane, sizeof(Lane));
    }
  });
}

void ElementType::add_up(std::span<std::byte> numbers) const {
  with_lane(*this, [&]<typename Lane>(Lane) {
    std::conditional_t<std::is_integral_v<Lane>, std::uint64_t, double> sum = 0;
    for (std::int64_t i = 0; i < std::ssize(numbers) / std::int64_t{sizeof(Lane)}; ++i)
      sum += lane_at<Lane>(numbers.data(), i);
    const auto total = static_cast<Lane>(static_cast<decltype(lane_at<Lane>(nullptr, 0))>(sum));
    std::memcpy(numbers.data(), &total, sizeof(Lane));
  });
}

}  // namespace breakeven::user
