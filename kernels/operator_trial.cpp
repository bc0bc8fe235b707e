#include "kernels/operator_trial.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "breakeven/error.h"
#include "cases/operator_rates.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/network/activation.h"

namespace breakeven {
namespace {

// The inputs repeat after a prime count, so that the reference is short and a shift still shows.
constexpr std::size_t distinct_inputs = 251;

float input_at(std::size_t index) { return static_cast<float>(index % distinct_inputs) / 32 - 4; }

double exact_value(Operation operation, double x) {
  if (operation == Operation::relu) return std::max(x, 0.0);
  if (operation == Operation::sigmoid) return 1 / (1 + std::exp(-x));
  return 1 + (x - 1) * std::pow(multiply_add_factor, multiply_adds_a_value);
}

class HostOperatorTrial final : public OperatorTrial {
 public:
  explicit HostOperatorTrial(const Case& id)
      : OperatorTrial(id), parts_(traits_of(id.path).threaded ? pool_threads() : 1) {
    if (id.cores > 0) parts_ = std::min(parts_, id.cores);
  }

  void run() override {
    const Response response = {
        operation_ == Operation::relu ? ResponseCurve::bounded_line : ResponseCurve::sigmoid, 0,
        std::numeric_limits<float>::max()};
    const auto apply = [&](int part) {
      const std::size_t first = values_.size() * part / parts_;
      activate_(values_.data() + first, values_.size() * (part + 1) / parts_ - first, response);
    };
    parts_ > 1 ? run_parts(parts_, apply) : apply(0);
  }

 private:
  decltype(ActivationKernels::activate) activate_ =
      table_for<ActivationKernels>(best_set()).activate;
  int parts_;
};

}  // namespace

OperatorTrial::OperatorTrial(const Case& id)
    : operation_(id.operation), values_((id.bytes + sizeof(float) - 1) / sizeof(float), 1.0F) {}

void OperatorTrial::check() {
  for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = input_at(i);
  apply_once();
  std::array<double, distinct_inputs> expected{};
  for (std::size_t i = 0; i < distinct_inputs; ++i)
    expected[i] = exact_value(operation_, input_at(i));
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (std::abs(values_[i] - expected[i % distinct_inputs]) <= 1e-4) continue;
    throw WrongAnswer(fmt::format("wrong answer: value {} is {}, not {}", i, values_[i],
                                  expected[i % distinct_inputs]));
  }
}

std::unique_ptr<Trial> make_host_operator_trial(const Case& id, const DevicePtr& /*device*/) {
  return std::make_unique<HostOperatorTrial>(id);
}

}  // namespace breakeven
