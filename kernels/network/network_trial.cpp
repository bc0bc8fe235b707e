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

class NetworkTrial : public Trial {
 public:
  NetworkTrial(const NetworkFactory& make, const Case& id, const DevicePtr& device)
      : network_(shared_network(*id.network.topology)),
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

RandomNetwork::RandomNetwork(const Topology& topology)
    : arrays_(topology.layers.size()), stack_{.order = topology.call_order()} {
  // At this gain a signal neither dies away nor sticks to the bounds, where it would hide a wrong
  // sum: about a fifth of the outputs are clamped.
  constexpr double gain = 1.2;
  constexpr float bias_scale = 0.1F;
  Random random(1);
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const Shape& shape = topology.layers[i].shape;
    Arrays& arrays = arrays_[i];
    const double terms = std::max(1.0, static_cast<double>(shape.nonzeros()) / shape.rows());
    if (shape.is_sparse()) arrays.idx = random_sparse_index(shape, random);
    arrays.weights = random_weights(shape.format(), shape.weight_floats(),
                                    static_cast<float>(gain * std::sqrt(3 / terms)), random);
    arrays.bias = scaled_floats(shape.rows(), bias_scale, random);
    const Matrix matrix = Matrix::of(shape, arrays.weights.data(), arrays.idx.data());
    cancel_input_offset(matrix, arrays.bias.data());
    stack_.layers.push_back({.matrix = matrix,
                             .bias = arrays.bias.data(),
                             .activation = Activation::clamp,
                             .fits_input = true});
  }
}

std::shared_ptr<const RandomNetwork> shared_network(const Topology& topology) {
  thread_local std::map<std::string, std::weak_ptr<const RandomNetwork>> alive;
  std::erase_if(alive, [](const auto& known) { return known.second.expired(); });
  auto& known = alive[topology_text(topology)];
  auto network = known.lock();
  if (!network) known = network = std::make_shared<const RandomNetwork>(topology);
  return network;
}

std::unique_ptr<Trial> make_network_trial(const NetworkFactory& make, const Case& id,
                                          const DevicePtr& device) {
  return std::make_unique<NetworkTrial>(make, id, device);
}

}  // namespace breakeven
