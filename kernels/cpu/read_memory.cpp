#include "kernels/cpu/read_memory.h"

#include <fmt/format.h>

#include "breakeven/error.h"
#include "kernels/aligned.h"
#include "kernels/cpu/kernels.h"
#include "kernels/random.h"

namespace breakeven {
namespace {

// The values are 1, 0 and -1 at random, so that their sum is exact in any order.
class CpuReadTrial final : public Trial {
 public:
  explicit CpuReadTrial(std::int64_t bytes) : values_((bytes + sizeof(float) - 1) / sizeof(float)) {
    Random random(1);
    for (float& value : values_) {
      value = static_cast<float>(random.bits() % 3) - 1;
      expected_ += value;
    }
  }

  void run() override { sum_ = add_up_(values_.data(), values_.size()); }

  void check() override {
    run();
    if (sum_ == expected_) return;
    throw WrongAnswer(fmt::format("wrong answer: the sum is {}, not {}", sum_, expected_));
  }

 private:
  decltype(CpuKernels::sum) add_up_ = table_for<CpuKernels>(best_set()).sum;
  Floats values_;
  double expected_ = 0;
  float sum_ = 0;
};

}  // namespace

std::unique_ptr<Trial> make_cpu_read_trial(std::int64_t bytes) {
  return std::make_unique<CpuReadTrial>(bytes);
}

}  // namespace breakeven
