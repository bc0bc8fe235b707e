#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "breakeven/error.h"
#include "cases/operator_rates.h"
#include "kernels/aligned.h"
#include "kernels/offload.h"
#include "kernels/opencl/paths.h"
#include "kernels/opencl/runtime/kernel.h"
#include "kernels/opencl/runtime/measured.h"
#include "kernels/operator_trial.h"

namespace breakeven::opencl {
namespace {

// Intel's cards read back ten times as slowly into memory that is not so aligned.
using Words = std::vector<cl_uint, CacheLineAllocator<cl_uint>>;

Kernel probe_kernel(Runtime& runtime, const char* name) {
  return {runtime, runtime.program({"probes.cl"}), name};
}

void expect_word(cl_uint found, cl_uint expected, const char* what) {
  if (found == expected) return;
  throw WrongAnswer(fmt::format("wrong answer: {} is {}, not {}", what, found, expected));
}

// A kernel reads every byte: a driver that copies lazily, or a mapping that moved nothing, would
// otherwise report more bandwidth than the bus has.
class ReadProbe : public Trial {
 public:
  ReadProbe(const Case& id, Runtime& runtime, const MemoryMode& mode)
      : runtime_(runtime),
        sends_each_time_(id.operation == Operation::transfer),
        words_(id.bytes / sizeof(cl_uint)),
        buffer_(mode.make(runtime, id.bytes, Flow::to_device)),
        kernel_(probe_kernel(runtime, "sum_words")) {
    std::iota(words_.begin(), words_.end(), 1U);
    const cl_ulong quads = words_.size() / 4;
    // A GPU wants many items that read side by side; a CPU's items run one after the other.
    const std::size_t most =
        runtime.info().type == "cpu" ? quads / 4 + 1 : full_units(runtime) * std::size_t{2048};
    items_ = round_up(std::min<std::size_t>(quads, most), 256);
    sums_ = runtime.new_buffer(items_ * sizeof(cl_uint));
    kernel_.set_arguments(*buffer_, quads, sums_);
    kernel_.cover(items_);
    if (!sends_each_time_) buffer_->send(words_.data());
  }

  void run() override {
    if (sends_each_time_) {
      ++words_.front();
      buffer_->send(words_.data());
    }
    kernel_.enqueue();
    buffer_->to_host(Wait::yes);
  }

  void check() override {
    run();
    Words sums(items_);
    runtime_.read(sums_, sums.data(), items_ * sizeof(cl_uint));
    expect_word(std::accumulate(sums.begin(), sums.end(), 0U),
                std::accumulate(words_.begin(), words_.end(), 0U), "the sum of the words read");
  }

 private:
  Runtime& runtime_;
  bool sends_each_time_;
  Words words_;
  std::unique_ptr<SharedBuffer> buffer_;
  Kernel kernel_;
  std::size_t items_;
  cl::Buffer sums_;
};

class DownloadProbe : public Trial {
 public:
  DownloadProbe(const Case& id, Runtime& runtime, const MemoryMode& mode)
      : words_(id.bytes / sizeof(cl_uint)),
        buffer_(mode.make(runtime, id.bytes, Flow::to_host)),
        kernel_(probe_kernel(runtime, "count_into_words")) {
    kernel_.set_arguments(*buffer_, cl_ulong{words_.size() / 4});
    kernel_.cover(words_.size() / 4);
  }

  void run() override {
    kernel_.set(2, ++first_);
    buffer_->to_device();
    kernel_.enqueue();
    buffer_->receive(words_.data());
  }

  void check() override {
    run();
    cl_uint expected = first_;
    for (const cl_uint word : words_) expect_word(word, expected++, "a word that was received");
  }

 private:
  Words words_;
  std::unique_ptr<SharedBuffer> buffer_;
  Kernel kernel_;
  cl_uint first_ = 0;
};

// Both sides touch one word in every 64 KiB: too few to cost anything where memory is shared, and
// enough that a driver which moves pages on demand must move them all along the buffer.
class SharingProbe : public Trial {
 public:
  SharingProbe(const Case& id, Runtime& runtime, const MemoryMode& mode)
      : count_(divide_up(id.bytes / sizeof(cl_uint), spacing)),
        buffer_(mode.make(runtime, id.bytes, Flow::both)),
        kernel_(probe_kernel(runtime, "touch_words")) {
    std::memset(buffer_->host(), 1, id.bytes);
    kernel_.set_arguments(*buffer_, count_, spacing);
    kernel_.cover(count_);
  }

