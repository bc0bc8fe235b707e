// Seeded arguments for one size, and what the user's CPU function makes of them.
#pragma once

#include <memory>
#include <string>

#include "kernels/user/arguments.h"

namespace breakeven::user {

class UserProblem {
 public:
  /// Calls the function. Throws WrongAnswer where it reaches outside an array, changes an input,
  /// reads an array that is said to be only written, or gives nothing to compare.
  UserProblem(std::shared_ptr<const Description> kernel, Entry* function, std::int64_t n);

  [[nodiscard]] const Description& kernel() const { return *kernel_; }
  [[nodiscard]] std::int64_t n() const { return n_; }
  [[nodiscard]] const Sizes& sizes() const { return sizes_; }
  /// What every call starts from.
  [[nodiscard]] const Arguments& start() const { return start_; }

  /// Throws WrongAnswer, naming the array, the place and both values. `who` made `found`.
  void check_outputs(const Arguments& found, std::string_view who) const;
  /// Throws WrongAnswer where a call that began with `start` has changed a margin or an input.
  void check_untouched(const Arguments& found, std::string_view who) const;

 private:
  void fill(bool positive);
  [[nodiscard]] Arguments called(Arguments arguments) const;
  [[nodiscard]] double finite_share() const;
  void check_reads() const;
  /// Refills what the results must not depend on: an array's margins, or an output's contents.
  void disturb(Arguments& arguments, std::size_t index, bool contents) const;
  /// Empty where they agree.
  [[nodiscard]] std::string mismatch(const Arguments& found, std::string_view who) const;

  std::shared_ptr<const Description> kernel_;
  Entry* function_;
  std::int64_t n_;
  Sizes sizes_;
  bool positive_ = false;
  Arguments start_;
  Arguments expected_;
};

}  // namespace breakeven::user
