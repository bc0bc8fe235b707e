// One launch a call, in any memory mode.
#include "kernels/offload.h"
#include "kernels/opencl/matvec/product.h"

namespace breakeven::opencl {
namespace {

class LaunchExecutor : public SteppedExecutor {
 public:
  LaunchExecutor(const Matrix& matrix, const Case& id, Runtime& runtime, const MemoryMode& mode,
                 const ProductFactory& make_product)
      : runtime_(runtime),
        matrix_(matrix),
        each_call_(id.weights == Weights::each_call),
        in_place_(id.io == Io::in_place),
        host_quantises_(!in_place_ && matrix.shape.format().is_quantised) {
    const Shape& shape = matrix.shape;
    // A sparse matrix may have no blocks, and OpenCL has no empty buffers.
    static constexpr float no_weights = 0;
    const std::size_t weight_bytes = matrix.weight_bytes();
    if (weight_bytes == 0) matrix_ = Matrix::of(shape, &no_weights, matrix.idx);
    device_index(shape, matrix.idx, index_copy_);

    // Weights that stay in place must keep their contents when the host takes them back.
    const Flow weights_flow = in_place_ && each_call_ ? Flow::both : Flow::to_device;
    const auto make_weights = (each_call_ ? mode : mode.for_weights(runtime.info())).make;
    weights_ =
        make_weights(runtime, weight_bytes > 0 ? weight_bytes : sizeof no_weights, weights_flow);
    index_ = make_weights(runtime, index_copy_.size() * sizeof(int), weights_flow);
    const std::size_t x_bytes =
        host_quantises_ ? quantised_input_bytes(shape) : shape.input_floats() * sizeof(float);
    x_ = mode.make(runtime, x_bytes, Flow::to_device);
    out_ = mode.make(runtime, shape.output_floats() * sizeof(float),
                     in_place_ ? Flow::both : Flow::to_host);

    weights_->send(matrix_.data());
    index_->send(index_copy_.data());
    std::fill_n(x_->floats(), x_bytes / sizeof(float), 1.0F);
    x_->to_device();
    const bool is_far = mode.is_far_on(runtime.info());
    product_ = make_product(
        runtime, {shape, *weights_, *index_, *x_, *out_, in_place_, is_far, is_far && each_call_});
    take_back();
    if (in_place_) std::fill_n(out_->floats(), shape.output_floats(), 0.0F);
  }

  std::optional<OwnMemory> own_memory() override {
    if (!in_place_) return {};
    return OwnMemory{out_->floats(), x_->floats()};
  }

  float* own_weights() override { return in_place_ && each_call_ ? weights_->floats() : nullptr; }

 private:
  void upload(const float* x) override {
    if (in_place_) {
      if (x != x_->host())
        throw InputError("an io:in_place executor runs only on its own_memory()");
      if (each_call_) weights_->to_device();
      if (sends_index()) index_->to_device();
      x_->to_device();
    } else {
      if (each_call_) weights_->send(matrix_.data());
      if (sends_index()) {
        device_index(matrix_.shape, matrix_.idx, index_copy_);
        if (index_copy_.size() * sizeof(int) != index_->bytes()) {
          throw InputError("the number of blocks has changed since the executor was made");
        }
        index_->send(index_copy_.data());
      }
      if (host_quantises_) {
        quantise_input(x_->host(), x, matrix_.shape);
        x_->to_device();
      } else {
        x_->send(x);
      }
    }
    out_->to_device();
  }

  void compute() override { product_(); }

  void download(float* out) override {
    take_back();
    if (host_quantises_) {
      accumulate_sums(out, out_->host(), matrix_.shape);
    } else if (!in_place_) {
      add_to(out, out_->floats(), matrix_.shape.output_floats());
    }
  }

  void wait() override { runtime_.finish(); }

  // One wait serves all buffers, so that the next call finds its inputs ready to be written.
  void take_back() {
    if (each_call_) weights_->to_host(Wait::no);
    if (sends_index()) index_->to_host(Wait::no);
    x_->to_host(Wait::no);
    out_->to_host(Wait::yes);
  }

  [[nodiscard]] bool sends_index() const { return each_call_ && matrix_.shape.is_sparse(); }

  Runtime& runtime_;
  Matrix matrix_;
  bool each_call_;
  bool in_place_;
  bool host_quantises_;
  std::vector<int> index_copy_;
  std::unique_ptr<SharedBuffer> weights_;
  std::unique_ptr<SharedBuffer> index_;
  std::unique_ptr<SharedBuffer> x_;
  std::unique_ptr<SharedBuffer> out_;
  Product product_;
};

}  // namespace

std::unique_ptr<Executor> make_launch_executor(const Matrix& matrix, const Case& id,
                                               Runtime& runtime, const MemoryMode& mode,
                                               const ProductFactory& make_product) {
  return std::make_unique<LaunchExecutor>(matrix, id, runtime, mode, make_product);
}

}  // namespace breakeven::opencl
