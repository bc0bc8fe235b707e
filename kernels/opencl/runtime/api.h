// The OpenCL headers, and its errors in words.
#pragma once

// Nothing newer than OpenCL 1.2 is imported, so that the programs start with an old loader. The C
// headers are still read at 3.0 for the declarations of the SVM functions, which are looked up.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <CL/opencl.hpp>

#include <algorithm>

#include "breakeven/device.h"
#include "breakeven/error.h"
#include "cases/workload.h"

namespace breakeven::opencl {

/// "clCreateBuffer failed with CL_OUT_OF_HOST_MEMORY (-6) on 4096 bytes". A size of 0 is left out.
std::string describe_error(cl_int status, std::string_view call, std::size_t size = 0,
                           std::string_view unit = "bytes");

/// Throws DeviceError unless the call succeeded.
inline void check(cl_int status, std::string_view call, std::size_t size = 0,
                  std::string_view unit = "bytes") {
  if (status != CL_SUCCESS) throw DeviceError(describe_error(status, call, size, unit));
}

/// For a call that returns an object or a pointer: some drivers return null and report success.
inline void check_created(const void* created, cl_int status, std::string_view call,
                          std::size_t bytes = 0) {
  check(status == CL_SUCCESS && created == nullptr ? CL_OUT_OF_HOST_MEMORY : status, call, bytes);
}

/// An object of the C++ wrapper, whose constructor makes this call. Throws DeviceError.
template <typename Object>
Object create(std::string_view call, std::size_t bytes, const auto&... arguments) {
  cl_int status = CL_SUCCESS;
  Object object(arguments..., &status);
  check_created(object(), status, call, bytes);
  return object;
}

/// A function that is newer than OpenCL 1.2, or null where the loader lacks it.
#define BREAKEVEN_LOOK_UP(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_DEFAULT, #name))

inline constexpr const char* nvidia_buffers_extension = "cl_nv_create_buffer";

inline constexpr unsigned nvidia_vendor_id = 0x10de;
inline constexpr unsigned amd_vendor_id = 0x1002;
inline constexpr unsigned intel_vendor_id = 0x8086;

/// Whether its compiler takes inline PTX.
inline bool takes_ptx(const DeviceInfo& device) { return device.platform.starts_with("NVIDIA"); }

/// Mesa's software renderer.
inline bool is_llvmpipe(const DeviceInfo& device) { return device.name.starts_with("llvmpipe"); }

/// What the arguments of a launch may ask for. NVIDIA's driver fails one that asks for all there
/// is.
inline std::int64_t usable_local_bytes(const DeviceInfo& device) {
  return device.local_memory_bytes - drivers_local_bytes;
}

/// The iterations that all loops of one work-item may have together. llvmpipe silently ends them.
inline std::int64_t most_loop_iterations(const DeviceInfo& device) {
  return is_llvmpipe(device) ? 65535 : INT64_MAX;
}

constexpr std::size_t divide_up(std::size_t value, std::size_t step) {
  return (value + step - 1) / step;
}
constexpr std::size_t round_up(std::size_t value, std::size_t step) {
  return divide_up(value, step) * step;
}

}  // namespace breakeven::opencl
