// The scalar part of a sample on the host: prediction, mu-law and the rows that they pick.
#pragma once

#include "kernels/lpcnet/frame.h"

namespace breakeven {

/// The recent samples of one stream. For each sample, call `begin` and then `finish`.
class Signal {
 public:
  /// Predicts the next sample, and picks the three `table_rows` of gru_a's input. `traced` may be
  /// null.
  void begin(const Network& network, const FrameInput& input, const float** table_rows,
             FrameTrace::Sample* traced) {
    std::array<float, 4> sums{};
    for (int k = 0; k < lpcnet::lpc_order; k += 4) {
      for (int i = 0; i < 4; ++i) sums[i] += input.lpc[k + i] * history_[k + i];
    }
    prediction_ = -((sums[0] + sums[2]) + (sums[1] + sums[3]));

    const std::array levels = {level_of(history_[0]), level_of(prediction_), excitation_};
    for (int i = 0; i < 3; ++i) table_rows[i] = &network.tables[i][levels[i] * 3 * lpcnet::units_a];
    if (traced == nullptr) return;
    traced->signal_level = levels[0];
    traced->prediction_level = levels[1];
  }

  /// Returns the sample.
  float finish(int excitation, FrameTrace::Sample* traced) {
    if (traced != nullptr) traced->excitation = excitation;
    excitation_ = excitation;
    std::shift_right(history_.begin(), history_.end(), 1);
    const auto from_middle = static_cast<float>(excitation - 128);
    const float size = (std::exp2(std::abs(from_middle) / 16) - 1) / 255;
    return history_[0] = prediction_ + std::copysign(size, from_middle);
  }

 private:
  static int level_of(float value) {
    const float level = 128.5F + std::copysign(16 * std::log2(1 + 255 * std::abs(value)), value);
    // In this order a NaN from a faulty device becomes level 0, and picks no row outside the table.
    return static_cast<int>(std::max(0.0F, std::min(level, 255.0F)));
  }

  std::array<float, lpcnet::lpc_order> history_{};  ///< the newest first
  float prediction_ = 0;
  int excitation_ = lpcnet::levels / 2;
};

}  // namespace breakeven
