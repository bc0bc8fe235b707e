#include "kernels/opencl/network/lanes.h"

#include <algorithm>
#include <array>
#include <limits>

#include "kernels/cpu/thread_pool.h"
#include "kernels/network/paths.h"
#include "kernels/offload.h"
#include "kernels/opencl/network/layer_image.h"

namespace breakeven::opencl {
namespace {

// The most streams that a kernel takes side by side.
constexpr int widest_pack = 8;
// A shorter copy does not repay waking a thread.
constexpr std::size_t least_thread_bytes = 256 << 10;

class LanedNetwork final : public NetworkExecutor {
 public:
  LanedNetwork(const Stack& stack, int streams, const Staging& staging, Runtime& runtime,
               const LaneFactory& make_kernels)
      : stack_(stack), streams_(streams) {
    // Kernels that reach host memory start sooner than a copy command does.
    const MemoryMode& mode = runtime.info().host_memory_buffers ? host_mem_mode : pinned_mode;
    const auto each = static_cast<int>(round_up(divide_up(streams, staging.lanes), widest_pack));
    for (int first = 0; first < streams; first += each) {
      Part& part = parts_.emplace_back(Part{first, std::min(each, streams - first)});
      part.runtime = runtime.with_own_queue();
      part.x = mode.make(*part.runtime, part.bytes(stack.input_floats()), Flow::to_device);
      part.out = (staging.copies_output ? pinned_mode : mode)
                     .make(*part.runtime, part.bytes(stack.output_floats()), Flow::to_host);
      std::fill_n(part.x->floats(), part.streams * stack.input_floats(), 0.0F);
      part.kernels = make_kernels({*part.runtime, part.streams, *part.x, *part.out, mode});
    }
    if (staging.cores != 1) choose_threads(staging.cores);
  }

  void run(float* out, const float* x) override {
    for (Part& part : parts_) {
      start(part, x);
      if (parts_.size() > 1) part.runtime->flush();
    }
    for (Part& part : parts_) {
      for (part.runtime->finish(); !part.kernels->check_pass(); part.runtime->finish())
        start(part, x);
      copy(out + part.first * stack_.output_floats(), part.out->host(), part.out->bytes());
    }
  }

  void observe(const float* x, const Observer& observer) override {
    const std::int64_t widest = stack_.widest_floats();
    std::vector<std::array<cl::Buffer, 2>> seen;
    for (Part& part : parts_) {
      part.x->send(x + part.first * stack_.input_floats());
      seen.push_back({part.runtime->new_buffer(part.bytes(widest)),
                      part.runtime->new_buffer(part.bytes(widest))});
    }
    Floats outputs(streams_ * widest);
    for (std::size_t call = 0; call < stack_.calls(); ++call) {
      const std::int64_t length = stack_.shape(call).output_floats();
      for (std::size_t i = 0; i < parts_.size(); ++i) {
        const Part& part = parts_[i];
        part.kernels->enqueue_one(call, seen[i][call % 2], seen[i][1 - call % 2]);
        part.runtime->read(seen[i][call % 2], &outputs[part.first * length], part.bytes(length));
      }
      observer(call, outputs.data());
    }
    for (Part& part : parts_) part.x->to_host(Wait::yes);
  }

 private:
  struct Part {
    int first;
    int streams;
    std::unique_ptr<Runtime> runtime;
    std::unique_ptr<SharedBuffer> x;
    std::unique_ptr<SharedBuffer> out;
    std::unique_ptr<LaneKernels> kernels;

    [[nodiscard]] std::size_t bytes(std::int64_t floats_each) const {
      return streams * floats_each * sizeof(float);
    }
  };

  void start(Part& part, const float* x) const {
    copy(part.x->host(), x + part.first * stack_.input_floats(), part.x->bytes());
    part.x->to_device();
    part.out->to_device();
    part.kernels->enqueue_all();
    part.x->to_host(Wait::no);
    part.out->to_host(Wait::no);
  }

  void copy(void* to, const void* from, std::size_t bytes) const {
    const std::size_t each = std::max(least_thread_bytes, round_up(divide_up(bytes, threads_), 64));
    if (bytes <= each) return static_cast<void>(std::memcpy(to, from, bytes));
    run_parts(static_cast<int>(divide_up(bytes, each)), [&](int part) {
      std::memcpy(static_cast<char*>(to) + part * each,
                  static_cast<const char*>(from) + part * each,
                  std::min(each, bytes - part * each));
    });
  }

  // Whether more threads gain depends on the host's memory and on how soon they wake.
  void choose_threads(int cores) {
    const auto floats = static_cast<double>(stack_.input_floats() + stack_.output_floats());
    if (sizeof(float) * floats * streams_ < threaded_copy_bytes) return;
    const std::array counts = {1, pool_threads(cores)};
    Floats out(streams_ * stack_.output_floats());
    const Floats x(streams_ * stack_.input_floats());
    const auto trial_us = [&](std::size_t i) {
      threads_ = counts.at(i);
      return typical_call_us([&] { run(out.data(), x.data()); }, 3, 1000);
    };
    if (counts[1] > 1) threads_ = counts.at(fastest_candidate(2, trial_us, {.rounds = 2}));
  }

  Stack stack_;
  int streams_;
  int threads_ = 1;
  std::vector<Part> parts_;
};

}  // namespace

int useful_lanes(const Stack& stack, int streams, std::size_t launches) {
  // What the host copies in the time that one of a lane's launches takes it.
  constexpr double launch_bytes = 280e3;
  constexpr double most_lanes = 4;
  const double bytes = 1.0 * streams * sizeof(float) *
                       static_cast<double>(stack.input_floats() + stack.output_floats());
  const double affordable = bytes / (launch_bytes * static_cast<double>(launches));
  return static_cast<int>(std::clamp(affordable, 1.0, most_lanes));
}

std::unique_ptr<NetworkExecutor> make_lanes(const Stack& stack, int streams, const Staging& staging,
                                            Runtime& runtime, const LaneFactory& make_kernels) {
  return std::make_unique<LanedNetwork>(stack, streams, staging, runtime, make_kernels);
}

SkipReason device_network_skip_reason(const Case& id, const DeviceInfo* device) {
  return layers_skip_reason(id, device, [](const Case& product, const DeviceInfo* info) {
    const Shape& shape = *product.shape;
    const std::int64_t weights = image_layout(shape).floats;
    const std::int64_t vectors =
        std::int64_t{std::max(shape.rows(), shape.cols())} * (shape.batch() + widest_pack);
    if (std::max(weights, vectors) > std::numeric_limits<int>::max() / 2) {
      return SkipReason("its weights, inputs or outputs are over the limit of 4 GiB");
    }
    constexpr std::int64_t word = sizeof(float);
    return memory_skip_reason({weights * word, vectors * word}, *info);
  });
}

}  // namespace breakeven::opencl
