// An executor made from a function.
#pragma once

#include <memory>
#include <utility>

#include "breakeven/executor.h"

namespace breakeven {

/// Its `run` is `function(out, x)`.
template <typename Function>
std::unique_ptr<Executor> executor_of(Function function) {
  class FunctionExecutor final : public Executor {
   public:
    explicit FunctionExecutor(Function&& of) : function_(std::move(of)) {}
    void run(float* out, const float* x) override { function_(out, x); }

   private:
    Function function_;
  };
  return std::make_unique<FunctionExecutor>(std::move(function));
}

}  // namespace breakeven
