// The host's side of persistent.cl.
#include <thread>

#include "kernels/matvec_trial.h"
#include "kernels/offload.h"
#include "kernels/opencl/matvec/product.h"
#include "kernels/opencl/paths.h"
#include "kernels/opencl/runtime/measured.h"

namespace breakeven::opencl {
namespace {

// The kernel leaves after this long without a call; it outlasts the 10 ms between audio frames.
constexpr double persistent_idle_us = 30e3;
// It is also launched anew this often, to stay under the watchdogs of GPUs that drive a display.
constexpr double persistent_lifetime_us = 1e6;
constexpr double persistent_timeout_us = 5e6;
constexpr cl_uint persistent_most_calls = 1U << 20;
constexpr std::int64_t persistent_most_multiply_adds = std::int64_t{1} << 24;
constexpr std::size_t persistent_group_size = 256;
constexpr const char* failed_handshake = "the persistent kernel failed its handshake";
// Tags of calls stay below this, and those that end a launch start here.
constexpr cl_uint first_quit_tag = 1U << 31;

using Word = volatile cl_ulong;

cl_ulong tagged(cl_uint tag, float value) {
  return cl_ulong{tag} << 32 | std::bit_cast<cl_uint>(value);
}

constexpr std::size_t answer_run = 16;

// Copies the values of `answer_run` words with vector loads, and says whether all had this tag.
bool take_run(const Word* words, cl_uint tag, float* values) {
  using Halves = cl_uint __attribute__((vector_size(16), may_alias));
  const auto* pairs = reinterpret_cast<const volatile Halves*>(words);
  Halves wrong = {};
  for (std::size_t i = 0; i < answer_run / 4; ++i) {
    const Halves low = pairs[2 * i];
    const Halves high = pairs[2 * i + 1];
    const Halves four = __builtin_shufflevector(low, high, 0, 2, 4, 6);
    wrong |= __builtin_shufflevector(low, high, 1, 3, 5, 7) ^ tag;
    std::memcpy(values + 4 * i, &four, sizeof four);
  }
  return (wrong[0] | wrong[1] | wrong[2] | wrong[3]) == 0;
}

class PersistentExecutor : public Executor {
 public:
  PersistentExecutor(const Matrix& matrix, Runtime& runtime)
      : inputs_(matrix.shape.input_floats()),
        product_(matrix.shape.output_floats()),
        lane_(runtime.with_own_queue()),
        requests_(make_mailbox(runtime, request_words() * sizeof(Word))),
        answers_(make_mailbox(runtime, (product_.size() + 1) * sizeof(Word))),
        kernel_(*lane_, product_program(runtime, float32_format(), {"persistent.cl"}),
                std::string("serve_") + layout_name(matrix.shape)) {
    std::memset(requests_->host(), 0, requests_->bytes());
    std::memset(answers_->host(), 0, answers_->bytes());
    set_up_kernel(matrix, runtime);
    idle_launch_us(1);  // The driver may compile at the first launch.
    patience_ = runtime.remember("persistent patience", [&] { return polls_in_idle_time(); });
    try {
      shake_hands(matrix);
    } catch (const WrongAnswer& error) {
      throw DeviceError(fmt::format("{}: {}", failed_handshake, error.what()));
    } catch (const DeviceError&) {
      dismiss();
      throw;
    }
  }

  ~PersistentExecutor() override { dismiss(); }

  void run(float* out, const float* x) override {
    if (is_persistent_ && age_.elapsed_us() > persistent_lifetime_us) rest();
    if (is_persistent_) post(x);
    if (!is_persistent_ || !collect()) relaunch_and_collect(x);
    for (std::size_t i = 0; i < product_.size(); ++i) out[i] += product_[i];
  }

  void rest() override { check(dismiss(), "clFinish"); }

 private:
  // The kernel reads them in pairs.
  [[nodiscard]] std::size_t request_words() const { return round_up(inputs_, 2); }

