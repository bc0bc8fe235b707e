#include "kernels/opencl/runtime/shared_buffer.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <new>

#include "kernels/opencl/runtime/kernel.h"

namespace breakeven::opencl {
namespace {

cl_bool blocking(Wait wait) { return wait == Wait::yes ? CL_TRUE : CL_FALSE; }

cl_map_flags map_flags(Flow flow) {
  if (flow == Flow::to_device) return CL_MAP_WRITE_INVALIDATE_REGION;
  return flow == Flow::to_host ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE;
}

using PageMemory = std::unique_ptr<void, decltype([](void* memory) { std::free(memory); })>;

PageMemory page_aligned(std::size_t bytes) {
  constexpr std::size_t page = 4096;
  PageMemory memory(std::aligned_alloc(page, round_up(bytes, page)));
  if (!memory) throw std::bad_alloc();
  return memory;
}

// A buffer object that is mapped while the host holds it.
class MappedBuffer : public SharedBuffer {
 public:
  enum class Place { our_memory, drivers_memory, main_memory };

  MappedBuffer(Runtime& runtime, std::size_t bytes, Flow flow, Place place)
      : SharedBuffer(runtime, bytes, flow) {
    if (place == Place::our_memory) {
      memory_ = page_aligned(padded_bytes());
      buffer_ = runtime.new_buffer(padded_bytes(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                   memory_.get());
    } else if (place == Place::drivers_memory) {
      buffer_ = runtime.new_buffer(padded_bytes(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
    } else if (runtime.info().has_extension(nvidia_buffers_extension)) {
      buffer_ = nvidia_host_buffer();
    } else {
      constexpr cl_mem_flags force_host_memory = 1 << 20;  // CL_MEM_FORCE_HOST_MEMORY_INTEL
      buffer_ = runtime.new_buffer(padded_bytes(), CL_MEM_READ_WRITE | force_host_memory);
    }
  }

  ~MappedBuffer() override {
    if (mapped_ != nullptr) runtime_.queue().enqueueUnmapMemObject(buffer_, mapped_);
    runtime_.queue().finish();
    buffer_ = cl::Buffer();  // Before the memory that it may use.
  }

  void* host() override {
    if (mapped_ == nullptr) MappedBuffer::to_host(Wait::yes);
    return mapped_;
  }

  void to_device() override {
    if (mapped_ == nullptr) return;
    check(runtime_.queue().enqueueUnmapMemObject(buffer_, mapped_), "clEnqueueUnmapMemObject",
          bytes_);
    mapped_ = nullptr;
  }

  void to_host(Wait wait) override {
    cl_int status = CL_SUCCESS;
    void* mapped = runtime_.queue().enqueueMapBuffer(buffer_, blocking(wait), map_flags(flow_), 0,
                                                     bytes_, nullptr, nullptr, &status);
    check_created(mapped, status, "clEnqueueMapBuffer", bytes_);
    mapped_ = mapped;
  }

 private:
  [[nodiscard]] cl::Buffer nvidia_host_buffer() const {
    using Create = cl_mem(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
    constexpr cl_bitfield location_host = 1;  // CL_MEM_LOCATION_HOST_NV
    auto* create = runtime_.extension_function<Create>("clCreateBufferNV");
    cl_int status = CL_SUCCESS;
    cl::Buffer buffer(create(runtime_.context()(), CL_MEM_READ_WRITE, location_host, padded_bytes(),
                             nullptr, &status));
    check_created(buffer(), status, "clCreateBufferNV", padded_bytes());
    return buffer;
  }

  PageMemory memory_;
  void* mapped_ = nullptr;
};

// A vendor's host-memory buffer, mapped once and left so, which saves four commands a round trip.
class AlwaysMappedBuffer : public MappedBuffer {
 public:
  AlwaysMappedBuffer(Runtime& runtime, std::size_t bytes)
      : MappedBuffer(runtime, bytes, Flow::both, Place::main_memory) {
    MappedBuffer::host();
  }

  void to_device() override {}
  // NOLINTNEXTLINE(bugprone-parent-virtual-call): the parent's would map it again.
  void to_host(Wait wait) override { SharedBuffer::to_host(wait); }

  // OpenCL does not promise that kernels and the host see each other's writes in a mapped buffer.
  static bool works(Runtime& runtime) {
    return runtime.remember("always mapped", [&] {
      AlwaysMappedBuffer buffer(runtime, sizeof(cl_uint));
      Kernel touch(runtime, runtime.program({"probes.cl"}), "touch_words");
      touch.set_arguments(buffer, cl_ulong{1}, cl_ulong{1});
      touch.cover(1);
      auto* word = static_cast<cl_uint*>(buffer.host());
      for (const cl_uint value : {100U, 200U}) {
        *word = value;
        touch.enqueue();
        runtime.finish();
        if (*word != value + 1) return false;
      }
      return true;
    });
  }
};

// A device buffer that is written from and read to ordinary memory.
class CopiedBuffer : public SharedBuffer {
 public:
  CopiedBuffer(Runtime& runtime, std::size_t bytes, Flow flow)
      : SharedBuffer(runtime, bytes, flow) {
    buffer_ = runtime.new_buffer(padded_bytes());
  }
  ~CopiedBuffer() override { runtime_.queue().finish(); }

  void* host() override {
    if (!ordinary_) ordinary_ = page_aligned(bytes_);
    return ordinary_.get();
  }
  void to_device() override {
    if (flow_ != Flow::to_host) CopiedBuffer::send(host());
  }
  void to_host(Wait wait) override {
    if (flow_ != Flow::to_device) return runtime_.read(buffer_, host(), bytes_, blocking(wait));
    if (wait == Wait::yes) runtime_.finish();
  }
  void send(const void* source) override {
    check(runtime_.queue().enqueueWriteBuffer(buffer_, CL_FALSE, 0, bytes_, source),
          "clEnqueueWriteBuffer", bytes_);
  }
  void receive(void* destination) override { runtime_.read(buffer_, destination, bytes_); }

 private:
  PageMemory ordinary_;
};

// The same through page-locked memory, which OpenCL gives as a mapped ALLOC_HOST_PTR buffer.
class PinnedBuffer : public CopiedBuffer {
 public:
  PinnedBuffer(Runtime& runtime, std::size_t bytes, Flow flow)
      : CopiedBuffer(runtime, bytes, flow),
        staging_(runtime, bytes, Flow::both, MappedBuffer::Place::drivers_memory) {}

  void* host() override { return staging_.host(); }
  // NVIDIA finishes a queue sooner than a blocking read, but only for page-locked memory.
  void to_host(Wait wait) override {
    CopiedBuffer::to_host(Wait::no);
    if (wait == Wait::yes) runtime_.finish();
  }
  // NOLINTBEGIN(bugprone-parent-virtual-call): the parent's copies skip the staging memory.
  void send(const void* source) override { SharedBuffer::send(source); }
  void receive(void* destination) override { SharedBuffer::receive(destination); }
  // NOLINTEND(bugprone-parent-virtual-call)

 private:
  MappedBuffer staging_;
};

// Memory that kernels take as a pointer: shared virtual memory, or Intel's unified shared memory on
// the host. Only coarse-grained SVM is mapped and unmapped.
class PointerBuffer : public SharedBuffer {
 public:
  PointerBuffer(Runtime& runtime, std::size_t bytes, Flow flow, cl_svm_mem_flags grain)
      : SharedBuffer(runtime, bytes, flow),
        is_coarse_(grain == 0),
        free_(svm_functions().free),
        set_argument_(svm_functions().set_argument),
        memory_(svm_functions().allocate(runtime.context()(), CL_MEM_READ_WRITE | grain,
                                         padded_bytes(), 0)) {
    check_created(memory_, CL_SUCCESS, "clSVMAlloc", padded_bytes());
  }

  // Host USM. Older headers lack the extension.
  PointerBuffer(Runtime& runtime, std::size_t bytes, Flow flow)
      : SharedBuffer(runtime, bytes, flow),
        free_(runtime.extension_function<cl_int(cl_context, void*)>("clMemBlockingFreeINTEL")),
        set_name_("clSetKernelArgMemPointerINTEL"),
        set_argument_(runtime.extension_function<SetArgument>(set_name_)) {
    using Allocate = void*(cl_context, const cl_bitfield* properties, std::size_t bytes,
                           cl_uint alignment, cl_int* status);
    cl_int status = CL_SUCCESS;
    memory_ = runtime.extension_function<Allocate>("clHostMemAllocINTEL")(
        runtime.context()(), nullptr, padded_bytes(), 0, &status);
    check_created(memory_, status, "clHostMemAllocINTEL", padded_bytes());
  }

  ~PointerBuffer() override {
    if (is_mapped_) svm_functions().unmap(runtime_.queue()(), memory_, 0, nullptr, nullptr);
    runtime_.queue().finish();
    free_(runtime_.context()(), memory_);
  }

  void* host() override {
    if (is_coarse_ && !is_mapped_) to_host(Wait::yes);
    return memory_;
  }

  void to_device() override {
    if (!is_mapped_) return;
    check(svm_functions().unmap(runtime_.queue()(), memory_, 0, nullptr, nullptr),
          "clEnqueueSVMUnmap", bytes_);
    is_mapped_ = false;
  }

  void to_host(Wait wait) override {
    if (!is_coarse_) return SharedBuffer::to_host(wait);
    check(svm_functions().map(runtime_.queue()(), blocking(wait), map_flags(flow_), memory_, bytes_,
                              0, nullptr, nullptr),
          "clEnqueueSVMMap", bytes_);
    is_mapped_ = true;
  }

  void bind(cl::Kernel& kernel, cl_uint index) const override {
    check(set_argument_(kernel(), index, memory_), set_name_, bytes_);
  }

 private:
  using SetArgument = cl_int(cl_kernel, cl_uint, const void*);

  bool is_coarse_ = false;
  bool is_mapped_ = false;
  std::function<void(cl_context, void*)> free_;
  const char* set_name_ = "clSetKernelArgSVMPointer";
  SetArgument* set_argument_;
  void* memory_ = nullptr;
};

template <typename Buffer, auto... variant>
std::unique_ptr<SharedBuffer> make_buffer(Runtime& runtime, std::size_t bytes, Flow flow) {
  return std::make_unique<Buffer>(runtime, bytes, flow, variant...);
}

constexpr BufferFactory make_copied = make_buffer<CopiedBuffer>;

std::unique_ptr<SharedBuffer> make_host_mem(Runtime& runtime, std::size_t bytes, Flow flow) {
  if (AlwaysMappedBuffer::works(runtime))
    return std::make_unique<AlwaysMappedBuffer>(runtime, bytes);
  return make_buffer<MappedBuffer, MappedBuffer::Place::main_memory>(runtime, bytes, flow);
}

const char* lacks_nothing(const DeviceInfo& /*device*/) { return nullptr; }

const char* svm_lacks(const DeviceInfo& device) {
  if (!device.svm_coarse) return "the device has no shared virtual memory (SVM)";
  return device.loader_has_svm
             ? nullptr
             : "the OpenCL loader is version 1.2 and has no SVM; install a newer one";
}

const char* fine_svm_lacks(const DeviceInfo& device) {
  return device.svm_fine ? svm_lacks(device) : "the device has no fine-grained SVM";
}

const char* host_mem_lacks(const DeviceInfo& device) {
  return device.host_memory_buffers
             ? nullptr
             : "the device has neither cl_nv_create_buffer nor cl_intel_mem_force_host_memory";
}

const char* host_usm_lacks(const DeviceInfo& device) {
  return device.host_usm ? nullptr : "the device has no host USM (cl_intel_unified_shared_memory)";
}

template <BufferFactory make>
constexpr MemoryMode sharing_mode(const char* path, MemoryMode::Far far,
                                  const char* (*lacks)(const DeviceInfo&)) {
  const BufferFactory make_for_weights = [](Runtime& runtime, std::size_t bytes, Flow flow) {
    return (runtime.info().is_card() ? make_copied : make)(runtime, bytes, flow);
  };
  return {path, make, make_for_weights, true, far, lacks};
}

constexpr std::array all_modes = [] {
  using enum MemoryMode::Far;
  using enum MappedBuffer::Place;
  return std::array{
      MemoryMode{"cl_copy", make_copied, make_copied, false, never, lacks_nothing},
      MemoryMode{"cl_pinned", make_buffer<PinnedBuffer>, make_copied, false, never, lacks_nothing},
      sharing_mode<make_buffer<MappedBuffer, our_memory>>("cl_host_ptr", on_amd, lacks_nothing),
      sharing_mode<make_buffer<MappedBuffer, drivers_memory>>("cl_alloc_host", on_amd,
                                                              lacks_nothing),
      sharing_mode<make_buffer<PointerBuffer, 0>>("cl_svm_coarse", never, svm_lacks),
      sharing_mode<make_buffer<PointerBuffer, CL_MEM_SVM_FINE_GRAIN_BUFFER>>("cl_svm_fine", always,
                                                                             fine_svm_lacks),
      sharing_mode<make_host_mem>("cl_host_mem", always, host_mem_lacks),
      sharing_mode<make_buffer<PointerBuffer>>("cl_usm_host", always, host_usm_lacks)};
}();

constexpr const MemoryMode& mode_named(std::string_view path) {
  return *std::ranges::find(all_modes, path, &MemoryMode::path);
}

}  // namespace

void SharedBuffer::bind(cl::Kernel& kernel, cl_uint index) const {
  check(kernel.setArg(index, buffer_), "clSetKernelArg", bytes_);
}

bool MemoryMode::is_far_on(const DeviceInfo& device) const {
  return device.is_card() &&
         (far == always || (far == on_amd && device.vendor_id == amd_vendor_id));
}

constexpr const MemoryMode& copy_mode = mode_named("cl_copy");
constexpr const MemoryMode& pinned_mode = mode_named("cl_pinned");
constexpr const MemoryMode& alloc_host_mode = mode_named("cl_alloc_host");
constexpr const MemoryMode& host_mem_mode = mode_named("cl_host_mem");

std::span<const MemoryMode* const> memory_modes() {
  static constexpr auto all =
      std::apply([](const auto&... mode) { return std::array{&mode...}; }, all_modes);
  return all;
}

std::unique_ptr<SharedBuffer> make_mailbox(Runtime& runtime, std::size_t bytes) {
  if (runtime.info().has_extension(nvidia_buffers_extension))
    return std::make_unique<AlwaysMappedBuffer>(runtime, bytes);
  return make_buffer<PointerBuffer, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS>(
      runtime, bytes, Flow::both);
}

// Intel promises a running kernel no view of the host's writes to its host memory.
const char* mailbox_lacks(const DeviceInfo& device) {
  if (device.has_extension(nvidia_buffers_extension)) return nullptr;
  return device.svm_fine && device.svm_atomics
             ? svm_lacks(device)
             : "the device has neither cl_nv_create_buffer nor fine-grained SVM with atomics";
}

}  // namespace breakeven::opencl
