#include "kernels/lpcnet/stream_signal.h"

#include <algorithm>
#include <cmath>

namespace breakeven {
namespace {

int mu_law_level(float value) {
  const float distance = 16 * std::log2(1 + 255 * std::abs(value));
  // In this order a NaN from a faulty device becomes level 0, and picks no row outside the table.
  return static_cast<int>(std::max(0.0F, std::min(128.5F + std::copysign(distance, value), 255.F)));
}

float mu_law_value(int level) {
  const float size = (std::exp2(static_cast<float>(std::abs(level - 128)) / 16) - 1) / 255;
  return std::copysign(size, static_cast<float>(level - 128));
}

}  // namespace

Signal::TableRows Signal::begin(const Network& network, const FrameInput& input,
                                FrameTrace::Sample* traced) {
  std::array<float, 4> sums{};
  for (int k = 0; k < lpcnet::lpc_order; k += 4) {
    for (int i = 0; i < 4; ++i) sums[i] += input.lpc[k + i] * history_[k + i];
  }
  prediction_ = -((sums[0] + sums[2]) + (sums[1] + sums[3]));

  const int signal_level = mu_law_level(history_[0]);
  const int prediction_level = mu_law_level(prediction_);
  if (traced != nullptr) {
    traced->signal_level = signal_level;
    traced->prediction_level = prediction_level;
  }
  constexpr int row_floats = 3 * lpcnet::units_a;
  return {&network.tables[0][signal_level * row_floats],
          &network.tables[1][prediction_level * row_floats],
          &network.tables[2][excitation_ * row_floats]};
}

float Signal::finish(int excitation, FrameTrace::Sample* traced) {
  if (traced != nullptr) traced->excitation = excitation;
  excitation_ = excitation;
  std::copy_backward(history_.begin(), history_.end() - 1, history_.end());
  return history_[0] = prediction_ + mu_law_value(excitation);
}

void shift_frame_in(float* frames, const float* newest, int frame_floats) {
  std::copy(frames + frame_floats, frames + 3 * frame_floats, frames);
  std::copy_n(newest, frame_floats, frames + 2 * frame_floats);
}

}  // namespace breakeven
