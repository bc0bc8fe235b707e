#include "kernels/int8_scaling.h"

#include "kernels/cpu/formats.h"
#include "kernels/cpu/slabs.h"
#include "kernels/matrix.h"

namespace breakeven {
namespace {

class ScaledExecutor final : public Executor {
 public:
  ScaledExecutor(std::unique_ptr<Executor> kernel, const Matrix& matrix, Weights weights)
      : kernel_(std::move(kernel)), matrix_(matrix), each_call_(weights == Weights::each_call) {}

  void run(float* out, const float* x) override {
    const auto [sums, inputs] = prepare(x);
    kernel_->run(sums, inputs);
    finish(out);
  }

  std::optional<Phases> run_in_phases(float* out, const float* x) override {
    const auto [sums, inputs] = prepare(x);
    const std::optional<Phases> phases = kernel_->run_in_phases(sums, inputs);
    if (phases) finish(out);
    return phases;
  }

  void rest() override { kernel_->rest(); }
  float* own_weights() override { return kernel_->own_weights(); }

  // A kernel with memory of its own leaves these arrays free for the caller.
  std::optional<OwnMemory> own_memory() override {
    const auto own = kernel_->own_memory();
    if (!own) return {};
    return OwnMemory{sums_.data(), scaling_.keeps_input() ? own->x : scaled_.data()};
  }

 private:
  OwnMemory kernel_arrays() {
    return kernel_->own_memory().value_or(OwnMemory{sums_.data(), scaled_.data()});
  }

  std::pair<float*, const float*> prepare(const float* x) {
    if (each_call_) {
      if (const float* own = own_weights()) matrix_.encoded = own;
      scaling_.read_weights(matrix_);
    }
    const auto [sums, scaled] = kernel_arrays();
    std::fill_n(sums, sums_.size(), 0.0F);
    if (scaling_.keeps_input()) return {sums, x};
    const std::size_t cols = matrix_.shape.cols();
    for (std::size_t s = 0; s < input_scales_.size(); ++s) {
      input_scales_[s] = scaling_.scale_input(scaled + s * cols, x + s * cols);
    }
    return {sums, scaled};
  }

  void finish(float* out) {
    const float* sums = kernel_arrays().out;
    const int rows = matrix_.shape.rows();
    for (std::size_t s = 0; s < input_scales_.size(); ++s) {
      scaling_.finish(out + s * rows, out + s * rows, sums + s * rows, 0, rows, input_scales_[s]);
    }
  }

  std::unique_ptr<Executor> kernel_;
  Matrix matrix_;
  bool each_call_;
  Int8Scaling scaling_{matrix_};
  Floats sums_ = Floats(matrix_.shape.output_floats());
  Floats scaled_ = Floats(matrix_.shape.input_floats());
  Floats input_scales_ = Floats(matrix_.shape.batch(), 1);  // of each stream
};

}  // namespace

Int8Scaling::Int8Scaling(const Matrix& matrix)
    : stated_scale_(stated_input_scale(matrix)),
      zeros_(matrix.shape.cols()),
      offsets_(matrix.shape.rows()),
      factors_(offsets_.size()) {
  read_weights(matrix);
}

// A row's offset is what the kernels give for an input of zeros, with which no pair saturates.
void Int8Scaling::read_weights(const Matrix& matrix) {
  std::ranges::fill(offsets_, 0.0F);
  add_product(int8_kernels().products, offsets_.data(), whole_slab(matrix), zeros_.data(), {1});
  for (int row = 0; row < matrix.shape.rows(); ++row) factors_[row] = row_factor(matrix, row);
}

float Int8Scaling::scale_input(float* to, const float* x) const {
  const auto cols = static_cast<int>(zeros_.size());
  const float scale = stated_scale_ != 0
                          ? stated_scale_
                          : int8::input_scale(int8_kernels().largest_magnitude(x, cols));
  int8_kernels().multiply(to, x, 1 / scale, cols);
  return scale;
}

void Int8Scaling::finish(float* out, const float* start, const float* sums, int first_row, int rows,
                         float input_scale) const {
  int8_kernels().rescale(out, start, sums, &offsets_[first_row], &factors_[first_row], input_scale,
                         rows);
}

std::unique_ptr<Executor> with_scaling(std::unique_ptr<Executor> kernel, const Matrix& matrix,
                                       Weights weights) {
  if (!matrix.shape.format().is_quantised) return kernel;
  return std::make_unique<ScaledExecutor>(std::move(kernel), matrix, weights);
}

}  // namespace breakeven
