#include "kernels/peers/gpu/cublas_product.h"

#include <array>
#include <cstring>
#include <functional>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "cases/formats/int8.h"
#include "kernels/cpu/instruction_set.h"
#include "kernels/offload.h"
#include "kernels/peers/int8_layout.h"

namespace breakeven {
namespace {

struct FloatingType {
  std::string_view format;
  cudaDataType type;
  double rounding;
};

// Both operands must have one type, so the input is rounded to that of the weights.
constexpr auto floating_types = std::to_array<FloatingType>({{"float32", CUDA_R_32F, 0},
                                                             {"float16", CUDA_R_16F, 0x1p-10},
                                                             {"bfloat16", CUDA_R_16BF, 0x1p-7}});

std::int64_t words_for(std::int64_t bytes) { return (bytes + 3) / 4; }

#if defined(__x86_64__)
// A program would convert with this instruction, which no compiler finds in the format's own loop.
// Returns how many it has done.
[[gnu::target("avx,f16c")]] std::int64_t convert_to_halves(void* to, const float* x,
                                                           std::int64_t count) {
  for (std::int64_t i = 0; i < count / 8; ++i) {
    _mm_storeu_si128(static_cast<__m128i*>(to) + i,
                     _mm256_cvtps_ph(_mm256_loadu_ps(x + 8 * i), _MM_FROUND_TO_NEAREST_INT));
  }
  return count / 8 * 8;
}
#endif

class FloatingProduct final : public CublasProduct {
 public:
  explicit FloatingProduct(const Matrix& matrix)
      : matrix_(matrix),
        shape_(matrix.shape),
        type_(*std::ranges::find(floating_types, shape_.format().name, &FloatingType::format)) {}

  [[nodiscard]] Sizes sizes() const override {
    return {words_for(shape_.weight_bytes()),
            words_for(shape_.input_floats() * shape_.format().bytes), shape_.output_floats()};
  }
  [[nodiscard]] double input_error() const override { return type_.rounding; }

  void stage_weights(void* to) override { std::memcpy(to, matrix_.data(), shape_.weight_bytes()); }

  void stage_input(void* to, const float* x) const override {
    const std::int64_t count = shape_.input_floats();
    if (shape_.is_float32()) {
      std::copy_n(x, count, static_cast<float*>(to));
      return;
    }
    std::int64_t done = 0;
#if defined(__x86_64__)
    if (type_.type == CUDA_R_16F && has_set(InstructionSet::avx2)) {
      done = convert_to_halves(to, x, count);
    }
#endif
    shape_.format().encode(static_cast<std::uint16_t*>(to) + done, x + done, count - done);
  }

  void enqueue(const CudaQueue& queue, const void* weights, const void* x,
               void* sums) const override {
    if (shape_.is_float32()) {
      return queue.multiply(shape_, static_cast<const float*>(weights),
                            static_cast<const float*>(x), static_cast<float*>(sums));
    }
    const float one = 1;
    const float zero = 0;
    check_cuda(
        cuda().cublasGemmEx(queue.handle, CUBLAS_OP_N, CUBLAS_OP_N, shape_.rows(), shape_.batch(),
                            shape_.cols(), &one, weights, type_.type, shape_.stride(), x,
                            type_.type, shape_.cols(), &zero, sums, CUDA_R_32F, shape_.rows(),
                            CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
  }

  void add_result(float* out, void* sums) const override {
    const auto* products = static_cast<const float*>(sums);
    std::transform(out, out + shape_.output_floats(), products, out, std::plus<>());
  }

 private:
  Matrix matrix_;
  Shape shape_;
  FloatingType type_;
};

// The tensor cores want rows of the weights, in multiples of 16, and both operands signed. So an
// unsigned input has 128 taken off, and the host puts 128 times each row's weights back.
class Int8Product final : public CublasProduct {
 public:
  explicit Int8Product(const Matrix& matrix)
      : matrix_(matrix),
        shape_(matrix.shape),
        one_stream_(shape_.with_batch(1)),
        rows_((shape_.rows() + 15) / 16 * 16),
        cols_((shape_.cols() + 15) / 16 * 16) {}

  [[nodiscard]] Sizes sizes() const override {
    return {words_for(rows_ * cols_), words_for(cols_ * shape_.batch()), rows_ * shape_.batch()};
  }

  void stage_weights(void* to) override {
    std::ranges::copy(int8_rows(matrix_, rows_, cols_), static_cast<std::int8_t*>(to));
    taken_off_.assign(shape_.rows(), 0);
    for_each_int8(matrix_,
                  [&](int row, int /*col*/, int weight) { taken_off_[row] += shift * weight; });
  }

  void stage_input(void* to, const float* x) const override {
    auto* bytes = static_cast<std::uint8_t*>(to);
    const Shape& run = cols_ == shape_.cols() ? shape_ : one_stream_;
    for (std::int64_t stream = 0; stream < shape_.batch(); stream += run.batch()) {
      quantise_input(bytes + stream * cols_, x + stream * shape_.cols(), run);
    }
    std::transform(bytes, bytes + cols_ * shape_.batch(), bytes, [](int q) { return q ^ shift; });
  }

  void enqueue(const CudaQueue& queue, const void* weights, const void* x,
               void* sums) const override {
    const std::int32_t one = 1;
    const std::int32_t zero = 0;
    const auto rows = static_cast<int>(rows_);
    const auto cols = static_cast<int>(cols_);
    check_cuda(cuda().cublasGemmEx(queue.handle, CUBLAS_OP_T, CUBLAS_OP_N, rows, shape_.batch(),
                                   cols, &one, weights, CUDA_R_8I, cols, x, CUDA_R_8I, cols, &zero,
                                   sums, CUDA_R_32I, rows, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT),
               "cublasGemmEx");
  }

  void add_result(float* out, void* sums) const override {
    auto* all = static_cast<std::uint32_t*>(sums);
    for (std::uint32_t* own = all; own != all + rows_ * shape_.batch(); own += rows_) {
      std::transform(taken_off_.begin(), taken_off_.end(), own, own, std::plus<>());
    }
    const Shape& run = rows_ == shape_.rows() ? shape_ : one_stream_;
    for (std::int64_t stream = 0; stream < shape_.batch(); stream += run.batch()) {
      accumulate_sums(out + stream * shape_.rows(), all + stream * rows_, run);
    }
  }

 private:
  static constexpr int shift = int8::input_offset != 0 ? 128 : 0;

  Matrix matrix_;
  Shape shape_;
  Shape one_stream_;
  std::int64_t rows_;
  std::int64_t cols_;
  std::vector<std::uint32_t> taken_off_;
};

}  // namespace

std::unique_ptr<CublasProduct> make_cublas_product(const Matrix& matrix) {
  if (matrix.shape.format().is_quantised) return std::make_unique<Int8Product>(matrix);
  return std::make_unique<FloatingProduct>(matrix);
}

std::vector<std::string_view> cublas_formats() {
  std::vector<std::string_view> formats = {int8::format.name};
  for (const FloatingType& each : floating_types) formats.push_back(each.format);
  return formats;
}

}  // namespace breakeven
