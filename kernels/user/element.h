// OpenCL C's scalar and vector types, as bytes on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernels/random.h"

namespace breakeven::user {

/// The numbers of an array are counted through all of its lanes, padding included.
struct ElementType {
  enum class Kind { signed_integer, unsigned_integer, real };
  Kind kind = Kind::real;
  int lane_bytes = 4;
  int lanes = 1;

  /// "float", "uchar4". Empty for any other type.
  static std::optional<ElementType> named(std::string_view name);
  [[nodiscard]] std::string name() const;
  /// Of one lane, in C: "float", "int32_t". A half is its bits, "uint16_t".
  [[nodiscard]] std::string c_name() const;

  /// A vector of three takes the room of four.
  [[nodiscard]] int stored_lanes() const { return lanes == 3 ? 4 : lanes; }
  [[nodiscard]] std::int64_t bytes() const { return std::int64_t{lane_bytes} * stored_lanes(); }
  [[nodiscard]] bool is_real() const { return kind == Kind::real; }
  [[nodiscard]] bool is_padding(std::int64_t index) const { return lanes == 3 && index % 4 == 3; }

  /// A 64-bit integer is rounded; `text` is exact.
  [[nodiscard]] double number(const std::byte* numbers, std::int64_t index) const;
  [[nodiscard]] std::string text(const std::byte* numbers, std::int64_t index) const;
  /// The bytes of one lane. Throws InputError for a text that is no such number.
  [[nodiscard]] std::string parse_lane(std::string_view text) const;

  /// Reals are in (-1, 1). Signed integers have at most 16 bits, so that a product of two does not
  /// overflow, and unsigned ones all of theirs. None is 0.
  void fill(std::span<std::byte> numbers, Random random, bool positive) const;

  /// Replaces the first number by the sum of all.
  void add_up(std::span<std::byte> numbers) const;

  bool operator==(const ElementType&) const = default;
};

}  // namespace breakeven::user
