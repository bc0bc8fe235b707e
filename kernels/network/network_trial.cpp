#include "kernels/network/network_trial.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/network/check.h"
#include "kernels/problem.h"

namespace breakeven {
namespace {

Floats scaled_floats(std::int64_t count, float scale, Random& random) {
  Floats values(count);
  std::ranges::generate(values, [&] { return scale * random.symmetric(); });
  return values;
}

// The step of each call of one period. A step's calls are evenly spread, and steps that are due
// together run in the workload's order.
std::vector<int> call_order(const Workload& workload) {
  std::vector<std::pair<double, int>> due;
  for (int step = 0; step < std::ssize(workload.steps); ++step) {
    const auto count = static_cast<int>(std::ceil(workload.steps[step].calls));
    for (int call = 0; call < count; ++call) due.emplace_back(1.0 * call / count, step);
  }
  std::ranges::sort(due);
  std::vector<int> order(due.size());
  std::ranges::transform(due, order.begin(), [](const auto& call) { return call.second; });
  return order;
}

class NetworkTrial : public Trial {
 public:
  NetworkTrial(const NetworkFactory& make, const Case& id, const DevicePtr& device)
      : network_(shared_network(*id.network.workload)),
        streams_(id.streams),
        executor_(make(network_->stack(), id, device)),
        out_(streams_ * network_->stack().output_floats()) {
    Random random(2);
    x_ = scaled_floats(streams_ * network_->stack().input_floats(), 1, random);
    other_x_ = scaled_floats(std::ssize(x_), 1, random);
  }

  void run() override {
    std::swap(x_, other_x_);
    executor_->run(out_.data(), x_.data());
  }

  void check() override { check_network(*executor_, network_->stack(), streams_, Signs::mixed); }

 private:
  std::shared_ptr<const RandomNetwork> network_;
  int streams_;
  std::unique_ptr<NetworkExecutor> executor_;
  Floats out_;
  Floats x_;
  Floats other_x_;
};

}  // namespace

RandomNetwork::RandomNetwork(const Workload& workload)
    : arrays_(workload.steps.size()), stack_{.order = call_order(workload)} {
  // At this gain a signal neither dies away nor sticks to the bounds, where it would hide a wrong
  // sum: about a fifth of the outputs are clamped.
  constexpr double gain = 1.2;
  constexpr float bias_scale = 0.1F;
  Random random(1);
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const Shape& shape = workload.steps[i].shape;
    Arrays& arrays = arrays_[i];
    const double terms = std::max(1.0, static_cast<double>(shape.nonzeros()) / shape.rows());
    if (shape.is_sparse()) arrays.idx = random_sparse_index(shape, random);
    arrays.weights = random_weights(shape.format(), shape.weight_floats(),
                                    static_cast<float>(gain * std::sqrt(3 / terms)), random);
    arrays.bias = scaled_floats(shape.rows(), bias_scale, random);
    Matrix matrix = Matrix::of(shape, arrays.weights.data(), arrays.idx.data());
    matrix.input_range = 1;
    stack_.layers.push_back({.matrix = matrix,
                             .bias = arrays.bias.data(),
                             .activation = Activation::clamp,
                             .fits_input = true});
  }
}

std::shared_ptr<const RandomNetwork> shared_network(const Workload& workload) {
  thread_local std::map<std::string, std::weak_ptr<const RandomNetwork>> alive;
  std::erase_if(alive, [](const auto& known) { return known.second.expired(); });
  auto& known = alive[steps_text(workload)];
  auto network = known.lock();
  if (!network) known = network = std::make_shared<const RandomNetwork>(workload);
  return network;
}

std::unique_ptr<Trial> make_network_trial(const NetworkFactory& make, const Case& id,
                                          const DevicePtr& device) {
  return std::make_unique<NetworkTrial>(make, id, device);
}

}  // namespace breakeven
