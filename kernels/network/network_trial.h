// Timing and checking any path of a network in the same way.
#pragma once

#include "kernels/aligned.h"
#include "kernels/catalog.h"
#include "kernels/network/stack.h"

namespace breakeven {

/// A run of periods, repeated, whose mean is the workload's period within 2% of its arithmetic, its
/// calls and its bytes.
struct PeriodCycle {
  /// The calls of each step in each kind of period, the busiest first. The last may have none.
  std::vector<std::vector<int>> kinds;
  /// The kind of each period in turn.
  std::vector<int> periods;
};

/// The shortest such cycle. Rare steps fall into the same periods, as in a program with one clock,
/// and those are evenly spread. Throws InputError where it would take over 1,000 round trips.
PeriodCycle cycle_of(const Workload& workload);

/// Seeded weights and biases for a workload, with each output clamped to [-1, 1].
class RandomNetwork {
 public:
  explicit RandomNetwork(const Workload& workload);
  RandomNetwork(const RandomNetwork&) = delete;
  RandomNetwork& operator=(const RandomNetwork&) = delete;

  /// A period with so many calls of each step, and with their transfers. It may have no call.
  [[nodiscard]] Stack period(const std::vector<int>& calls) const;
  /// The busiest period.
  [[nodiscard]] const Stack& stack() const { return stack_; }

 private:
  struct Arrays {
    std::vector<int> idx;
    Bytes weights;
    Floats bias;
  };
  std::vector<Arrays> arrays_;
  std::vector<Step> steps_;
  std::vector<NetworkLayer> layers_;
  Stack stack_;
};

/// One for all who hold this workload's at the same time.
std::shared_ptr<const RandomNetwork> shared_network(const Workload& workload);

std::unique_ptr<Trial> make_network_trial(const NetworkFactory& make, const Case& id,
                                          const DevicePtr& device);

}  // namespace breakeven
