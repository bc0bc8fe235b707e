#include "kernels/lpcnet/inputs.h"

#include "kernels/random.h"

namespace breakeven {
namespace {

// A filter is stable where all its reflection coefficients are below 1. These fall with their
// order, as in speech, and leave few samples beyond full scale.
std::array<float, lpcnet::lpc_order> stable_filter(Random& random) {
  std::array<float, lpcnet::lpc_order> lpc{};
  for (int order = 0; order < lpcnet::lpc_order; ++order) {
    const float reflection = random.symmetric() * 3.0F / static_cast<float>(order + 5);
    const auto lower = lpc;
    for (int k = 0; k < order; ++k) lpc[k] += reflection * lower[order - 1 - k];
    lpc[order] = reflection;
  }
  return lpc;
}

}  // namespace

std::vector<FrameInput> random_frame_inputs(int streams, std::uint32_t frame) {
  Random random(Random(frame).bits());
  auto seed = static_cast<std::uint32_t>(random.bits());
  std::vector<FrameInput> inputs(streams);
  for (FrameInput& input : inputs) {
    for (float& feature : input.features) feature = random.symmetric();
    input.lpc = stable_filter(random);
    input.sharpening = 1.5F + 0.5F * random.symmetric();
    input.seed = seed += 0x2545F491U;  // odd, so no seed comes twice
  }
  return inputs;
}

}  // namespace breakeven
