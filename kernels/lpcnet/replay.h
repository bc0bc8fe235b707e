// The float64 reference of the frame.
//
// One rounding can change a draw, after which two correct runs have nothing in common. So the
// reference makes no choice of its own: it takes the levels and excitations from a path's trace,
// checks that each was allowed, and computes everything that follows from them. Its states are
// never set from the path's, so an error that grows from frame to frame is caught too.
#pragma once

#include "kernels/lpcnet/frame.h"

namespace breakeven {

/// How far a path may be from the reference. They leave room for any order of float32 additions
/// and for an exp, log and divide that are a few ulp off, but not for half precision.
namespace replay_bounds {
/// Of each GRU state, which lies in (-1, 1).
inline constexpr double state = 1e-5;
/// Of each probability, as a share of that probability plus the floor.
inline constexpr double probability = 2e-4;
/// Of a random number, beyond the cumulative probabilities of the level drawn.
inline constexpr double draw = 5e-5;
/// Of a mu-law level, beyond the half that rounding takes.
inline constexpr double level = 1e-3;
/// Of a prediction or a sample, as a share of the magnitudes that were added: 32 epsilon.
inline constexpr double sample = 0x1p-18;
}  // namespace replay_bounds

/// The largest errors so far, in the units of their bounds.
struct ReplayErrors {
  double state = 0;
  double probability = 0;
};

/// One stream, from its starting state. The network must outlive it.
class FrameReplay {
 public:
  FrameReplay(const Network& network, int stream) : network_(network), stream_(stream) {}

  /// Follows the stream's next frame, with its 160 `samples`, and raises `largest` to its errors.
  /// Throws WrongAnswer, naming the first thing that is out of bounds.
  void check(const FrameInput& input, const FrameTrace& trace, const float* samples,
             ReplayErrors& largest);

 private:
  using Vector = std::vector<double>;

  void check_signal(const FrameInput& input, const FrameTrace::Sample& traced, float sample);
  void step_grus(const FrameTrace::Sample& traced, Vector input_a, const Vector& condition);

  const Network& network_;
  int stream_;
  Vector conv1_input_ = Vector(3 * lpcnet::features);
  Vector conv2_input_ = Vector(3 * lpcnet::condition);
  Vector state_a_ = Vector(lpcnet::units_a);
  Vector state_b_ = Vector(lpcnet::units_b);
  Vector history_ = Vector(lpcnet::lpc_order);  ///< the path's own samples, the newest first
  int excitation_ = lpcnet::levels / 2;
  int frame_ = 0;
};

}  // namespace breakeven
