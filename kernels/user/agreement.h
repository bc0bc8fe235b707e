// Whether two versions of one array agree.
#pragma once

#include "kernels/user/arguments.h"

namespace breakeven::user {

/// What the CPU function left in an array, and how far each number of another version may be from
/// that. The arguments must outlive it.
class ExpectedArray {
 public:
  /// A `tolerance` below 0 is the type's default. `steps` calls lie between `start` and `end`.
  ExpectedArray(const Parameter& parameter, const Argument& start, const Argument& end,
                double tolerance, std::int64_t steps);

  /// The numbers that are compared.
  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] double tolerance() const { return tolerance_; }
  /// The most that the function's own rounding may excuse.
  [[nodiscard]] double widest_tolerance() const;

  /// `extra` is an absolute error that is allowed as well.
  [[nodiscard]] bool agrees(const Argument& found, std::int64_t index, double tolerance,
                            double extra = 0) const;

 private:
  [[nodiscard]] double typical_magnitude(bool of_change) const;

  ElementType type_;
  const Argument* start_;
  const Argument* end_;
  bool in_place_;
  std::int64_t count_;
  double tolerance_;
  std::int64_t steps_;
  double typical_value_;
  double typical_change_;
};

}  // namespace breakeven::user
