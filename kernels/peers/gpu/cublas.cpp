// cuda_cublas: cuBLAS through pinned memory, on the card that the OpenCL device is.
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "breakeven/error.h"
#include "kernels/offload.h"
#include "kernels/peers/gpu/paths.h"
#include "kernels/peers/shared_library.h"

namespace breakeven {
namespace {

SharedLibrary toolkit_library(const char* name, int version) {
  const std::string file = fmt::format("lib{}.so.{}", name, version);
  return SharedLibrary{file, file + ".0", "/usr/local/cuda/lib64/" + file};
}

struct Cuda {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a declarator.
#define FROM(library, name) decltype(&::name) name = BREAKEVEN_FUNCTION(library, name)
  SharedLibrary driver{"libcuda.so.1"};
  FROM(driver, cuInit);
  FROM(driver, cuDeviceGetName);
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
  SharedLibrary blas = toolkit_library("cublas", CUBLAS_VER_MAJOR);
  FROM(blas, cublasCreate_v2);
  FROM(blas, cublasSetStream_v2);
  FROM(blas, cublasSetWorkspace_v2);
  FROM(blas, cublasSgemv_v2);
  FROM(blas, cublasSgemm_v2);
  FROM(blas, cublasSscal_v2);
#undef FROM
};

const Cuda& cuda() {
  static const Cuda functions;
  return functions;
}

void check_cuda(cudaError_t status, const char* call, std::size_t bytes = 0) {
  if (status == cudaSuccess) return;
  throw DeviceError(fmt::format("{} failed with {} ({}){}", call, cuda().cudaGetErrorName(status),
                                static_cast<int>(status),
                                bytes != 0 ? fmt::format(" on {} bytes", bytes) : ""));
}

void check_cuda(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceError(fmt::format("{} failed with cuBLAS status {}", call, static_cast<int>(status)));
}

// CUDA's number for the first card of this name, or -1.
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

// One stream and one handle, kept for the process, which measures one device.
struct CudaQueue {
  explicit CudaQueue(const DeviceInfo& device) {
    check_cuda(cuda().cudaSetDevice(cuda_ordinal(device)), "cudaSetDevice");
    check_cuda(cuda().cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking),
               "cudaStreamCreate");
    check_cuda(cuda().cublasCreate_v2(&handle), "cublasCreate");
    check_cuda(cuda().cublasSetStream_v2(handle, stream), "cublasSetStream");
    // The size that NVIDIA advises. Without a workspace, some shapes allocate one in every call.
    constexpr std::size_t bytes = std::size_t{32} << 20;
    void* workspace = nullptr;
    check_cuda(cuda().cudaMalloc(&workspace, bytes), "cudaMalloc", bytes);
    check_cuda(cuda().cublasSetWorkspace_v2(handle, workspace, bytes), "cublasSetWorkspace");
  }

  static const CudaQueue& of(const DevicePtr& device) {
    static const CudaQueue queue(device->info());
    return queue;
  }

  void wait() const { check_cuda(cuda().cudaStreamSynchronize(stream), "cudaStreamSynchronize"); }

  cudaStream_t stream = nullptr;
  cublasHandle_t handle = nullptr;
};

// An array on the device, with its twin in pinned host memory.
class CudaArray {
 public:
  CudaArray(const CudaQueue& queue, std::size_t count)
      : queue_(queue), bytes_(count * sizeof(float)) {
    void* memory = nullptr;
    check_cuda(cuda().cudaMalloc(&memory, bytes_), "cudaMalloc", bytes_);
    device_ = {memory, cuda().cudaFree};
  }

  [[nodiscard]] float* on_device() const { return static_cast<float*>(device_.get()); }

  void send(const float* source) {
    std::copy_n(source, bytes_ / sizeof(float), pinned());
    send_unstaged(pinned());
  }
  void send_unstaged(const float* source) { copy(on_device(), source, cudaMemcpyHostToDevice); }

  const float* receive() {
    copy(pinned(), on_device(), cudaMemcpyDeviceToHost);
    queue_.wait();
    return pinned();
  }

 private:
  using Memory = std::unique_ptr<void, cudaError_t (*)(void*)>;

