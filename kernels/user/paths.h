// The paths of the operation `user`, and what their trials have in common.
#pragma once

#include <cstring>

#include "breakeven/error.h"
#include "kernels/catalog.h"
#include "kernels/user/problem.h"

namespace breakeven::user {

/// The CPU function's builds first, and then the kernel on each memory mode. The file holds a
/// packed `Description`.
Catalog user_paths(const std::string& description_file);

/// What all of those paths share.
struct UserWork {
  Description kernel;
  Entry* function;
  /// The cases of one size are set up one after the other, so only the latest problem is kept.
  std::shared_ptr<const UserProblem> latest;

  std::shared_ptr<const UserProblem> problem(std::int64_t n);
};

/// One for each memory mode.
void add_kernel_paths(Catalog& entries, const std::shared_ptr<UserWork>& work);

/// Each has arrays of its own, in ordinary memory. One that is both read and written is restored
/// before each call, off the clock: its values could otherwise die away, or come sorted.
class UserTrial : public Trial {
 public:
  explicit UserTrial(std::shared_ptr<const UserProblem> problem)
      : problem_(std::move(problem)), arguments_(problem_->start()) {}

  [[nodiscard]] bool needs_restoring() const override {
    return std::ranges::count(parameters(), Role::both, &Parameter::role) > 0;
  }
  void restore() override { reset(Role::both); }
  void run() override { run_steps(problem_->kernel().steps); }

 protected:
  virtual void run_steps(std::int64_t steps) = 0;

  [[nodiscard]] const std::vector<Parameter>& parameters() const {
    return problem_->kernel().parameters;
  }

  void run_and_compare(std::string_view who) {
    reset(Role::both);
    reset(Role::output);
    run_steps(problem_->checked_steps());
    const std::string mismatch = problem_->mismatch(arguments_, who);
    if (!mismatch.empty()) throw WrongAnswer(mismatch);
  }

  std::shared_ptr<const UserProblem> problem_;
  Arguments arguments_;

 private:
  void reset(Role role) {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (parameters()[i].role != role) continue;
      std::memcpy(arguments_[i].data(), problem_->start()[i].data(), arguments_[i].bytes());
    }
  }
};

}  // namespace breakeven::user
