#include "tests/faults/driver/disguise.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "tests/faults/driver/reply.h"
#include "tests/faults/driver/settings.h"

namespace breakeven::test {
namespace {

const cl_icd_dispatch* real = nullptr;
const cl_icd_dispatch* outer = nullptr;

cl_platform_id empty_platform() {
  static const cl_icd_dispatch* object = real;  // A handle starts with its dispatch table.
  return reinterpret_cast<cl_platform_id>(&object);
}

bool is_pocl(cl_platform_id platform) {
  std::array<char, 256> name{};
  real->clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
  return std::string_view(name.data()) == "Portable Computing Language";
}

cl_int platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  cl_uint installed = 0;
  real->clGetPlatformIDs(0, nullptr, &installed);
  std::vector<cl_platform_id> shown(installed);
  if (installed > 0) real->clGetPlatformIDs(installed, shown.data(), nullptr);
  const auto pocl = std::find_if(shown.begin(), shown.end(), is_pocl);
  if (settings().only_pocl && pocl != shown.end()) shown = {*pocl};
  if (settings().empty_platform) shown.insert(shown.begin(), empty_platform());
  if (platforms != nullptr) {
    std::copy_n(shown.begin(), std::min<std::size_t>(capacity, shown.size()), platforms);
  }
  if (count != nullptr) *count = static_cast<cl_uint>(shown.size());
  return shown.empty() ? CL_PLATFORM_NOT_FOUND_KHR : CL_SUCCESS;
}

cl_int platform_info(cl_platform_id platform, cl_platform_info key, std::size_t capacity,
                     void* value, std::size_t* size) {
  const Reply reply{capacity, value, size};
  if (platform == empty_platform()) {
    return reply.text(key == CL_PLATFORM_VERSION ? "OpenCL 3.0" : "rusticl");
  }
  if (key == CL_PLATFORM_VERSION && settings().opencl_1_2) return reply.text("OpenCL 1.2 faulty");
  return real->clGetPlatformInfo(platform, key, capacity, value, size);
}

cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                  cl_device_id* devices, cl_uint* count) {
  if (platform != empty_platform() && !settings().no_device) {
    return real->clGetDeviceIDs(platform, type, capacity, devices, count);
  }
  if (count != nullptr) *count = 0;
  return CL_DEVICE_NOT_FOUND;
}

cl_int device_info(cl_device_id device, cl_device_info key, std::size_t capacity, void* value,
                   std::size_t* size) {
  const Reply reply{capacity, value, size};
  const Settings& asked = settings();
  if (key == CL_DEVICE_VERSION && asked.opencl_1_2) return reply.text("OpenCL 1.2 faulty");
  if (key == CL_DEVICE_SVM_CAPABILITIES && asked.opencl_1_2) return CL_INVALID_VALUE;
  if (key == CL_DEVICE_SVM_CAPABILITIES && asked.no_svm) return reply.number(0);
  if (key == CL_DEVICE_MAX_MEM_ALLOC_SIZE && asked.max_allocation > 0) {
    return reply.number(asked.max_allocation);
  }
  if (key == CL_DEVICE_TYPE && asked.first_type != 0) {
    cl_platform_id platform = nullptr;
    cl_device_id first = nullptr;
    real->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
    real->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, nullptr);
    if (device == first) return reply.number(asked.first_type);
  }
  if (key == CL_DEVICE_EXTENSIONS && asked.nv_buffers) {
    return reply.text(extensions_of(*real, device) + " cl_nv_create_buffer");
  }
  return real->clGetDeviceInfo(device, key, capacity, value, size);
}

bool too_large(std::size_t bytes) {
  const auto limit = static_cast<std::size_t>(settings().max_allocation);
  return limit > 0 && bytes > limit;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* host,
                     cl_int* error) {
  if (!too_large(bytes)) return real->clCreateBuffer(context, flags, bytes, host, error);
  if (error != nullptr) *error = CL_INVALID_BUFFER_SIZE;
  return nullptr;
}

void* svm_alloc(cl_context context, cl_svm_mem_flags flags, std::size_t bytes, cl_uint alignment) {
  if (settings().opencl_1_2 || settings().no_svm || too_large(bytes)) return nullptr;
  return real->clSVMAlloc(context, flags, bytes, alignment);
}

cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield /*nv_flags*/,
                        std::size_t bytes, void* host, cl_int* error) {
  return outer->clCreateBuffer(context, flags | CL_MEM_ALLOC_HOST_PTR, bytes, host, error);
}

void* extension_function(cl_platform_id platform, const char* name) {
  if (platform == empty_platform()) return nullptr;
  if (settings().nv_buffers && std::string_view(name) == "clCreateBufferNV") {
    return reinterpret_cast<void*>(&create_buffer_nv);
  }
  return real->clGetExtensionFunctionAddressForPlatform(platform, name);
}

cl_program create_program(cl_context context, cl_uint count, const char** parts,
                          const std::size_t* lengths, cl_int* error) {
  std::string source;
  for (cl_uint i = 0; i < count; ++i) {
    const bool counted = lengths != nullptr && lengths[i] != 0;
    source.append(parts[i], counted ? lengths[i] : std::strlen(parts[i]));
  }
  if (settings().broken_compiler) source += "\n#error this compiler is broken\n";
  const char* whole = source.c_str();
  const std::size_t length = source.size();
  return real->clCreateProgramWithSource(context, 1, &whole, &length, error);
}

cl_int build_info(cl_program program, cl_device_id device, cl_program_build_info key,
                  std::size_t capacity, void* value, std::size_t* size) {
  if (key == CL_PROGRAM_BUILD_LOG && settings().no_log) {
    return Reply{capacity, value, size}.text("");
  }
  return real->clGetProgramBuildInfo(program, device, key, capacity, value, size);
}

}  // namespace

cl_icd_dispatch disguised(const cl_icd_dispatch& driver, const cl_icd_dispatch& layer) {
  real = &driver;
  outer = &layer;
  cl_icd_dispatch table = driver;
  table.clGetPlatformIDs = platform_ids;
  table.clGetPlatformInfo = platform_info;
  table.clGetDeviceIDs = device_ids;
  table.clGetDeviceInfo = device_info;
  table.clCreateBuffer = create_buffer;
  table.clSVMAlloc = svm_alloc;
  table.clGetExtensionFunctionAddressForPlatform = extension_function;
  table.clCreateProgramWithSource = create_program;
  table.clGetProgramBuildInfo = build_info;
  return table;
}

}  // namespace breakeven::test