  void run() override {
    value_ += 2;
    for (cl_ulong i = 0; i < count_; ++i) word(i) = value_;
    buffer_->to_device();
    kernel_.enqueue();
    buffer_->to_host(Wait::yes);
    touched_ = 0;
    for (cl_ulong i = 0; i < count_; ++i) touched_ += word(i) == value_ + 1 ? 1 : 0;
  }

  void check() override {
    run();
    expect_word(touched_, count_, "the number of words that the device changed");
  }

 private:
  static constexpr cl_ulong spacing = 65536 / sizeof(cl_uint);

  cl_uint& word(cl_ulong i) { return static_cast<cl_uint*>(buffer_->host())[i * spacing]; }

  cl_ulong count_;
  std::unique_ptr<SharedBuffer> buffer_;
  Kernel kernel_;
  cl_uint value_ = 0;
  cl_uint touched_ = 0;
};

class LaunchProbe : public Trial {
 public:
  explicit LaunchProbe(Runtime& runtime)
      : runtime_(runtime),
        kernel_(probe_kernel(runtime, "do_nothing")),
        witness_({.bytes = sizeof(cl_uint4)}, runtime, copy_mode) {}

  void run() override {
    kernel_.enqueue();
    runtime_.finish();
  }
  // An empty kernel has no output, so another shows that the driver runs what it is given.
  void check() override {
    run();
    witness_.check();
  }

 private:
  Runtime& runtime_;
  Kernel kernel_;
  SharingProbe witness_;
};

class OperatorProbe : public OperatorTrial {
 public:
  OperatorProbe(const Case& id, Runtime& runtime)
      : OperatorTrial(id),
        runtime_(runtime),
        bytes_(id.bytes),
        buffer_(
            runtime.new_buffer(bytes_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, values_.data())),
        kernel_(probe_kernel(runtime, ("apply_" + std::string(operation_name(id))).c_str())) {
    kernel_.set_arguments(buffer_, cl_ulong{bytes_ / sizeof(cl_float4)});
    if (id.operation == Operation::multiply_add) kernel_.set(2, multiply_add_factor);
    kernel_.cover(bytes_ / sizeof(cl_float4));
  }

  void run() override {
    for (int launch = 0; launch < operator_launches; ++launch) kernel_.enqueue();
    runtime_.finish();
  }

 private:
  void apply_once() override {
    opencl::check(runtime_.queue().enqueueWriteBuffer(buffer_, CL_TRUE, 0, bytes_, values_.data()),
                  "clEnqueueWriteBuffer", bytes_);
    kernel_.enqueue();
    runtime_.read(buffer_, values_.data(), bytes_);
  }

  Runtime& runtime_;
  std::size_t bytes_;
  cl::Buffer buffer_;
  Kernel kernel_;
};

std::unique_ptr<Trial> make_probe(const Case& id, Runtime& runtime, const MemoryMode& mode) {
  if (id.operation >= Operation::relu) return std::make_unique<OperatorProbe>(id, runtime);
  if (id.operation == Operation::launch) return std::make_unique<LaunchProbe>(runtime);
  if (id.operation == Operation::sharing) return std::make_unique<SharingProbe>(id, runtime, mode);
  if (id.direction == Direction::to_host) return std::make_unique<DownloadProbe>(id, runtime, mode);
  return std::make_unique<ReadProbe>(id, runtime, mode);
}

SkipReason probe_skip_reason(const Case& id, const DeviceInfo* device) {
  if (id.bytes % sizeof(cl_uint4) != 0) return "the size is not a multiple of 16 bytes";
  if (id.operation >= Operation::relu && device->type == "cpu" && id.bytes > 128 << 10)
    return "the device is a CPU, on which it takes seconds and tells nothing of a GPU";
  return memory_skip_reason({id.bytes}, *device);
}

}  // namespace

CatalogEntry probe_entry(Operation operation, const MemoryMode& mode) {
  const auto make = [&mode](const Case& id, const DevicePtr& device) {
    return make_probe(id, runtime_of(device), mode);
  };
  return {.operation = operation,
          .path = mode.path,
          .make = make,
          .needs = needs_of(mode.lacks),
          .refuses = probe_skip_reason};
}

}  // namespace breakeven::opencl