  float* pinned() {
    if (!pinned_) {
      void* memory = nullptr;
      check_cuda(cuda().cudaMallocHost(&memory, bytes_), "cudaMallocHost", bytes_);
      pinned_ = {memory, cuda().cudaFreeHost};
    }
    return static_cast<float*>(pinned_.get());
  }

  void copy(float* to, const float* from, cudaMemcpyKind kind) const {
    check_cuda(cuda().cudaMemcpyAsync(to, from, bytes_, kind, queue_.stream), "cudaMemcpyAsync",
               bytes_);
  }

  const CudaQueue& queue_;
  std::size_t bytes_;
  Memory device_{nullptr, nullptr};
  Memory pinned_{nullptr, nullptr};
};

class CublasExecutor : public SteppedExecutor {
 public:
  CublasExecutor(const Matrix& matrix, const Case& id, const CudaQueue& queue)
      : queue_(queue),
        matrix_(matrix),
        each_call_(id.weights == Weights::each_call),
        weights_(queue, matrix.weight_floats()),
        x_(queue, matrix.shape.input_floats()),
        out_(queue, matrix.shape.output_floats()) {
    weights_.send_unstaged(matrix.weights);
    queue.wait();
  }

 private:
  void upload(const float* x) override {
    if (each_call_) weights_.send(matrix_.weights);
    x_.send(x);
  }

  void compute() override {
    const Shape& shape = matrix_.shape;
    const float one = 1;
    const float zero = 0;
    if (shape.batch() == 1) {
      check_cuda(cuda().cublasSgemv_v2(queue_.handle, CUBLAS_OP_N, shape.rows(), shape.cols(), &one,
                                       weights_.on_device(), shape.stride(), x_.on_device(), 1,
                                       &zero, out_.on_device(), 1),
                 "cublasSgemv");
    } else {
      check_cuda(cuda().cublasSgemm_v2(queue_.handle, CUBLAS_OP_N, CUBLAS_OP_N, shape.rows(),
                                       shape.batch(), shape.cols(), &one, weights_.on_device(),
                                       shape.stride(), x_.on_device(), shape.cols(), &zero,
                                       out_.on_device(), shape.rows()),
                 "cublasSgemm");
    }
  }

  void download(float* out) override { add_to(out, out_.receive(), matrix_.shape.output_floats()); }
  void wait() override { queue_.wait(); }

  const CudaQueue& queue_;
  Matrix matrix_;
  bool each_call_;
  CudaArray weights_;
  CudaArray x_;
  CudaArray out_;
};

// The least that cuBLAS can launch: it changes the sign of one float on the device.
class CublasLaunch : public Trial {
 public:
  explicit CublasLaunch(const CudaQueue& queue) : queue_(queue), value_(queue, 1) {
    value_.send(&expected_);
  }

  void run() override {
    const float minus_one = -1;
    check_cuda(cuda().cublasSscal_v2(queue_.handle, 1, &minus_one, value_.on_device(), 1),
               "cublasSscal");
    queue_.wait();
    expected_ = -expected_;
  }

  void check() override {
    run();
    if (*value_.receive() != expected_) throw WrongAnswer("wrong answer: cublasSscal did not run");
  }

 private:
  const CudaQueue& queue_;
  CudaArray value_;
  float expected_ = 1;
};

}  // namespace

CatalogEntry cublas_entry() {
  const auto make = [](const Matrix& matrix, const Case& id, const DevicePtr& device) {
    return std::make_unique<CublasExecutor>(matrix, id, CudaQueue::of(device));
  };
  return {.operation = Operation::dense,
          .path = "cuda_cublas",
          .make = make,
          .each_call = true,
          .needs = cublas_needs,
          .refuses = device_blas_skip_reason};
}

CatalogEntry cublas_launch_entry() {
  const auto make = [](const Case& /*id*/, const DevicePtr& device) {
    return std::make_unique<CublasLaunch>(CudaQueue::of(device));
  };
  return {
      .operation = Operation::launch, .path = "cuda_cublas", .make = make, .needs = cublas_needs};
}

}  // namespace breakeven
