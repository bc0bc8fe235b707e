// The scalar part of a sample on the host: prediction, mu-law and the rows that they pick.
#pragma once

#include <array>

#include "kernels/lpcnet/frame.h"

namespace breakeven {

/// The recent samples of one stream. For each sample, call `begin` and then `finish`.
class Signal {
 public:
  using TableRows = std::array<const float*, 3>;

  /// Predicts the next sample, and returns the rows of gru_a's input. `traced` may be null.
  TableRows begin(const Network& network, const FrameInput& input, FrameTrace::Sample* traced);

  /// Returns the sample.
  float finish(int excitation, FrameTrace::Sample* traced);

 private:
  std::array<float, lpcnet::lpc_order> history_{};  ///< the newest first
  float prediction_ = 0;
  int excitation_ = lpcnet::levels / 2;
};

/// Drops the oldest of a convolution's three frames of input, and appends the newest.
void shift_frame_in(float* frames, const float* newest, int frame_floats);

}  // namespace breakeven
