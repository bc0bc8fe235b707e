#include "kernels/opencl/runtime/shared_buffer.h"

#include <cstdlib>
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
  enum class Place { our_memory, drivers_memory, nvidia_host_memory };

  MappedBuffer(Runtime& runtime, std::size_t bytes, Flow flow, Place place)
      : SharedBuffer(runtime, bytes, flow) {
    if (place == Place::our_memory) {
      memory_ = page_aligned(padded_bytes());
      buffer_ = runtime.new_buffer(padded_bytes(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                   memory_.get());
    } else if (place == Place::drivers_memory) {
      buffer_ = runtime.new_buffer(padded_bytes(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
    } else {
      buffer_ = nvidia_host_buffer();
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
    using Create =
        cl_mem(CL_API_CALL*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
    constexpr cl_bitfield location_host = 1;  // CL_MEM_LOCATION_HOST_NV
    cl_platform_id platform = nullptr;
    check(clGetDeviceInfo(runtime_.device()(), CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                          &platform, nullptr),
          "clGetDeviceInfo");
    const auto create = reinterpret_cast<Create>(
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV"));
    if (create == nullptr) check(CL_INVALID_OPERATION, "looking up clCreateBufferNV");
    cl_int status = CL_SUCCESS;
    cl::Buffer buffer(create(runtime_.context()(), CL_MEM_READ_WRITE, location_host, padded_bytes(),
                             nullptr, &status));
    check_created(buffer(), status, "clCreateBufferNV", padded_bytes());
    return buffer;
  }

  PageMemory memory_;
  void* mapped_ = nullptr;
};

// NVIDIA's host memory, mapped once and left so, which saves four commands a round trip.
class AlwaysMappedBuffer : public MappedBuffer {
 public:
  AlwaysMappedBuffer(Runtime& runtime, std::size_t bytes)
      : MappedBuffer(runtime, bytes, Flow::both, Place::nvidia_host_memory) {
    MappedBuffer::host();
  }

  void to_device() override {}
  void to_host(Wait wait) override {
    if (wait == Wait::yes) runtime_.finish();
  }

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
    if (flow_ != Flow::to_device) return read(host(), wait);
    if (wait == Wait::yes) runtime_.finish();
  }
  void send(const void* source) override {
    check(runtime_.queue().enqueueWriteBuffer(buffer_, CL_FALSE, 0, bytes_, source),
          "clEnqueueWriteBuffer", bytes_);
  }
  void receive(void* destination) override { read(destination, Wait::yes); }

 private:
  void read(void* destination, Wait wait) {
    check(runtime_.queue().enqueueReadBuffer(buffer_, blocking(wait), 0, bytes_, destination),
          "clEnqueueReadBuffer", bytes_);
  }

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

// Shared virtual memory. Only the coarse-grained kind is mapped and unmapped.
class SvmBuffer : public SharedBuffer {
 public:
  SvmBuffer(Runtime& runtime, std::size_t bytes, Flow flow, cl_svm_mem_flags grain)
      : SharedBuffer(runtime, bytes, flow),
        is_coarse_(grain == 0),
        memory_(svm_functions().allocate(runtime.context()(), CL_MEM_READ_WRITE | grain,
                                         padded_bytes(), 0)) {
    check_created(memory_, CL_SUCCESS, "clSVMAlloc", padded_bytes());
  }

  ~SvmBuffer() override {
    if (is_mapped_) svm_functions().unmap(runtime_.queue()(), memory_, 0, nullptr, nullptr);
    runtime_.queue().finish();
    svm_functions().free(runtime_.context()(), memory_);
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
    if (is_coarse_) {
      check(svm_functions().map(runtime_.queue()(), blocking(wait), map_flags(flow_), memory_,
                                bytes_, 0, nullptr, nullptr),
            "clEnqueueSVMMap", bytes_);
      is_mapped_ = true;
    } else if (wait == Wait::yes) {
      runtime_.finish();
    }
  }

  void bind(cl::Kernel& kernel, cl_uint index) const override {
    check(svm_functions().set_argument(kernel(), index, memory_), "clSetKernelArgSVMPointer",
          bytes_);
  }

 private:
  bool is_coarse_;
  void* memory_;
  bool is_mapped_ = false;
};

template <typename Buffer, auto... variant>
std::unique_ptr<SharedBuffer> make_buffer(Runtime& runtime, std::size_t bytes, Flow flow) {
  return std::make_unique<Buffer>(runtime, bytes, flow, variant...);
}

constexpr BufferFactory make_copied = make_buffer<CopiedBuffer>;
constexpr BufferFactory make_host_ptr = make_buffer<MappedBuffer, MappedBuffer::Place::our_memory>;
constexpr BufferFactory make_alloc_host =
    make_buffer<MappedBuffer, MappedBuffer::Place::drivers_memory>;
constexpr BufferFactory make_svm_coarse = make_buffer<SvmBuffer, 0>;
constexpr BufferFactory make_svm_fine = make_buffer<SvmBuffer, CL_MEM_SVM_FINE_GRAIN_BUFFER>;

std::unique_ptr<SharedBuffer> make_host_mem(Runtime& runtime, std::size_t bytes, Flow flow) {
  if (AlwaysMappedBuffer::works(runtime))
    return std::make_unique<AlwaysMappedBuffer>(runtime, bytes);
  return make_buffer<MappedBuffer, MappedBuffer::Place::nvidia_host_memory>(runtime, bytes, flow);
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
  return device.host_memory_buffers ? nullptr : "the device lacks NVIDIA's cl_nv_create_buffer";
}

}  // namespace

void SharedBuffer::bind(cl::Kernel& kernel, cl_uint index) const {
  check(kernel.setArg(index, buffer_), "clSetKernelArg", bytes_);
}

const MemoryMode copy_mode{"cl_copy", make_copied, make_copied, false, false, lacks_nothing};
const MemoryMode pinned_mode{"cl_pinned",  make_buffer<PinnedBuffer>, make_copied, false, false,
                             lacks_nothing};
const MemoryMode host_ptr_mode{"cl_host_ptr", make_host_ptr, make_host_ptr,
                               true,          false,         lacks_nothing};
const MemoryMode alloc_host_mode{"cl_alloc_host", make_alloc_host, make_alloc_host, true,
                                 false,           lacks_nothing};
const MemoryMode svm_coarse_mode{"cl_svm_coarse", make_svm_coarse, make_svm_coarse, true,
                                 false,           svm_lacks};
const MemoryMode svm_fine_mode{"cl_svm_fine", make_svm_fine, make_svm_fine,
                               true,          false,         fine_svm_lacks};
const MemoryMode host_mem_mode{"cl_host_mem", make_host_mem, make_copied,
                               true,          true,          host_mem_lacks};

std::unique_ptr<SharedBuffer> make_mailbox(Runtime& runtime, std::size_t bytes) {
  if (runtime.info().host_memory_buffers)
    return std::make_unique<AlwaysMappedBuffer>(runtime, bytes);
  return make_buffer<SvmBuffer, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS>(runtime, bytes,
                                                                                   Flow::both);
}

const char* mailbox_lacks(const DeviceInfo& device) {
  if (device.host_memory_buffers) return nullptr;
  return device.svm_fine && device.svm_atomics
             ? svm_lacks(device)
             : "the device has neither cl_nv_create_buffer nor fine-grained SVM with atomics";
}

}  // namespace breakeven::opencl
