#include "kernels/opencl/runtime/shared_buffer.h"

#include <optional>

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
class MappedBuffer final : public SharedBuffer {
 public:
  // The last two are a vendor's host memory. Left mapped, it saves four commands a round trip.
  enum Place { our_memory, drivers_memory, main_memory, always_mapped };

  MappedBuffer(Runtime& runtime, std::size_t bytes, Flow flow, Place place)
      : SharedBuffer(runtime, bytes, place == always_mapped ? Flow::both : flow), place_(place) {
    if (place == our_memory) {
      memory_ = page_aligned(padded_bytes());
      buffer_ = runtime.new_buffer(padded_bytes(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                   memory_.get());
    } else if (place == drivers_memory) {
      buffer_ = runtime.new_buffer(padded_bytes(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
    } else if (runtime.info().has_extension(nvidia_buffers_extension)) {
      buffer_ = nvidia_host_buffer();
    } else {
      constexpr cl_mem_flags force_host_memory = 1 << 20;  // CL_MEM_FORCE_HOST_MEMORY_INTEL
      buffer_ = runtime.new_buffer(padded_bytes(), CL_MEM_READ_WRITE | force_host_memory);
    }
    if (place == always_mapped) map(Wait::yes);
  }

  ~MappedBuffer() override {
    if (mapped_ != nullptr) runtime_.queue().enqueueUnmapMemObject(buffer_, mapped_);
    runtime_.queue().finish();
    buffer_ = cl::Buffer();  // Before the memory that it may use.
  }

  void* host() override {
    if (mapped_ == nullptr) map(Wait::yes);
    return mapped_;
  }

  void to_device() override {
    if (mapped_ == nullptr || place_ == always_mapped) return;
    check(runtime_.queue().enqueueUnmapMemObject(buffer_, mapped_), "clEnqueueUnmapMemObject",
          bytes_);
    mapped_ = nullptr;
  }

  void to_host(Wait wait) override {
    place_ == always_mapped ? SharedBuffer::to_host(wait) : map(wait);
  }

 private:
  void map(Wait wait) {
    cl_int status = CL_SUCCESS;
    void* mapped = runtime_.queue().enqueueMapBuffer(buffer_, blocking(wait), map_flags(flow_), 0,
                                                     bytes_, nullptr, nullptr, &status);
    check_created(mapped, status, "clEnqueueMapBuffer", bytes_);
    mapped_ = mapped;
  }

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

  Place place_;
  PageMemory memory_;
  void* mapped_ = nullptr;
};

// A device buffer that is written from and read to ordinary memory, or else through page-locked
// memory, which OpenCL gives as a mapped ALLOC_HOST_PTR buffer.
class CopiedBuffer final : public SharedBuffer {
 public:
  CopiedBuffer(Runtime& runtime, std::size_t bytes, Flow flow, bool pinned)
      : SharedBuffer(runtime, bytes, flow) {
    buffer_ = runtime.new_buffer(padded_bytes());
    if (pinned) pinned_.emplace(runtime, bytes, Flow::both, MappedBuffer::drivers_memory);
  }
  ~CopiedBuffer() override { runtime_.queue().finish(); }

  void* host() override {
    if (pinned_) return pinned_->host();
    if (!ordinary_) ordinary_ = page_aligned(bytes_);
    return ordinary_.get();
  }
  void to_device() override {
    if (flow_ != Flow::to_host) write(host());
  }
  void to_host(Wait wait) override {
    if (flow_ == Flow::to_device) return SharedBuffer::to_host(wait);
    // NVIDIA finishes a queue sooner than a blocking read, but only for page-locked memory.
    runtime_.read(buffer_, host(), bytes_, pinned_ ? CL_FALSE : blocking(wait));
    if (pinned_) SharedBuffer::to_host(wait);
  }
  void send(const void* source) override { pinned_ ? SharedBuffer::send(source) : write(source); }
  void receive(void* destination) override {
    pinned_ ? SharedBuffer::receive(destination) : runtime_.read(buffer_, destination, bytes_);
  }

 private:
  void write(const void* source) const {
    check(runtime_.queue().enqueueWriteBuffer(buffer_, CL_FALSE, 0, bytes_, source),
          "clEnqueueWriteBuffer", bytes_);
  }

  PageMemory ordinary_;
  std::optional<MappedBuffer> pinned_;
};

// Shared virtual memory. Only the coarse-grained kind is mapped and unmapped.
class SvmBuffer final : public SharedBuffer {
 public:
  SvmBuffer(Runtime& runtime, std::size_t bytes, Flow flow, cl_svm_mem_flags grain)
      : SharedBuffer(runtime, bytes, flow), is_coarse_(grain == 0) {
    memory_ = BREAKEVEN_LOOK_UP(clSVMAlloc)(runtime.context()(), CL_MEM_READ_WRITE | grain,
                                            padded_bytes(), 0);
    check_created(memory_, CL_SUCCESS, "clSVMAlloc", padded_bytes());
  }

  ~SvmBuffer() override {
    if (is_mapped_) unmap_(runtime_.queue()(), memory_, 0, nullptr, nullptr);
    runtime_.queue().finish();
    BREAKEVEN_LOOK_UP(clSVMFree)(runtime_.context()(), memory_);
  }

  void* host() override {
    if (is_coarse_ && !is_mapped_) to_host(Wait::yes);
    return memory_;
  }

  void to_device() override {
    if (!is_mapped_) return;
    check(unmap_(runtime_.queue()(), memory_, 0, nullptr, nullptr), "clEnqueueSVMUnmap", bytes_);
    is_mapped_ = false;
  }

  void to_host(Wait wait) override {
    if (!is_coarse_) return SharedBuffer::to_host(wait);
    check(map_(runtime_.queue()(), blocking(wait), map_flags(flow_), memory_, bytes_, 0, nullptr,
               nullptr),
          "clEnqueueSVMMap", bytes_);
    is_mapped_ = true;
  }

  void bind(cl::Kernel& kernel, cl_uint index) const override {
    check(set_argument_(kernel(), index, memory_), "clSetKernelArgSVMPointer", bytes_);
  }

 private:
  decltype(&clEnqueueSVMMap) map_ = BREAKEVEN_LOOK_UP(clEnqueueSVMMap);
  decltype(&clEnqueueSVMUnmap) unmap_ = BREAKEVEN_LOOK_UP(clEnqueueSVMUnmap);
  decltype(&clSetKernelArgSVMPointer) set_argument_ = BREAKEVEN_LOOK_UP(clSetKernelArgSVMPointer);
  bool is_coarse_;
  bool is_mapped_ = false;
  void* memory_;
};

// Intel's unified shared memory on the host. Older headers lack the extension.
class UsmBuffer final : public SharedBuffer {
 public:
  UsmBuffer(Runtime& runtime, std::size_t bytes, Flow flow) : SharedBuffer(runtime, bytes, flow) {
    using Allocate = void*(cl_context, const cl_bitfield*, std::size_t, cl_uint, cl_int*);
    cl_int status = CL_SUCCESS;
    memory_ = runtime.extension_function<Allocate>("clHostMemAllocINTEL")(
        runtime.context()(), nullptr, padded_bytes(), 0, &status);
    check_created(memory_, status, "clHostMemAllocINTEL", padded_bytes());
  }

  ~UsmBuffer() override {
    runtime_.queue().finish();
    free_(runtime_.context()(), memory_);
  }

  void* host() override { return memory_; }
  void bind(cl::Kernel& kernel, cl_uint index) const override {
    check(set_argument_(kernel(), index, memory_), "clSetKernelArgMemPointerINTEL", bytes_);
  }

 private:
  using Free = cl_int(cl_context, void*);
  using Set = cl_int(cl_kernel, cl_uint, const void*);
  Free* free_ = runtime_.extension_function<Free>("clMemBlockingFreeINTEL");
  Set* set_argument_ = runtime_.extension_function<Set>("clSetKernelArgMemPointerINTEL");
  void* memory_;
};

template <typename Buffer, auto... variant>
std::unique_ptr<SharedBuffer> make_buffer(Runtime& runtime, std::size_t bytes, Flow flow) {
  return std::make_unique<Buffer>(runtime, bytes, flow, variant...);
}

// OpenCL does not promise that kernels and the host see each other's writes in a mapped buffer.
bool can_stay_mapped(Runtime& runtime) {
  MappedBuffer buffer(runtime, sizeof(cl_uint), Flow::both, MappedBuffer::always_mapped);
  Kernel touch = probe_kernel(runtime, "touch_words");
  touch.cover(1, buffer, cl_ulong{1}, cl_ulong{1});
  auto* word = static_cast<cl_uint*>(buffer.host());
  for (const cl_uint value : {100U, 200U}) {
    *word = value;
    touch.enqueue();
    runtime.finish();
    if (*word != value + 1) return false;
  }
  return true;
}

std::unique_ptr<SharedBuffer> make_host_mem(Runtime& runtime, std::size_t bytes, Flow flow) {
  const bool stays = runtime.remember("always mapped", [&] { return can_stay_mapped(runtime); });
  return std::make_unique<MappedBuffer>(
      runtime, bytes, flow, stays ? MappedBuffer::always_mapped : MappedBuffer::main_memory);
}

std::string svm_needs(const DeviceInfo* device) {
  if (!device->svm_coarse) return "the device has no shared virtual memory (SVM)";
  if (device->loader_has_svm) return "";
  return "the OpenCL loader is version 1.2 and has no SVM; install a newer one";
}

std::string fine_svm_needs(const DeviceInfo* device) {
  return device->svm_fine ? svm_needs(device) : "the device has no fine-grained SVM";
}

std::string host_mem_needs(const DeviceInfo* device) {
  if (device->host_memory_buffers) return "";
  return "the device has neither cl_nv_create_buffer nor cl_intel_mem_force_host_memory";
}

std::string host_usm_needs(const DeviceInfo* device) {
  return device->host_usm ? "" : "the device has no host USM (cl_intel_unified_shared_memory)";
}

constexpr MemoryMode all_modes[] = {
    {"cl_copy", make_buffer<CopiedBuffer, false>},
    {"cl_pinned", make_buffer<CopiedBuffer, true>},
    {"cl_host_ptr", make_buffer<MappedBuffer, MappedBuffer::our_memory>, true, MemoryMode::on_amd},
    {"cl_alloc_host", make_buffer<MappedBuffer, MappedBuffer::drivers_memory>, true,
     MemoryMode::on_amd},
    {"cl_svm_coarse", make_buffer<SvmBuffer, 0>, true, MemoryMode::never, svm_needs},
    {"cl_svm_fine", make_buffer<SvmBuffer, CL_MEM_SVM_FINE_GRAIN_BUFFER>, true, MemoryMode::always,
     fine_svm_needs},
    {"cl_host_mem", make_host_mem, true, MemoryMode::always, host_mem_needs},
    {"cl_usm_host", make_buffer<UsmBuffer>, true, MemoryMode::always, host_usm_needs}};

constexpr const MemoryMode& mode_named(std::string_view path) {
  return *std::ranges::find(all_modes, path, &MemoryMode::path);
}

}  // namespace

constexpr const MemoryMode& copy_mode = mode_named("cl_copy");
constexpr const MemoryMode& pinned_mode = mode_named("cl_pinned");
constexpr const MemoryMode& alloc_host_mode = mode_named("cl_alloc_host");
constexpr const MemoryMode& host_mem_mode = mode_named("cl_host_mem");

std::span<const MemoryMode> memory_modes() { return all_modes; }

const MemoryMode& MemoryMode::for_weights(const DeviceInfo& device) const {
  return can_share && !device.is_card() ? *this : copy_mode;
}

std::unique_ptr<SharedBuffer> make_mailbox(Runtime& runtime, std::size_t bytes) {
  if (runtime.info().has_extension(nvidia_buffers_extension))
    return std::make_unique<MappedBuffer>(runtime, bytes, Flow::both, MappedBuffer::always_mapped);
  return std::make_unique<SvmBuffer>(runtime, bytes, Flow::both,
                                     CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
}

// Intel promises a running kernel no view of the host's writes to its host memory.
std::string mailbox_needs(const DeviceInfo* device) {
  if (device->has_extension(nvidia_buffers_extension)) return "";
  if (device->svm_fine && device->svm_atomics) return svm_needs(device);
  return "the device has neither cl_nv_create_buffer nor fine-grained SVM with atomics";
}

}  // namespace breakeven::opencl
