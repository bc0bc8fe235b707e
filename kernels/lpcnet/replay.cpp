// It shares no arithmetic with the paths, so that it cannot share their mistakes.
#include "kernels/lpcnet/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "breakeven/error.h"

namespace breakeven {
namespace exact {
namespace {

using Vector = std::vector<double>;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
// Three times as fast as std::tanh, and as good in absolute terms.
double tanh(double x) { return 2 * sigmoid(2 * x) - 1; }

double unrounded_level(double value) {
  const double distance = 128 * std::log1p(255 * std::abs(value)) / std::log(256.0);
  return std::clamp(128 + std::copysign(distance, value), 0.0, 255.0);
}

double value_of(int level) {
  return std::copysign((std::pow(256.0, std::abs(level - 128) / 128.0) - 1) / 255, level - 128);
}

void add_scaled(double* sum, const float* values, int count, double factor) {
  for (int i = 0; i < count; ++i) sum[i] += values[i] * factor;
}

Vector affine(const DenseLayer& layer, const Vector& x) {
  Vector out(layer.bias.begin(), layer.bias.end());
  for (int j = 0; j < layer.cols; ++j) {
    add_scaled(out.data(), &layer.weights[j * layer.rows], layer.rows, x[j]);
  }
  return out;
}

Vector tanh_layer(const DenseLayer& layer, const Vector& x) {
  Vector out = affine(layer, x);
  for (double& value : out) value = tanh(value);
  return out;
}

template <typename Frame>
void shift_in(Vector& frames, const Frame& newest) {
  frames.erase(frames.begin(), frames.begin() + static_cast<std::ptrdiff_t>(newest.size()));
  frames.insert(frames.end(), newest.begin(), newest.end());
}

Vector recurrent_a(const Network& network, const Vector& state) {
  Vector out(network.gru_a_bias.begin(), network.gru_a_bias.end());
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] += network.gru_a_diagonal[i] * state[i % lpcnet::units_a];
  }
  const int* idx = network.gru_a_idx.data();
  const float* weights = network.gru_a_weights.data();
  for (std::size_t row = 0; row < out.size(); row += block_rows) {
    for (int count = *idx++; count > 0; --count, weights += block_rows) {
      add_scaled(&out[row], weights, block_rows, state[*idx++]);
    }
  }
  return out;
}

void update_gru(Vector& state, const Vector& input, const Vector& recur) {
  const std::size_t units = state.size();
  for (std::size_t i = 0; i < units; ++i) {
    const double z = sigmoid(input[i] + recur[i]);
    const double r = sigmoid(input[units + i] + recur[units + i]);
    const double candidate = tanh(input[2 * units + i] + r * recur[2 * units + i]);
    state[i] = z * state[i] + (1 - z) * candidate;
  }
}

void normalise(Vector& shares) {
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= sum;
}

Vector probabilities(const Network& network, const Vector& state_b, double sharpening) {
  const Vector channels = tanh_layer(network.dual_fc, state_b);
  const auto scaled = [&](int row) { return channels[row] * network.dual_fc_factor[row]; };
  Vector shares(lpcnet::levels);
  for (int i = 0; i < lpcnet::levels; ++i) {
    shares[i] = std::exp(sharpening * (scaled(i) + scaled(lpcnet::levels + i)));
  }
  normalise(shares);
  for (double& share : shares) share = std::max(share - lpcnet::probability_floor, 0.0);
  normalise(shares);
  return shares;
}

void require_level(const char* name, int level, double value, double uncertainty) {
  constexpr double slack = 0.5 + replay_bounds::level;
  if (level >= unrounded_level(value - uncertainty) - slack &&
      level <= unrounded_level(value + uncertainty) + slack) {
    return;
  }
  throw WrongAnswer(fmt::format("the {} level is {}, which is not {:.4f} rounded", name, level,
                                unrounded_level(value)));
}

}  // namespace
}  // namespace exact

void FrameReplay::check(const FrameInput& input, const FrameTrace& trace, const float* samples) {
  const Vector condition = next_condition(input);
  const Vector frame_input_a = exact::affine(network_->gru_a_condition, condition);
  int at = 0;
  try {
    for (; at < lpcnet::frame_samples; ++at) {
      const FrameTrace::Sample& traced = trace.samples[at];
      check_signal(input, traced, samples[at]);
      step_grus(traced, frame_input_a, condition);
      check_draw(input, traced, sample_random(input.seed, at));
    }
    --at;
    check_state("gru_a", trace.state_a.data(), state_a_);
    check_state("gru_b", trace.state_b.data(), state_b_);
  } catch (const WrongAnswer& error) {
    throw WrongAnswer(fmt::format("frame {}, sample {}: {}", frame_, at, error.what()));
  }
  ++frame_;
}

