// cuda_cublas: cuBLAS through pinned memory.
#include "breakeven/error.h"
#include "kernels/offload.h"
#include "kernels/peers/gpu/cuda_library.h"
#include "kernels/peers/gpu/paths.h"

namespace breakeven {
namespace {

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
    queue_.multiply(matrix_.shape, weights_.on_device(), x_.on_device(), out_.on_device());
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
