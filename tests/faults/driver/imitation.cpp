#include "tests/faults/driver/imitation.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>

#include "tests/faults/driver/reply.h"
#include "tests/faults/driver/settings.h"

namespace breakeven::test {
namespace {

constexpr cl_mem_flags force_host_memory = 1 << 20;

cl_icd_dispatch pocl;

bool is_arc(cl_device_id device) {
  cl_platform_id platform = nullptr;
  cl_device_id first = nullptr;
  pocl.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
  pocl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, nullptr);
  return settings().arc && (!settings().built_in || device != first);
}

bool is_arc(cl_context context) {
  cl_device_id device = nullptr;
  pocl.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, nullptr);
  return is_arc(device);
}

bool is_arc(cl_command_queue queue) {
  cl_device_id device = nullptr;
  pocl.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
  return is_arc(device);
}

cl_int gpu_info(cl_device_id device, cl_device_info key, std::size_t capacity, void* value,
                std::size_t* size) {
  const Reply reply{capacity, value, size};
  const bool arc = is_arc(device);
  switch (key) {
    case CL_DEVICE_NAME:
      return reply.text(arc ? "Imitated Arc" : "Imitated built-in GPU");
    case CL_DEVICE_TYPE:
      return reply.number(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_VENDOR_ID:
      return reply.word(0x8086);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return reply.word(arc ? 512 : 24);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return reply.word(arc ? CL_FALSE : CL_TRUE);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return reply.number(arc ? 1024 : 512);
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return reply.number(64 << 10);
    case CL_DEVICE_SVM_CAPABILITIES:
      return reply.number(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    case CL_DEVICE_EXTENSIONS:
      return reply.text(extensions_of(pocl, device) + " cl_intel_mem_force_host_memory");
    default:
      return pocl.clGetDeviceInfo(device, key, capacity, value, size);
  }
}

// The host's side of a buffer that lives on the card. Kernels never see it.
struct Mirror {
  char* users = nullptr;
  std::vector<char> own;
  std::size_t bytes = 0;
  cl_map_flags mapped_as = 0;
};

struct Card {
  std::mutex mutex;
  std::map<cl_mem, Mirror> mirrors;
  std::vector<char> memory;
};

// Never destroyed, as the settings are not.
Card& card() {
  static Card* const only = new Card;
  return *only;
}

Mirror* mirror_of(cl_mem buffer) {
  const std::scoped_lock lock(card().mutex);
  const auto found = card().mirrors.find(buffer);
  return found != card().mirrors.end() ? &found->second : nullptr;
}

cl_mem gpu_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* host,
                  cl_int* error) {
  if ((flags & force_host_memory) != 0 || !is_arc(context)) {
    return pocl.clCreateBuffer(context, flags & ~force_host_memory, bytes, host, error);
  }
  const bool is_users = (flags & CL_MEM_USE_HOST_PTR) != 0;
  if (is_users) flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
  cl_mem buffer = pocl.clCreateBuffer(context, flags, bytes, host, error);
  if (buffer == nullptr) return buffer;
  const auto forget = [](cl_mem gone, void* /*data*/) {
    const std::scoped_lock lock(card().mutex);
    card().mirrors.erase(gone);
  };
  pocl.clSetMemObjectDestructorCallback(buffer, forget, nullptr);
  const std::scoped_lock lock(card().mutex);
  card().mirrors[buffer] = {.users = is_users ? static_cast<char*>(host) : nullptr, .bytes = bytes};
  return buffer;
}

void* gpu_map(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
              std::size_t offset, std::size_t bytes, cl_uint waits, const cl_event* wait_list,
              cl_event* event, cl_int* error) {
  Mirror* mirror = mirror_of(buffer);
  if (mirror == nullptr) {
    return pocl.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes, waits, wait_list,
                                   event, error);
  }
  if (mirror->users == nullptr) mirror->own.resize(mirror->bytes);
  char* host = mirror->users != nullptr ? mirror->users : mirror->own.data();
  mirror->mapped_as = flags;
  // A map that discards the contents still waits for the commands before it.
  const std::size_t copied = flags == CL_MAP_WRITE_INVALIDATE_REGION ? 1 : mirror->bytes;
  const cl_int status =
      pocl.clEnqueueReadBuffer(queue, buffer, blocking, 0, copied, host, waits, wait_list, event);
  if (error != nullptr) *error = status;
  return status == CL_SUCCESS ? host + offset : nullptr;
}

cl_int gpu_unmap(cl_command_queue queue, cl_mem buffer, void* mapped, cl_uint waits,
                 const cl_event* wait_list, cl_event* event) {
  Mirror* mirror = mirror_of(buffer);
  if (mirror == nullptr) {
    return pocl.clEnqueueUnmapMemObject(queue, buffer, mapped, waits, wait_list, event);
  }
  if (mirror->mapped_as == CL_MAP_READ) return CL_SUCCESS;
  const char* host = mirror->users != nullptr ? mirror->users : mirror->own.data();
  return pocl.clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, mirror->bytes, host, waits, wait_list,
                                   event);
}

// Kernels use the same address as the host, so only the time of this copy can be imitated.
cl_int gpu_map_svm(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* memory,
                   std::size_t bytes, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  if (is_arc(queue)) {
    pocl.clFinish(queue);
    const std::scoped_lock lock(card().mutex);
    card().memory.resize(std::max(card().memory.size(), bytes));
    for (int direction = 0; direction < 2; ++direction)
      std::memcpy(card().memory.data(), memory, bytes);
  }
  return pocl.clEnqueueSVMMap(queue, blocking, flags, memory, bytes, waits, wait_list, event);
}

// PoCL compiles a kernel anew for each size of group, which tuning for a GPU would spend minutes
// on.
cl_int gpu_kernel_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info key,
                       std::size_t capacity, void* value, std::size_t* size) {
  if (key == CL_KERNEL_WORK_GROUP_SIZE) return Reply{capacity, value, size}.number(128);
  return pocl.clGetKernelWorkGroupInfo(kernel, device, key, capacity, value, size);
}

cl_int gpu_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                  const std::size_t* offset, const std::size_t* global, const std::size_t* local,
                  cl_uint waits, const cl_event* wait_list, cl_event* event) {
  // As on NVIDIA, the driver needs a few bytes of the local memory.
  cl_ulong local_bytes = 0;
  cl_device_id device = nullptr;
  pocl.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
  pocl.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
                                &local_bytes, nullptr);
  if (local_bytes + 8 > 64 << 10) return CL_OUT_OF_RESOURCES;
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::microseconds(is_arc(queue) ? 0 : 35);
  while (Clock::now() < end) {
  }
  return pocl.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits,
                                     wait_list, event);
}

}  // namespace

cl_icd_dispatch imitating(const cl_icd_dispatch& driver) {
  cl_icd_dispatch table = pocl = driver;
  if (!settings().arc && !settings().built_in) return table;
  table.clGetDeviceInfo = gpu_info;
  table.clCreateBuffer = gpu_buffer;
  table.clEnqueueMapBuffer = gpu_map;
  table.clEnqueueUnmapMemObject = gpu_unmap;
  table.clEnqueueSVMMap = gpu_map_svm;
  table.clGetKernelWorkGroupInfo = gpu_kernel_info;
  table.clEnqueueNDRangeKernel = gpu_launch;
  return table;
}

}  // namespace breakeven::test
