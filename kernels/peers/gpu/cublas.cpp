// cuda_cublas and cuda_cublas_mapped: cuBLAS through pinned memory.
#include "breakeven/error.h"
#include "kernels/aligned.h"
#include "kernels/offload.h"
#include "kernels/peers/gpu/cublas_product.h"
#include "kernels/peers/gpu/paths.h"

namespace breakeven {
namespace {

// Where `mapped`, the card reads the input and writes the sums in the host's pinned memory.
class CublasExecutor : public SteppedExecutor {
 public:
  CublasExecutor(const Matrix& matrix, const Case& id, const CudaQueue& queue, bool mapped)
      : queue_(queue),
        product_(make_cublas_product(matrix)),
        each_call_(id.weights == Weights::each_call),
        mapped_(mapped),
        weights_(queue, product_->sizes().weights),
        x_(queue, product_->sizes().x),
        sums_(queue, product_->sizes().sums) {
    Floats staged(product_->sizes().weights);
    product_->stage_weights(staged.data());
    weights_.send_unstaged(staged.data());
    queue.wait();
  }

  [[nodiscard]] double input_error() const override { return product_->input_error(); }

 private:
  void upload(const float* x) override {
    if (each_call_) {
      product_->stage_weights(weights_.pinned());
      weights_.send_unstaged(weights_.pinned());
    }
    product_->stage_input(x_.pinned(), x);
    if (!mapped_) x_.send_unstaged(x_.pinned());
  }

  void compute() override {
    product_->enqueue(queue_, weights_.on_device(), mapped_ ? x_.pinned() : x_.on_device(),
                      mapped_ ? sums_.pinned() : sums_.on_device());
  }

  void download(float* out) override {
    if (!mapped_) sums_.fetch();
    queue_.wait();
    product_->add_result(out, sums_.pinned());
  }

  void wait() override { queue_.wait(); }

  const CudaQueue& queue_;
  std::unique_ptr<CublasProduct> product_;
  bool each_call_;
  bool mapped_;
  CudaArray weights_;
  CudaArray x_;
  CudaArray sums_;
};

SkipReason cublas_skip_reason(const Case& id, const DeviceInfo* device) {
  if (id.weights == Weights::each_call && id.shape->format().is_quantised) {
    return "it would have to reorder these weights in every call";
  }
  return device_blas_skip_reason(id, device);
}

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

CatalogEntry cublas_entry(bool mapped) {
  const auto make = [mapped](const Matrix& matrix, const Case& id, const DevicePtr& device) {
    return std::make_unique<CublasExecutor>(matrix, id, CudaQueue::of(device), mapped);
  };
  return {.operation = Operation::dense,
          .path = mapped ? "cuda_cublas_mapped" : "cuda_cublas",
          .make = make,
          .each_call = !mapped,
          .formats = cublas_formats(),
          .needs = cublas_needs,
          .refuses = cublas_skip_reason};
}

CatalogEntry cublas_launch_entry() {
  const auto make = [](const Case& /*id*/, const DevicePtr& device) {
    return std::make_unique<CublasLaunch>(CudaQueue::of(device));
  };
  return {
      .operation = Operation::launch, .path = "cuda_cublas", .make = make, .needs = cublas_needs};
}

}  // namespace breakeven
