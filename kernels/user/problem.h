// Seeded arguments for one size, and what the user's CPU function makes of them.
#pragma once

#include <cfenv>
#include <memory>
#include <optional>

#include "kernels/aligned.h"
#include "kernels/user/description.h"

namespace breakeven::user {

/// An argument between two margins, which catch an access just outside an array.
class Argument {
 public:
  /// A launch that is rounded up to the largest work-group stays inside it.
  static constexpr std::int64_t margin_elements = 1024;

  Argument(const ElementType& type, std::int64_t bytes)
      : margin_(margin_elements * type.bytes()), memory_(bytes + 2 * margin_) {}

  std::span<std::byte> whole() { return memory_; }
  std::span<std::byte> before() { return whole().first(margin_); }
  std::span<std::byte> inside() { return whole().subspan(margin_, bytes()); }
  std::span<std::byte> after() { return whole().last(margin_); }
  std::byte* data() { return &memory_[margin_]; }
  [[nodiscard]] const std::byte* data() const { return &memory_[margin_]; }
  [[nodiscard]] std::size_t bytes() const { return memory_.size() - 2 * margin_; }
  [[nodiscard]] std::size_t margin_bytes() const { return margin_; }

 private:
  std::size_t margin_;
  Bytes memory_;
};

/// By parameter.
using Arguments = std::vector<Argument>;

struct ExpectedArray;

class UserProblem {
 public:
  /// Calls the function. Throws WrongAnswer where it reaches outside an array, changes an input,
  /// reads an array that is said to be only written, or gives nothing that a check could fail on.
  /// `kernel` must outlive it.
  UserProblem(const Description& kernel, Entry* function, std::int64_t n);
  UserProblem(const UserProblem&) = delete;

  [[nodiscard]] const Description& kernel() const { return kernel_; }
  [[nodiscard]] const Sizes& sizes() const { return sizes_; }
  [[nodiscard]] std::int64_t n() const { return n_; }
  /// What every call starts from.
  [[nodiscard]] const Arguments& start() const { return start_; }
  /// After this many steps the outputs are compared: all, unless rounding errors build up in them.
  [[nodiscard]] std::int64_t checked_steps() const { return checked_steps_; }

  /// Names the array, the place and both values; empty where they agree. `who` made `found`.
  [[nodiscard]] std::string mismatch(const Arguments& found, std::string_view who) const;
  /// The arguments after the checked steps of this function.
  [[nodiscard]] Arguments called(Entry* function, Arguments arguments,
                                 int rounding = FE_TONEAREST) const;
  /// Throws WrongAnswer where a call that began with `start` has changed a margin or an input.
  void check_untouched(const Arguments& found, std::string_view who) const;

 private:
  /// What is allowed for the function's own rounding.
  enum class Leeway { none, measured, widest };
  using Place = std::pair<const ExpectedArray*, std::int64_t>;

  void fill(bool positive);
  void find_expected();
  void check_reads() const;
  /// Refills what the results must not depend on: an array's margins, or an output's contents.
  void disturb(Arguments& arguments, std::size_t index, bool contents) const;
  [[nodiscard]] std::optional<Place> first_mismatch(const Arguments& found, Leeway leeway) const;
  /// The function's results where every operation rounds in one direction.
  [[nodiscard]] const Arguments& rounded(int direction) const;

  const Description& kernel_;
  Entry* function_;
  std::int64_t n_;
  Sizes sizes_;
  std::int64_t checked_steps_;
  bool positive_ = false;
  Arguments start_;
  Arguments expected_;
  std::vector<std::shared_ptr<const ExpectedArray>> outputs_;
  mutable std::map<int, Arguments> rounded_;
};

}  // namespace breakeven::user
