// The cases that time the device and the bus alone.
#include <fmt/format.h>

#include <numeric>

#include "cases/operator_rates.h"
#include "kernels/offload.h"
#include "kernels/opencl/paths.h"
#include "kernels/opencl/runtime/measured.h"
#include "kernels/operator_trial.h"

namespace breakeven::opencl {
namespace {

// Intel's cards read back ten times as slowly into memory that is not so aligned.
using Words = AlignedArray<cl_uint>;

void expect_word(cl_uint found, cl_uint expected, const char* what) {
  if (found == expected) return;
  throw WrongAnswer(fmt::format("wrong answer: {} is {}, not {}", what, found, expected));
}

// A kernel reads every byte: a driver that copies lazily, or a mapping that moved nothing, would
// otherwise report more bandwidth than the bus has.
std::unique_ptr<Trial> read_probe(const Case& id, Runtime& runtime, const MemoryMode& mode) {
  Words words(id.bytes / sizeof(cl_uint));
  std::iota(words.begin(), words.end(), 1U);
  const cl_ulong quads = words.size() / 4;
  // A GPU wants many items that read side by side; a CPU's items run one after the other.
  const std::size_t most =
      runtime.info().type == "cpu" ? quads / 4 + 1 : full_units(runtime) * std::size_t{2048};
  const std::size_t items = round_up(std::min<std::size_t>(quads, most), 256);
  auto buffer = mode.make(runtime, id.bytes, Flow::to_device);
  const cl::Buffer sums = runtime.new_buffer(items * sizeof(cl_uint));
  Kernel kernel = probe_kernel(runtime, "sum_words");
  kernel.cover(items, *buffer, quads, sums);
  const bool sends_each_time = id.operation == Operation::transfer;
  if (!sends_each_time) buffer->send(words.data());
  // The buffer comes last, so that it is destroyed first and waits for a copy from the words.
  return trial_of(
      [=, &runtime, words = std::move(words), buffer = std::move(buffer)](bool checks) mutable {
        if (sends_each_time) {
          ++words.front();
          buffer->send(words.data());
        }
        kernel.enqueue();
        buffer->to_host(Wait::yes);
        if (!checks) return;
        Words found(items);
        runtime.read(sums, found.data(), items * sizeof(cl_uint));
        expect_word(std::accumulate(found.begin(), found.end(), 0U),
                    std::accumulate(words.begin(), words.end(), 0U), "the sum of the words read");
      });
}

std::unique_ptr<Trial> download_probe(const Case& id, Runtime& runtime, const MemoryMode& mode) {
  const std::shared_ptr buffer = mode.make(runtime, id.bytes, Flow::to_host);
  const cl_ulong quads = id.bytes / sizeof(cl_uint4);
  Kernel kernel = probe_kernel(runtime, "count_into_words");
  kernel.cover(quads, *buffer, quads);
  return trial_of([=, words = Words(4 * quads), first = 0U](bool checks) mutable {
    kernel.set(2, ++first);
    buffer->to_device();
    kernel.enqueue();
    buffer->receive(words.data());
    if (!checks) return;
    cl_uint expected = first;
    for (const cl_uint word : words) expect_word(word, expected++, "a word that was received");
  });
}

// Both sides touch one word in every 64 KiB: too few to cost anything where memory is shared, and
// enough that a driver which moves pages on demand must move them all along the buffer.
std::unique_ptr<Trial> sharing_probe(std::size_t bytes, Runtime& runtime, const MemoryMode& mode) {
  static constexpr cl_ulong spacing = 65536 / sizeof(cl_uint);
  const cl_ulong count = divide_up(bytes / sizeof(cl_uint), spacing);
  const std::shared_ptr buffer = mode.make(runtime, bytes, Flow::both);
  std::memset(buffer->host(), 1, bytes);
  Kernel kernel = probe_kernel(runtime, "touch_words");
  kernel.cover(count, *buffer, count, spacing);
  return trial_of([=, value = 0U, touched = 0U](bool checks) mutable {
    const auto word = [&](cl_ulong i) {
      return static_cast<cl_uint*>(buffer->host()) + i * spacing;
    };
    value += 2;
    for (cl_ulong i = 0; i < count; ++i) *word(i) = value;
    buffer->to_device();
    kernel.enqueue();
    buffer->to_host(Wait::yes);
    touched = 0;  // It outlives the call, so that a timed one reads the words too.
    for (cl_ulong i = 0; i < count; ++i) touched += *word(i) == value + 1 ? 1 : 0;
    if (checks) expect_word(touched, count, "the number of words that the device changed");
  });
}

// An empty kernel has no output, so another shows that the driver runs what it is given.
std::unique_ptr<Trial> launch_probe(Runtime& runtime) {
  const Kernel kernel = probe_kernel(runtime, "do_nothing");
  const std::shared_ptr witness = sharing_probe(sizeof(cl_uint4), runtime, copy_mode);
  return trial_of([=, &runtime](bool checks) {
    kernel.enqueue();
    runtime.finish();
    if (checks) witness->check();
  });
}

std::unique_ptr<Trial> operator_probe(const Case& id, Runtime& runtime) {
  Floats values(id.bytes / sizeof(float), 1.0F);
  const cl::Buffer buffer =
      runtime.new_buffer(id.bytes, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, values.data());
  Kernel kernel = probe_kernel(runtime, fmt::format("apply_{}", operation_name(id)));
  kernel.cover(values.size() / 4, buffer, cl_ulong{values.size() / 4});
  if (id.operation == Operation::multiply_add) kernel.set(2, multiply_add_factor);
  return trial_of([=, &runtime, values = std::move(values)](bool checks) mutable {
    const auto apply = [&] {
      check(runtime.queue().enqueueWriteBuffer(buffer, CL_TRUE, 0, id.bytes, values.data()),
            "clEnqueueWriteBuffer", id.bytes);
      kernel.enqueue();
      runtime.read(buffer, values.data(), id.bytes);
    };
    if (checks) return check_operator(id.operation, values, apply);
    for (int launch = 0; launch < operator_launches; ++launch) kernel.enqueue();
    runtime.finish();
  });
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
    Runtime& runtime = runtime_of(device);
    if (id.operation >= Operation::relu) return operator_probe(id, runtime);
    if (id.operation == Operation::launch) return launch_probe(runtime);
    if (id.operation == Operation::sharing) return sharing_probe(id.bytes, runtime, mode);
    return (id.direction == Direction::to_host ? download_probe : read_probe)(id, runtime, mode);
  };
  return {.operation = operation,
          .path = mode.path,
          .make = make,
          .needs = mode.needs,
          .refuses = probe_skip_reason};
}

}  // namespace breakeven::opencl
