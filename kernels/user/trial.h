// What the function's trial and the kernel's have in common.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>

#include "breakeven/error.h"
#include "kernels/trial.h"
#include "kernels/user/problem.h"

namespace breakeven::user {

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
