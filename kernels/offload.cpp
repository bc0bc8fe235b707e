#include "kernels/offload.h"

#include <fmt/format.h>

#include <limits>

#include "breakeven/error.h"
#include "kernels/cpu/formats.h"
#include "support/statistics.h"

namespace breakeven {

void SteppedExecutor::run(float* out, const float* x) {
  try {
    upload(x);
    compute();
    download(out);
  } catch (const DeviceError&) {
    // A copy from the caller's memory may still be under way.
    try {
      wait();
    } catch (const DeviceError&) {  // The first error is the one to report.
    }
    throw;
  }
}

std::optional<Phases> SteppedExecutor::run_in_phases(float* out, const float* x) {
  return time_phases([&] { upload(x); }, [&] { compute(); }, [&] { download(out); },
                     [&] { wait(); });
}

std::map<std::string, double> phase_counters(double enough_us,
                                             const std::function<std::optional<Phases>()>& call) {
  std::vector<double> upload;
  std::vector<double> kernel;
  std::vector<double> download;
  for (const Stopwatch all;
       upload.empty() || (upload.size() < 9 && all.elapsed_us() < enough_us);) {
    const std::optional<Phases> phases = call();
    if (!phases) return {};
    upload.push_back(phases->upload_us);
    kernel.push_back(phases->kernel_us);
    download.push_back(phases->download_us);
  }
  return {{"upload_us", median(upload)},
          {"kernel_us", median(kernel)},
          {"download_us", median(download)}};
}

std::int64_t quantised_input_bytes(const Shape& shape) {
  return std::int64_t{shape.blocks_across()} * shape.format().block_cols * shape.batch();
}

void quantise_input(void* bytes, const float* x, const Shape& shape) {
  auto* to = static_cast<std::uint8_t*>(bytes);
  const int padded = shape.blocks_across() * shape.format().block_cols;
  if (padded == shape.cols()) return int8_kernels().quantise(to, x, shape.input_floats());
  for (int stream = 0; stream < shape.batch(); ++stream, to += padded, x += shape.cols()) {
    int8_kernels().quantise(to, x, shape.cols());
    std::fill(to + shape.cols(), to + padded, 0);
  }
}

void accumulate_sums(float* out, const void* sums, const Shape& shape) {
  int8_kernels().accumulate(out, static_cast<const std::int32_t*>(sums), shape.output_floats());
}

SkipReason memory_skip_reason(std::initializer_list<std::int64_t> buffer_bytes,
                              const DeviceInfo& device) {
  constexpr std::int64_t padding = 128;
  std::int64_t total = 0;
  for (const std::int64_t bytes : buffer_bytes) {
    total += bytes + padding;
    if (bytes + padding <= device.max_allocation_bytes) continue;
    return fmt::format(
        "a buffer of {} bytes is over the device's limit of {} bytes for one allocation",
        bytes + padding, device.max_allocation_bytes);
  }
  if (total <= device.global_memory_bytes) return "";
  return fmt::format("it needs {} bytes, over the device's limit of {} bytes of memory", total,
                     device.global_memory_bytes);
}

SkipReason product_memory_skip_reason(const Case& id, const DeviceInfo* device) {
  constexpr std::int64_t word = sizeof(float);
  const Shape& shape = *id.shape;
  if (shape.is_sparse() && shape.blocks() + shape.groups() >= std::numeric_limits<int>::max()) {
    return "the number of blocks is over the limit of 2^31";
  }
  return memory_skip_reason(
      {shape.weight_bytes(), shape.input_floats() * word, shape.output_floats() * word}, *device);
}

}  // namespace breakeven
