#include "kernels/operator_trial.h"

#include <limits>

#include "cases/operator_rates.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/network/activation.h"
#include "kernels/reference.h"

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

}  // namespace

void check_operator(Operation operation, Floats& values, const std::function<void()>& apply) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = input_at(i);
  apply();
  std::array<double, distinct_inputs> exact{};
  for (std::size_t i = 0; i < distinct_inputs; ++i) exact[i] = exact_value(operation, input_at(i));
  for (std::size_t i = 0; i < values.size(); ++i) {
    require_near(values[i], exact[i % distinct_inputs], 1e-4, "wrong answer: value {}", i);
  }
}

std::unique_ptr<Trial> make_host_operator_trial(const Case& id, const DevicePtr& /*device*/) {
  const int parts = traits_of(id.path).threaded ? pool_threads(id.cores) : 1;
  const auto activate = table_for<ActivationKernels>(best_set()).activate;
  const Response response = {
      id.operation == Operation::relu ? ResponseCurve::bounded_line : ResponseCurve::sigmoid, 0,
      std::numeric_limits<float>::max()};
  return trial_of([=, values = Floats((id.bytes + 3) / sizeof(float), 1.0F)](bool checks) mutable {
    const auto apply_part = [&](int part) {
      const std::size_t first = values.size() * part / parts;
      activate(values.data() + first, values.size() * (part + 1) / parts - first, response);
    };
    const auto apply = [&] { parts > 1 ? run_parts(parts, apply_part) : apply_part(0); };
    checks ? check_operator(id.operation, values, apply) : apply();
  });
}

}  // namespace breakeven
