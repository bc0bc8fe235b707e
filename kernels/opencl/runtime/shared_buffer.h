// The ways for the host and a device to share memory, behind one interface.
#pragma once

#include <cstring>
#include <span>

#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

/// Which way a buffer's contents travel. A mode moves nothing the other way.
enum class Flow { to_device, to_host, both };
enum class Wait { no, yes };

/// The host holds the buffer between calls. A call hands it `to_device`, runs kernels on it, and
/// takes it back `to_host`; all of that goes through the runtime's queue.
class SharedBuffer {
 public:
  SharedBuffer(Runtime& runtime, std::size_t bytes, Flow flow)
      : runtime_(runtime), bytes_(bytes), flow_(flow) {}
  SharedBuffer(const SharedBuffer&) = delete;
  virtual ~SharedBuffer() = default;

  /// The host's view, once the queue has finished `to_host`. It may move from call to call.
  virtual void* host() = 0;
  /// These two move nothing where both sides see the memory as it is.
  virtual void to_device() {}
  /// With Wait::yes, everything before it in the queue has finished too.
  virtual void to_host(Wait wait) {
    if (wait == Wait::yes) runtime_.finish();
  }

  /// Hands over ordinary memory, which must stay as it is until the queue has finished.
  virtual void send(const void* source) {
    std::memcpy(host(), source, bytes_);
    to_device();
  }
  /// Takes the contents into ordinary memory, and waits.
  virtual void receive(void* destination) {
    to_host(Wait::yes);
    std::memcpy(destination, host(), bytes_);
  }

  virtual void bind(cl::Kernel& kernel, cl_uint index) const {
    check(kernel.setArg(index, buffer_), "clSetKernelArg", bytes_);
  }

  /// Null for SVM and USM.
  [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  float* floats() { return static_cast<float*>(host()); }

 protected:
  /// What is allocated: whole cache lines, as Intel's zero-copy wants, and room for kernels to
  /// load four floats at the last element.
  [[nodiscard]] std::size_t padded_bytes() const { return round_up(bytes_ + 12, 64); }

  Runtime& runtime_;
  std::size_t bytes_;
  Flow flow_;
  cl::Buffer buffer_;
};

struct MemoryMode {
  const char* path;
  std::unique_ptr<SharedBuffer> (*make)(Runtime&, std::size_t bytes, Flow);
  /// Whether the mode permits sharing, and so has io:in_place.
  bool can_share = false;
  /// The cards that leave it in main memory: ROCm does so with host-pointer buffers, which NVIDIA
  /// and Intel move to the card.
  enum Far { never, on_amd, always } far = never;
  /// For `CatalogEntry::needs`. Null where every device has the mode.
  std::string (*needs)(const DeviceInfo*) = nullptr;

  /// Kernels reach it across the bus, so what they read many times is worth a copy on the device.
  [[nodiscard]] bool is_far_on(const DeviceInfo& device) const {
    return device.is_card() &&
           (far == always || (far == on_amd && device.vendor_id == amd_vendor_id));
  }
  /// The mode for weights that are uploaded once. On a card they go to its own memory.
  [[nodiscard]] const MemoryMode& for_weights(const DeviceInfo& device) const;
};

extern const MemoryMode& copy_mode;
extern const MemoryMode& pinned_mode;
extern const MemoryMode& alloc_host_mode;
extern const MemoryMode& host_mem_mode;

/// All of them, those that every device has first.
std::span<const MemoryMode> memory_modes();

/// Memory whose changes a running kernel may see: NVIDIA's host memory, else fine-grained SVM with
/// atomics.
std::unique_ptr<SharedBuffer> make_mailbox(Runtime& runtime, std::size_t bytes);
std::string mailbox_needs(const DeviceInfo* device);

}  // namespace breakeven::opencl