FrameReplay::Vector FrameReplay::next_condition(const FrameInput& input) {
  using exact::tanh_layer;
  exact::shift_in(conv1_input_, input.features);
  exact::shift_in(conv2_input_, tanh_layer(network_->conv1, conv1_input_));
  return tanh_layer(network_->dense2,
                    tanh_layer(network_->dense1, tanh_layer(network_->conv2, conv2_input_)));
}

// Afterwards all three levels are known to be rows of their tables.
void FrameReplay::check_signal(const FrameInput& input, const FrameTrace::Sample& traced,
                               double sample) {
  double prediction = 0;
  double magnitude = 0;
  for (int k = 0; k < lpcnet::lpc_order; ++k) {
    prediction -= input.lpc[k] * history_[k];
    magnitude += std::abs(input.lpc[k] * history_[k]);
  }
  exact::require_level("signal", traced.signal_level, history_[0], 0);
  exact::require_level("prediction", traced.prediction_level, prediction,
                       replay_bounds::sample * magnitude);
  if (traced.excitation < 0 || traced.excitation >= lpcnet::levels) {
    throw WrongAnswer(fmt::format("the excitation is {}, which is no level", traced.excitation));
  }
  const double excitation = exact::value_of(traced.excitation);
  const double bound = replay_bounds::sample * (magnitude + std::abs(excitation) + 1.0 / 255);
  if (!(std::abs(sample - (prediction + excitation)) <= bound)) {
    throw WrongAnswer(fmt::format("the output is {:.9g}, not {:.9g} within {:.2g}", sample,
                                  prediction + excitation, bound));
  }
  history_.pop_back();
  history_.insert(history_.begin(), sample);
}

void FrameReplay::step_grus(const FrameTrace::Sample& traced, Vector input_a,
                            const Vector& condition) {
  constexpr int gates = 3 * lpcnet::units_a;
  const std::array<int, 3> rows = {traced.signal_level, traced.prediction_level, excitation_};
  for (std::size_t table = 0; table < rows.size(); ++table) {
    exact::add_scaled(input_a.data(), &network_->tables[table][rows[table] * gates], gates, 1);
  }
  exact::update_gru(state_a_, input_a, exact::recurrent_a(*network_, state_a_));

  Vector joined = state_a_;
  joined.insert(joined.end(), condition.begin(), condition.end());
  exact::update_gru(state_b_, exact::affine(network_->gru_b_input, joined),
                    exact::affine(network_->gru_b_recurrent, state_b_));
}

void FrameReplay::check_draw(const FrameInput& input, const FrameTrace::Sample& traced,
                             double random) {
  const Vector expected = exact::probabilities(*network_, state_b_, input.sharpening);
  for (int level = 0; level < lpcnet::levels; ++level) {
    const double scale = expected[level] + lpcnet::probability_floor;
    const double error = std::abs(traced.probabilities[level] - expected[level]) / scale;
    if (!(error <= replay_bounds::probability)) {
      throw WrongAnswer(fmt::format("the probability of level {} is {}, not {:.9g} within {:.2g}",
                                    level, traced.probabilities[level], expected[level],
                                    replay_bounds::probability * scale));
    }
    errors_.probability = std::max(errors_.probability, error);
  }
  excitation_ = traced.excitation;
  const double from = std::accumulate(expected.begin(), expected.begin() + excitation_, 0.0);
  const double to = from + expected[excitation_];
  if (random < from - replay_bounds::draw || random > to + replay_bounds::draw) {
    throw WrongAnswer(
        fmt::format("the draw is level {}, which takes a random number from {:.6f} to {:.6f}, not "
                    "{:.6f}",
                    excitation_, from, to, random));
  }
}

void FrameReplay::check_state(const char* name, const float* traced, const Vector& expected) {
  for (std::size_t unit = 0; unit < expected.size(); ++unit) {
    const double error = std::abs(traced[unit] - expected[unit]);
    if (!(error <= replay_bounds::state)) {
      throw WrongAnswer(fmt::format("the state of {}'s unit {} is {}, not {:.9g} within {:.2g}",
                                    name, unit, traced[unit], expected[unit],
                                    replay_bounds::state));
    }
    errors_.state = std::max(errors_.state, error);
  }
}

}  // namespace breakeven
