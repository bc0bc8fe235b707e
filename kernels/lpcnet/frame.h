// One frame of LPCNet for many independent streams.
//
// Samples are floats with full scale 1. With mu = 255:
//   level(v)  = clamp(round(128 + 128 sign(v) ln(1 + 255 |v|) / ln 256), 0, 255)
//   value(l)  = sign(l - 128) (256^(|l - 128| / 128) - 1) / 255
//   prediction = -(sum over k of lpc[k] * the sample k + 1 steps back)
// A stream starts with all states and histories 0 and with excitation level 128. The draw is the
// first level whose cumulative probability exceeds the sample's random number.
#pragma once

#include <span>

#include "kernels/lpcnet/network.h"

namespace breakeven {

/// What one stream brings to one frame: 120 words, laid out the same on a device.
struct FrameInput {
  std::array<float, lpcnet::features> features;
  std::array<float, lpcnet::lpc_order> lpc;
  float sharpening;  ///< 1 to 2
  std::uint32_t seed;
};

/// The random number in [0, 1) of one sample. It depends on nothing but the stream's own input.
inline float sample_random(std::uint32_t seed, int sample) {
  std::uint32_t h = seed + 0x9E3779B9U * static_cast<std::uint32_t>(sample + 1);
  h = (h ^ (h >> 16)) * 0x85EBCA6BU;
  h = (h ^ (h >> 13)) * 0xC2B2AE35U;
  return static_cast<float>((h ^ (h >> 16)) >> 8) * 0x1p-24F;
}

/// What a path chose and believed in one frame of one stream, laid out the same on a device.
struct FrameTrace {
  struct Sample {
    std::int32_t signal_level;                        ///< of the last sample
    std::int32_t prediction_level;                    ///< of this sample's prediction
    std::int32_t excitation;                          ///< the level drawn
    std::array<float, lpcnet::levels> probabilities;  ///< after the floor, renormalised
  };
  std::array<Sample, lpcnet::frame_samples> samples;
  // The states after the frame's last sample.
  std::array<float, lpcnet::units_a> state_a;
  std::array<float, lpcnet::units_b> state_b;
};

class FrameExecutor {
 public:
  virtual ~FrameExecutor() = default;

  /// Takes one input for each stream, and blocks until stream s has its 160 samples at
  /// `samples + 160 s`. The first `traces.size()` streams are traced, by the same code and with
  /// the same samples as without.
  virtual void run(const FrameInput* inputs, float* samples, std::span<FrameTrace> traces) = 0;

  /// Returns every stream to its starting state.
  virtual void reset() = 0;

  /// The device memory that it holds, traces aside.
  [[nodiscard]] virtual std::int64_t device_bytes() const { return 0; }
};

}  // namespace breakeven
