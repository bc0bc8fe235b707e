#include "kernels/peers/gpu/cuda_library.h"

#include <fmt/format.h>

#include <array>

#include "breakeven/error.h"

namespace breakeven {

SharedLibrary toolkit_library(const char* name, int version) {
  const std::string file = fmt::format("lib{}.so.{}", name, version);
  return SharedLibrary{file, file + ".0", "/usr/local/cuda/lib64/" + file};
}

void check_cuda(cudaError_t status, const char* call, std::size_t bytes) {
  if (status == cudaSuccess) return;
  throw DeviceError(fmt::format("{} failed with {} ({}){}", call, cuda().cudaGetErrorName(status),
                                static_cast<int>(status),
                                bytes != 0 ? fmt::format(" on {} bytes", bytes) : ""));
}

int cuda_ordinal(const DeviceInfo& device) {
  int count = 0;
  if (cuda().cuInit(0) != CUDA_SUCCESS || cuda().cudaGetDeviceCount(&count) != cudaSuccess)
    return -1;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    std::array<char, 256> name{};
    const bool is_named =
        cuda().cuDeviceGetName(name.data(), name.size() - 1, ordinal) == CUDA_SUCCESS;
    if (is_named && device.name == name.data()) return ordinal;
  }
  return -1;
}

SkipReason cublas_needs(const DeviceInfo* device) {
  if (device->platform.find("NVIDIA") == std::string::npos) return "the device is not NVIDIA's";
  for (const SharedLibrary* library : {&cuda().driver, &cuda().runtime, &cuda().blas}) {
    if (!library->missing().empty()) return library->missing();
  }
  return cuda_ordinal(*device) < 0 ? "CUDA does not show this device, or its driver is too old"
                                   : "";
}

void CudaQueue::multiply(const Shape& shape, const float* weights, const float* x,
                         float* out) const {
  const float one = 1;
  const float zero = 0;
  if (shape.batch() == 1) {
    CUDA_CALL(cublasSgemv_v2, handle, CUBLAS_OP_N, shape.rows(), shape.cols(), &one, weights,
              shape.stride(), x, 1, &zero, out, 1);
  } else {
    CUDA_CALL(cublasSgemm_v2, handle, CUBLAS_OP_N, CUBLAS_OP_N, shape.rows(), shape.batch(),
              shape.cols(), &one, weights, shape.stride(), x, shape.cols(), &zero, out,
              shape.rows());
  }
}

}  // namespace breakeven
