#include "kernels/network/network_trial.h"

#include <array>
#include <numbers>
#include <numeric>

#include "kernels/network/check.h"
#include "kernels/problem.h"

namespace breakeven {
namespace {

bool has_nearly_whole_calls(const Workload& workload, int periods) {
  Workload rounded_away = workload;
  for (Step& step : rounded_away.steps) {
    step.calls = std::abs(std::round(step.calls * periods) / periods - step.calls);
  }
  return std::ranges::all_of(
      std::array{&Workload::multiply_adds, &Workload::calls, &Workload::upload_bytes,
                 &Workload::download_bytes},
      [&](auto total) { return (rounded_away.*total)() <= 0.02 * (workload.*total)(); });
}

int periods_in_cycle(const Workload& workload) {
  const double busy_share = std::ranges::max(workload.steps, {}, &Step::calls).calls;
  for (int periods = 1; periods <= 1000 / std::clamp(busy_share, 0.01, 1.0); ++periods) {
    if (has_nearly_whole_calls(workload, periods)) return periods;
  }
  throw InputError("a step runs in too few of the periods to be timed; give a longer period");
}

// One run is one period, and one round trip. Each kind of period has an executor of its own.
class NetworkTrial : public Trial {
 public:
  NetworkTrial(const NetworkFactory& make, const Case& id, const DevicePtr& device)
      : network_(shared_network(*id.network.workload)),
        streams_(id.streams),
        cycle_(cycle_of(*id.network.workload)),
        out_(streams_ * network_->stack().output_floats()) {
    for (const std::vector<int>& calls : cycle_.kinds) {
      const Stack& stack = stacks_.emplace_back(network_->period(calls));
      executors_.push_back(stack.calls() > 0 ? make(stack, id, device) : nullptr);
    }
    Random random(2);
    x_ = random_floats(streams_ * network_->stack().input_floats(), random);
    other_x_ = random_floats(std::ssize(x_), random);
  }

  void run() override {
    NetworkExecutor* executor = executors_[cycle_.periods[turn_]].get();
    if (++turn_ == cycle_.periods.size()) turn_ = 0;
    if (executor == nullptr) return;
    std::swap(x_, other_x_);
    executor->run(out_.data(), x_.data());
  }

  [[nodiscard]] int runs_in_cycle() const override {
    return static_cast<int>(cycle_.periods.size());
  }

  void check() override {
    for (std::size_t kind = 0; kind < stacks_.size(); ++kind) {
      if (executors_[kind]) check_network(*executors_[kind], stacks_[kind], streams_, Signs::mixed);
    }
  }

 private:
  std::shared_ptr<const RandomNetwork> network_;
  int streams_;
  PeriodCycle cycle_;
  std::size_t turn_ = 0;
  std::vector<Stack> stacks_;
  std::vector<std::unique_ptr<NetworkExecutor>> executors_;
  Floats out_;
  Floats x_;
  Floats other_x_;
};

}  // namespace

PeriodCycle cycle_of(const Workload& workload) {
  const int count = periods_in_cycle(workload);
  // Multiples of the golden ratio fill the unit interval evenly, however few of them are taken.
  std::vector<int> by_load(count);
  std::iota(by_load.begin(), by_load.end(), 0);
  std::ranges::sort(by_load, {},
                    [](int period) { return std::fmod(period * std::numbers::phi, 1); });
  PeriodCycle cycle{.periods = std::vector<int>(count)};
  for (int rank = 0; rank < count; ++rank) {
    std::vector<int> calls(workload.steps.size());
    std::ranges::transform(workload.steps, calls.begin(), [&](const Step& step) {
      return static_cast<int>((std::llround(step.calls * count) + count - 1 - rank) / count);
    });
    if (rank == 0 || calls != cycle.kinds.back()) cycle.kinds.push_back(calls);
    cycle.periods[by_load[rank]] = static_cast<int>(cycle.kinds.size() - 1);
  }
  return cycle;
}

RandomNetwork::RandomNetwork(const Workload& workload)
    : arrays_(workload.steps.size()), steps_(workload.steps) {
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
    arrays.bias = random_floats(shape.rows(), random, bias_scale);
    Matrix matrix = Matrix::of(shape, arrays.weights.data(), arrays.idx.data());
    matrix.input_range = 1;
    layers_.push_back({.matrix = matrix,
                       .bias = arrays.bias.data(),
                       .activation = Activation::clamp,
                       .fits_input = true});
  }
  stack_ = period(cycle_of(workload).kinds.front());
}

// A step's calls are evenly spread, but a recurrent one's follow each other. Steps that are due
// together run in the workload's order.
Stack RandomNetwork::period(const std::vector<int>& calls) const {
  Stack stack;
  std::vector<std::pair<double, int>> due;
  double upload_bytes = 0;
  double download_bytes = 0;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const double spread = steps_[i].op == Operator::recurrent ? 0 : 1;
    for (int call = 0; call < calls[i]; ++call)
      due.emplace_back(spread * call / calls[i], stack.layers.size());
    if (calls[i] > 0) stack.layers.push_back(layers_[i]);
    upload_bytes += calls[i] * steps_[i].upload_bytes;
    download_bytes += calls[i] * steps_[i].download_bytes;
  }
  std::ranges::sort(due);
  for (const auto& call : due) stack.order.push_back(call.second);
  // Even a round trip without data starts and ends with a word.
  const auto floats = [](double bytes) { return std::max(1LL, (std::llround(bytes) + 3) / 4); };
  stack.upload_floats = floats(upload_bytes);
  stack.download_floats = floats(download_bytes);
  return stack;
}

std::shared_ptr<const RandomNetwork> shared_network(const Workload& workload) {
  return shared_while_held<const RandomNetwork>(steps_text(workload), workload);
}

std::unique_ptr<Trial> make_network_trial(const NetworkFactory& make, const Case& id,
                                          const DevicePtr& device) {
  return std::make_unique<NetworkTrial>(make, id, device);
}

}  // namespace breakeven
