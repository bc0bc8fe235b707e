// What every offload of a product shares, whichever interface reaches the device.
#pragma once

#include "kernels/catalog.h"
#include "kernels/stopwatch.h"

namespace breakeven {

/// A call in three steps. The device computes only the product and the host adds it to `out`: that
/// saves sending `out`, and leaves `out` as it was where the device fails.
class SteppedExecutor : public Executor {
 public:
  void run(float* out, const float* x) final;
  std::optional<Phases> run_in_phases(float* out, const float* x) final;

 protected:
  /// These two only enqueue.
  virtual void upload(const float* x) = 0;
  virtual void compute() = 0;
  /// Waits until the result is in `out`.
  virtual void download(float* out) = 0;
  virtual void wait() = 0;

  static void add_to(float* out, const float* product, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) out[i] += product[i];
  }
};

/// Times the steps of a call, the last of which waits itself.
Phases time_phases(const auto& upload, const auto& compute, const auto& download,
                   const auto& wait) {
  const auto time_us = [](const auto&... steps) {
    const Stopwatch watch;
    (steps(), ...);
    return watch.elapsed_us();
  };
  return {time_us(upload, wait), time_us(compute, wait), time_us(download)};
}

/// For `Trial::counters`: the medians of up to nine calls, or nothing for a path without steps.
std::map<std::string, double> phase_counters(double enough_us,
                                             const std::function<std::optional<Phases>()>& call);

/// A staged call with quantised weights sends its input as bytes, each stream's in whole words.
std::int64_t quantised_input_bytes(const Shape& shape);
/// Writes those bytes, with zeros for the padding.
void quantise_input(void* bytes, const float* x, const Shape& shape);
/// The device then gives int32 sums. This takes them into `out`.
void accumulate_sums(float* out, const void* sums, const Shape& shape);

/// Why buffers of these sizes do not fit the device; empty where they do.
SkipReason memory_skip_reason(std::initializer_list<std::int64_t> buffer_bytes,
                              const DeviceInfo& device);

/// The same for the weights, the input and the output of a product.
SkipReason product_memory_skip_reason(const Case& id, const DeviceInfo* device);

}  // namespace breakeven
