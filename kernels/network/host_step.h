// One call of a network on the CPU, or the part of it that one thread takes.
#pragma once

#include <array>
#include <optional>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/slabs.h"
#include "kernels/int8_scaling.h"
#include "kernels/network/stack.h"

namespace breakeven {

/// Where the streams' inputs and outputs of one call lie.
struct StepArrays {
  const float* x;
  std::ptrdiff_t x_stride;
  float* out;
  std::ptrdiff_t out_stride;
};

/// Some streams, and of each the same items of the layer's own batch.
struct BatchShare {
  std::ptrdiff_t first_stream;
  int streams;
  int item_part = 0;
  int item_parts = 1;
};

/// What the ways to share a network among threads have in common.
class HostNetwork : public NetworkExecutor {
 public:
  void observe(const float* x, const Observer& observer) final;

 protected:
  HostNetwork(Stack stack, int streams);

  /// One call for all streams, in the parts that `run` cuts it into.
  virtual void run_call(std::size_t call, const StepArrays& arrays) = 0;

  [[nodiscard]] std::array<Floats, 2> buffers_for(int streams) const {
    return {Floats(streams * buffer_floats_), Floats(streams * buffer_floats_)};
  }

  /// The arrays of a call, where the calls before it have used `buffers` in turn. The first reads
  /// `x`, and the last writes `out`.
  [[nodiscard]] StepArrays arrays_of(std::size_t call, const float* x, float* out,
                                     std::array<Floats, 2>& buffers) const;

  /// These come before the first call and after the last, for `count` streams from `first` on. They
  /// do nothing where the calls can use the caller's arrays themselves.
  void enter(const float* x, std::array<Floats, 2>& buffers, std::ptrdiff_t first, int count) const;
  void leave(float* out, const std::array<Floats, 2>& buffers, std::ptrdiff_t first,
             int count) const;
  [[nodiscard]] bool cuts_output() const { return stack_.output_floats() < stack_.last_floats(); }

  /// Computes the slab's rows for this share of the batch, and repeats them as the next
  /// call needs. Each thread brings a `scratch` of its own, which grows in its first calls.
  void run_share(std::size_t call, const Slab& slab, const StepArrays& arrays,
                 const BatchShare& share, Floats& scratch) const;

  Stack stack_;
  int streams_;

 private:
  const ActivationKernels& activations_ = table_for<ActivationKernels>(best_set());
  // Of each layer.
  std::vector<const ProductKernels*> kernels_;
  std::vector<std::optional<Int8Scaling>> scalings_;
  Floats no_bias_;
  std::vector<std::ptrdiff_t> out_strides_;
  std::int64_t buffer_floats_ = 0;
};

}  // namespace breakeven
