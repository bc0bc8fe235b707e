// It shares no arithmetic with the paths, so that it cannot share their mistakes.
#include "kernels/lpcnet/replay.h"

#include <numeric>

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

const Vector& shift_in(Vector& frames, const auto& newest) {
  std::ranges::copy(newest, std::shift_left(frames.begin(), frames.end(), std::ssize(newest)));
  return frames;
}

Vector recurrent_a(const Network& network, const Vector& state) {
  Vector out(network.gru_a_bias.begin(), network.gru_a_bias.end());
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] += network.gru_a_diagonal[i] * state[i % lpcnet::units_a];
  }
  const Matrix sparse{network.gru_a_shape, nullptr, network.gru_a_idx.data()};
  for_each_block(sparse, [&](int row, int col, std::int64_t first) {
    add_scaled(&out[row], &network.gru_a_weights[first], block_rows, state[col]);
  });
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

// Returns the largest error of a probability.
double check_draw(const FrameTrace::Sample& traced, const Vector& expected, double random) {
  double largest = 0;
  for (int level = 0; level < lpcnet::levels; ++level) {
    const double scale = expected[level] + lpcnet::probability_floor;
    const double error =
        require_near(traced.probabilities[level], expected[level],
                     replay_bounds::probability * scale, "the probability of level {}", level);
    largest = std::max(largest, error / scale);
  }
  const double from = std::accumulate(expected.begin(), expected.begin() + traced.excitation, 0.0);
  const double to = from + expected[traced.excitation];
  if (random >= from - replay_bounds::draw && random <= to + replay_bounds::draw) return largest;
  throw WrongAnswer(fmt::format(
      "the draw is level {}, which takes a random number from {:.6f} to {:.6f}, not {:.6f}",
      traced.excitation, from, to, random));
}

void check_state(const char* gru, const float* traced, const Vector& expected, double& largest) {
  for (std::size_t unit = 0; unit < expected.size(); ++unit) {
    largest = std::max(largest, require_near(traced[unit], expected[unit], replay_bounds::state,
                                             "the state of {}'s unit {}", gru, unit));
  }
}

}  // namespace
}  // namespace exact

void FrameReplay::check(const FrameInput& input, const FrameTrace& trace, const float* samples,
                        ReplayErrors& largest) {
  using namespace exact;
  Vector condition = tanh_layer(network_.conv1, shift_in(conv1_input_, input.features));
  condition = tanh_layer(network_.conv2, shift_in(conv2_input_, condition));
  condition = tanh_layer(network_.dense2, tanh_layer(network_.dense1, condition));
  const Vector frame_input_a = affine(network_.gru_a_condition, condition);
  int at = 0;
  try {
    for (; at < lpcnet::frame_samples; ++at) {
      const FrameTrace::Sample& traced = trace.samples[at];
      check_signal(input, traced, samples[at]);
      step_grus(traced, frame_input_a, condition);
      const double error = check_draw(traced, probabilities(network_, state_b_, input.sharpening),
                                      sample_random(input.seed, at));
      largest.probability = std::max(largest.probability, error);
      excitation_ = traced.excitation;
    }
    --at;
    check_state("gru_a", trace.state_a.data(), state_a_, largest.state);
    check_state("gru_b", trace.state_b.data(), state_b_, largest.state);
  } catch (const WrongAnswer& error) {
    throw WrongAnswer(fmt::format("wrong answer: stream {}, frame {}, sample {}: {}", stream_,
                                  frame_, at, error.what()));
  }
  ++frame_;
}

// Afterwards all three levels are known to be rows of their tables.
void FrameReplay::check_signal(const FrameInput& input, const FrameTrace::Sample& traced,
                               float sample) {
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
  require_near(sample, prediction + excitation, bound, "the output");
  history_.pop_back();
  history_.insert(history_.begin(), sample);
}

void FrameReplay::step_grus(const FrameTrace::Sample& traced, Vector input_a,
                            const Vector& condition) {
  constexpr int gates = Network::gates_a;
  const std::array<int, 3> rows = {traced.signal_level, traced.prediction_level, excitation_};
  for (std::size_t table = 0; table < rows.size(); ++table) {
    exact::add_scaled(input_a.data(), &network_.tables[table][rows[table] * gates], gates, 1);
  }
  exact::update_gru(state_a_, input_a, exact::recurrent_a(network_, state_a_));

  Vector joined = state_a_;
  joined.insert(joined.end(), condition.begin(), condition.end());
  exact::update_gru(state_b_, exact::affine(network_.gru_b_input, joined),
                    exact::affine(network_.gru_b_recurrent, state_b_));
}

}  // namespace breakeven