  void set_up_kernel(const Matrix& matrix, Runtime& runtime) {
    const Shape& shape = matrix.shape;
    std::vector<float> weights(matrix.weights, matrix.weights + matrix.weight_floats());
    weights.resize(weights.size() + 4);  // The kernel loads four floats at the last element.
    std::vector<int> index;
    device_index(shape, matrix.idx, index);
    std::vector<cl_ulong> no_calls(request_words());
    buffers_ = {runtime.constant_buffer(weights), runtime.constant_buffer(index),
                runtime.new_buffer(requests_->bytes(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                   no_calls.data())};

    // One group saves the relay through device memory, which is worth about 64 KiB of weights. More
    // groups than compute units might not run side by side, and a CPU must leave the host a core.
    const std::size_t bytes = shape.nonzeros() * shape.batch() * sizeof(float);
    const std::size_t units = runtime.info().type == "cpu" ? 1 : full_units(runtime);
    const std::size_t groups = bytes <= 65536 ? 1 : std::min(units, bytes / 8192);
    if (group_size_ < 4)
      throw DeviceError("the persistent kernel needs work-groups of 4 work-items");
    const std::size_t lanes =
        shape.is_sparse()
            ? 4
            : std::min(group_size_, std::bit_ceil(divide_up(shape.rows(), 4 * groups)));
    groups_ = std::min(shape.is_sparse() ? units : groups, divide_up(shape.rows(), 4 * lanes));
    kernel_.set_arguments(buffers_[0], buffers_[1], *requests_, buffers_[2], *answers_,
                          cl::Local(request_words() * sizeof(float)),
                          cl::Local(group_size_ * sizeof(cl_float4)), shape.rows(), shape.cols(),
                          shape.stride(), shape.batch(), static_cast<cl_int>(lanes),
                          persistent_most_calls);
  }

  // OpenCL C has no clock, so the idle time is turned into a number of polls by timing some.
  cl_uint polls_in_idle_time() {
    for (cl_uint polls = 256;; polls *= 4) {
      const double time_us =
          std::min({idle_launch_us(polls), idle_launch_us(polls), idle_launch_us(polls)});
      if (time_us < persistent_idle_us / 10 && polls < 1U << 28) continue;
      return static_cast<cl_uint>(std::clamp(polls * persistent_idle_us / time_us, 256.0, 4e9));
    }
  }

  double idle_launch_us(cl_uint polls) {
    const Stopwatch watch;
    launch(polls, tag_ + 1);
    check(lane_->queue().finish(), "clFinish");
    is_persistent_ = false;
    return watch.elapsed_us();
  }

  // OpenCL promises neither that a running kernel sees the host's writes nor that its groups run
  // side by side. The right answer to a second, different call in the same launch proves both.
  void shake_hands(const Matrix& matrix) {
    Random random(1);
    const Floats x = random_floats(inputs_, random);
    const Floats other_x = random_floats(inputs_, random);
    int unanswered = 0;
    for (int attempt = 0; attempt < 20; ++attempt) {
      if (!launch_and_collect(other_x.data())) {
        // Once may be another program's doing. Twice, the device has no room for so many groups.
        if (++unanswered % 2 == 0) groups_ = divide_up(groups_, 2);
        continue;
      }
      post(x.data());
      if (!collect()) continue;
      rest();
      return Reference(matrix, x.data(), Floats(product_.size()).data()).check(product_.data());
    }
    throw DeviceError(fmt::format("{}: it does not see the host's writes", failed_handshake));
  }

  void launch(cl_uint patience, cl_uint first_tag) {
    quit_tag_ = (quit_tag_ + 1) | first_quit_tag;
    constexpr cl_uint patience_argument = 13;
    kernel_.set_from(patience_argument, patience, first_tag, quit_tag_);
    kernel_.set_size(groups_, group_size_);
    kernel_.enqueue();
    is_persistent_ = true;
    age_ = {};
    lane_->flush();
  }

  bool launch_and_collect(const float* x) {
    rest();
    if (tag_ > first_quit_tag - 2 * persistent_most_calls) tag_ = 0;
    post(x);
    launch(patience_, tag_);
    return collect();
  }

  // A call that a leaving kernel answered in part is simply made again: `out` is not yet touched.
  void relaunch_and_collect(const float* x) {
    const Stopwatch watch;
    do {
      if (launch_and_collect(x)) return;
    } while (watch.elapsed_us() < persistent_timeout_us);
    throw DeviceError(
        "the persistent kernel keeps leaving: its work-groups do not run side by side");
  }

  void post(const float* x) {
    Word* requests = static_cast<Word*>(requests_->host());
    const cl_uint tag = ++tag_;
    for (std::size_t j = 0; j < inputs_; ++j) requests[j] = tagged(tag, x[j]);
    if (inputs_ != request_words()) requests[inputs_] = tagged(tag, 0);
  }

  // False where the kernel has left without answering.
  bool collect() {
    const Word* answers = static_cast<Word*>(answers_->host());
    const std::size_t count = product_.size();
    // Reading a line before the device has written it would only make that write slower.
    if (!wait_for(answers[count - 1], answers[count])) return false;
    for (std::size_t i = 0; i < count; i += 64 / sizeof(Word)) {
      __builtin_prefetch(const_cast<const cl_ulong*>(answers + i));
    }
    for (std::size_t first = 0; first < count; first += answer_run) {
      const std::size_t end = std::min(count, first + answer_run);
      if (end == first + answer_run && take_run(answers + first, tag_, &product_[first])) continue;
      for (std::size_t i = first; i < end; ++i) {
        if (!wait_for(answers[i], answers[count])) return false;
        product_[i] = std::bit_cast<float>(static_cast<cl_uint>(answers[i]));
      }
    }
    return true;
  }

  [[nodiscard]] bool wait_for(const Word& answer, const Word& farewell) const {
    std::optional<Stopwatch> watch;  // Most waits are too short to be worth reading the clock.
    for (; !watch || watch->elapsed_us() < persistent_timeout_us;
         watch = watch.value_or(Stopwatch())) {
      for (int poll = 0; poll < 1 << 16; ++poll) {
        if (answer >> 32 == tag_) return true;
      }
      if (farewell >> 32 == quit_tag_) return answer >> 32 == tag_;
      std::this_thread::yield();  // A CPU device may need this very core.
    }
    throw DeviceError(
        fmt::format("the persistent kernel gave no answer in {} s", persistent_timeout_us / 1e6));
  }

  cl_int dismiss() {
    if (!is_persistent_) return CL_SUCCESS;
    std::fill_n(static_cast<Word*>(requests_->host()), request_words(), tagged(quit_tag_, 0));
    is_persistent_ = false;
    return lane_->queue().finish();
  }

  std::size_t inputs_;
  std::vector<float> product_;
  std::unique_ptr<Runtime> lane_;  // A queue of its own, so that other paths need not wait for it.
  std::unique_ptr<SharedBuffer> requests_;
  std::unique_ptr<SharedBuffer> answers_;
  std::vector<cl::Buffer> buffers_;
  Kernel kernel_;
  std::size_t group_size_ = kernel_.usual_group();
  std::size_t groups_ = 1;
  cl_uint patience_ = 0;
  cl_uint tag_ = 0;
  cl_uint quit_tag_ = first_quit_tag;
  bool is_persistent_ = false;
  Stopwatch age_;
};

// The kernel keeps a call's whole input in local memory, and is only for small products.
SkipReason persistent_skip_reason(const Case& id, const DeviceInfo* device) {
  const Shape& shape = *id.shape;
  const std::int64_t spare_bytes =
      usable_local_bytes(*device) - std::int64_t{persistent_group_size * sizeof(cl_float4)};
  const std::int64_t most_inputs = std::min<std::int64_t>(spare_bytes / 4, 8192);
  if (shape.input_floats() > most_inputs) {
    return fmt::format("the persistent kernel's limit is {} inputs a call", most_inputs);
  }
  if (shape.nonzeros() * shape.batch() > persistent_most_multiply_adds) {
    return fmt::format("the persistent kernel's limit is {} multiply-adds a call",
                       persistent_most_multiply_adds);
  }
  return product_memory_skip_reason(id, device);
}

}  // namespace

CatalogEntry persistent_entry(Operation operation) {
  const auto make = [](const Matrix& matrix, const Case& /*id*/, const DevicePtr& device) {
    return std::make_unique<PersistentExecutor>(matrix, runtime_of(device));
  };
  CatalogEntry entry{.operation = operation, .path = "cl_persistent", .needs = mailbox_needs};
  if (operation == Operation::launch) {  // Its empty round trip: one word there and one back.
    entry.make = [make](const Case& id, const DevicePtr& device) {
      return make_matvec_trial(make, matvec_case(id.path, Shape::dense(1, 1)), device);
    };
  } else {
    entry.make = make;
    entry.refuses = persistent_skip_reason;
  }
  return entry;
}

}  // namespace breakeven::opencl
