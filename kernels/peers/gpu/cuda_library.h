// CUDA and cuBLAS, loaded at run time, on the card that the OpenCL device is.
#pragma once

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <array>

#include "breakeven/error.h"
#include "kernels/catalog.h"
#include "kernels/peers/shared_library.h"

namespace breakeven {

inline SharedLibrary toolkit_library(const char* name, int version) {
  const std::string file = fmt::format("lib{}.so.{}", name, version);
  return SharedLibrary{file, file + ".0", "/usr/local/cuda/lib64/" + file};
}

struct Cuda {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a declarator.
#define FROM(library, name) decltype(&::name) name = BREAKEVEN_FUNCTION(library, name)
  SharedLibrary driver{"libcuda.so.1"};
  FROM(driver, cuInit);
  FROM(driver, cuDeviceGetName);
  FROM(driver, cuModuleLoadData);
  FROM(driver, cuModuleGetFunction);
  FROM(driver, cuLaunchKernel);
  SharedLibrary runtime = toolkit_library("cudart", CUDART_VERSION / 1000);
  FROM(runtime, cudaGetDeviceCount);
  FROM(runtime, cudaGetErrorName);
  FROM(runtime, cudaSetDevice);
  FROM(runtime, cudaMalloc);
  FROM(runtime, cudaFree);
  FROM(runtime, cudaMallocHost);
  FROM(runtime, cudaFreeHost);
  FROM(runtime, cudaMemcpyAsync);
  FROM(runtime, cudaStreamCreateWithFlags);
  FROM(runtime, cudaStreamSynchronize);
  FROM(runtime, cudaStreamBeginCapture);
  FROM(runtime, cudaStreamEndCapture);
  FROM(runtime, cudaGraphInstantiateWithFlags);
  FROM(runtime, cudaGraphLaunch);
  FROM(runtime, cudaGraphDestroy);
  FROM(runtime, cudaGraphExecDestroy);
  SharedLibrary blas = toolkit_library("cublas", CUBLAS_VER_MAJOR);
  FROM(blas, cublasCreate_v2);
  FROM(blas, cublasSetStream_v2);
  FROM(blas, cublasSetWorkspace_v2);
  FROM(blas, cublasSgemv_v2);
  FROM(blas, cublasSgemm_v2);
  FROM(blas, cublasSscal_v2);
  // The header overloads this name for C++.
  using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                const void*, const void*, cudaDataType, int, const void*,
                                cudaDataType, int, const void*, void*, cudaDataType, int,
                                cublasComputeType_t, cublasGemmAlgo_t);
  GemmEx* cublasGemmEx = blas.function<GemmEx>("cublasGemmEx");
#undef FROM
};

inline constexpr auto& cuda = loaded<Cuda>;

/// These throw DeviceError unless the call succeeded.
inline void check_cuda(cudaError_t status, const char* call, std::size_t bytes = 0) {
  if (status == cudaSuccess) return;
  throw DeviceError(fmt::format("{} failed with {} ({}){}", call, cuda().cudaGetErrorName(status),
                                static_cast<int>(status),
                                bytes != 0 ? fmt::format(" on {} bytes", bytes) : ""));
}
/// For cuBLAS and the driver, whose success is 0.
template <typename Status>
void check_cuda(Status status, const char* call) {
  if (status == 0) return;
  throw DeviceError(fmt::format("{} failed with status {}", call, static_cast<int>(status)));
}

#define CUDA_CALL(name, ...) check_cuda(cuda().name(__VA_ARGS__), #name)

/// CUDA's number for the first card of this name, or -1.
inline int cuda_ordinal(const DeviceInfo& device) {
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

inline SkipReason cublas_needs(const DeviceInfo* device) {
  if (device->platform.find("NVIDIA") == std::string::npos) return "the device is not NVIDIA's";
  for (const SharedLibrary* library : {&cuda().driver, &cuda().runtime, &cuda().blas}) {
    if (!library->missing().empty()) return library->missing();
  }
  return cuda_ordinal(*device) < 0 ? "CUDA does not show this device, or its driver is too old"
                                   : "";
}

/// One stream and one handle, kept for the process, which measures one device.
struct CudaQueue {
  explicit CudaQueue(const DeviceInfo& device) {
    CUDA_CALL(cudaSetDevice, cuda_ordinal(device));
    CUDA_CALL(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
    CUDA_CALL(cublasCreate_v2, &handle);
    CUDA_CALL(cublasSetStream_v2, handle, stream);
    // The size that NVIDIA advises. Without a workspace, some shapes allocate one in every call.
    constexpr std::size_t bytes = std::size_t{32} << 20;
    void* workspace = nullptr;
    check_cuda(cuda().cudaMalloc(&workspace, bytes), "cudaMalloc", bytes);
    CUDA_CALL(cublasSetWorkspace_v2, handle, workspace, bytes);
  }

  static const CudaQueue& of(const DevicePtr& device) {
    static const CudaQueue queue(device->info());
    return queue;
  }

  void wait() const { CUDA_CALL(cudaStreamSynchronize, stream); }

  /// Enqueues out = weights * x, all on the device.
  void multiply(const Shape& shape, const float* weights, const float* x, float* out) const {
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

  cudaStream_t stream = nullptr;
  cublasHandle_t handle = nullptr;
};

/// An array on the device, with its twin in pinned host memory.
template <typename T>
class CudaArray {
 public:
  CudaArray(const CudaQueue& queue, std::size_t count) : queue_(queue), bytes_(count * sizeof(T)) {
    void* memory = nullptr;
    check_cuda(cuda().cudaMalloc(&memory, bytes_), "cudaMalloc", bytes_);
    device_ = {memory, cuda().cudaFree};
  }

  [[nodiscard]] T* on_device() const { return static_cast<T*>(device_.get()); }

  void send(const T* source) {
    std::copy_n(source, bytes_ / sizeof(T), pinned());
    send_unstaged(pinned());
  }
  void send_unstaged(const T* source) { copy(on_device(), source, cudaMemcpyHostToDevice); }

  /// Enqueues the copy into `pinned`.
  void fetch() { copy(pinned(), on_device(), cudaMemcpyDeviceToHost); }
  const T* receive() {
    fetch();
    queue_.wait();
    return pinned();
  }

  T* pinned() {
    if (!pinned_) {
      void* memory = nullptr;
      check_cuda(cuda().cudaMallocHost(&memory, bytes_), "cudaMallocHost", bytes_);
      pinned_ = {memory, cuda().cudaFreeHost};
    }
    return static_cast<T*>(pinned_.get());
  }

 private:
  using Memory = std::unique_ptr<void, cudaError_t (*)(void*)>;

  void copy(T* to, const T* from, cudaMemcpyKind kind) const {
    check_cuda(cuda().cudaMemcpyAsync(to, from, bytes_, kind, queue_.stream), "cudaMemcpyAsync",
               bytes_);
  }

  const CudaQueue& queue_;
  std::size_t bytes_;
  Memory device_{nullptr, nullptr};
  Memory pinned_{nullptr, nullptr};
};
using CudaFloats = CudaArray<float>;

}  // namespace breakeven
