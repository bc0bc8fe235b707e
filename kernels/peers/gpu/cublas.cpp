// cuda_cublas and cuda_cublas_mapped: cuBLAS through pinned memory.
#include <span>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "kernels/cpu/instruction_set.h"
#include "kernels/matrix.h"
#include "kernels/offload.h"
#include "kernels/peers/entries.h"
#include "kernels/peers/gpu/cuda_library.h"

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

// The round trip, which is the same for all formats. Where `mapped`, the card reads the input and
// writes the sums in the host's pinned memory.
class CublasExecutor : public SteppedExecutor {
 protected:
  CublasExecutor(const Matrix& matrix, const Case& id, const CudaQueue& queue, bool mapped,
                 std::span<const std::int8_t> weights, std::int64_t x_bytes, std::int64_t sums)
      : shape_(matrix.shape),
        queue_(queue),
        changing_weights_(id.weights == Weights::each_call ? matrix.data() : nullptr),
        mapped_(mapped),
        weights_(queue, weights.size()),
        x_(queue, x_bytes),
        sums_(queue, sums) {
    weights_.send_unstaged(weights.data());
    queue.wait();
  }

  virtual void stage_input(void* to, const float* x) const = 0;
  virtual void multiply(const void* weights, const void* x, void* sums) const = 0;
  /// It may change `sums`.
  virtual void add_result(float* out, void* sums) const = 0;

  Shape shape_;
  const CudaQueue& queue_;

 private:
  void upload(const float* x) override {
    if (changing_weights_ != nullptr)
      weights_.send(static_cast<const std::int8_t*>(changing_weights_));
    stage_input(x_.pinned(), x);
    if (!mapped_) x_.send_unstaged(x_.pinned());
  }

  void compute() override {
    multiply(weights_.on_device(), mapped_ ? x_.pinned() : x_.on_device(),
             mapped_ ? sums_.pinned() : sums_.on_device());
  }

  void download(float* out) override {
    if (!mapped_) sums_.fetch();
    queue_.wait();
    add_result(out, sums_.pinned());
  }

  void wait() override { queue_.wait(); }

  const void* changing_weights_;
  bool mapped_;
  CudaArray<std::int8_t> weights_;
  CudaArray<std::int8_t> x_;
  CudaFloats sums_;
};

class FloatingCublas final : public CublasExecutor {
 public:
  FloatingCublas(const Matrix& matrix, const Case& id, const CudaQueue& queue, bool mapped)
      : CublasExecutor(
            matrix, id, queue, mapped,
            std::span(static_cast<const std::int8_t*>(matrix.data()), matrix.weight_bytes()),
            matrix.shape.input_floats() * matrix.shape.format().bytes,
            matrix.shape.output_floats()) {}

  [[nodiscard]] double input_error() const override { return type_.rounding; }

 private:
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

  void multiply(const void* weights, const void* x, void* sums) const override {
    if (shape_.is_float32()) {
      return queue_.multiply(shape_, static_cast<const float*>(weights),
                             static_cast<const float*>(x), static_cast<float*>(sums));
    }
    const float one = 1;
    const float zero = 0;
    CUDA_CALL(cublasGemmEx, queue_.handle, CUBLAS_OP_N, CUBLAS_OP_N, shape_.rows(), shape_.batch(),
              shape_.cols(), &one, weights, type_.type, shape_.stride(), x, type_.type,
              shape_.cols(), &zero, sums, CUDA_R_32F, shape_.rows(), CUBLAS_COMPUTE_32F,
              CUBLAS_GEMM_DEFAULT);
  }

  void add_result(float* out, void* sums) const override {
    add_to(out, static_cast<const float*>(sums), shape_.output_floats());
  }

  FloatingType type_ =
      *std::ranges::find(floating_types, shape_.format().name, &FloatingType::format);
};

// The tensor cores want rows of the weights, in multiples of 16, and both operands signed. So an
// unsigned input has 128 taken off, and the host puts 128 times each row's weights back.
class Int8Cublas final : public CublasExecutor {
 public:
  Int8Cublas(const Matrix& matrix, const Case& id, const CudaQueue& queue, bool mapped)
      : CublasExecutor(matrix, id, queue, mapped,
                       int8_rows(matrix, padded(matrix.shape.rows()), padded(matrix.shape.cols())),
                       padded(matrix.shape.cols()) * matrix.shape.batch(),
                       padded(matrix.shape.rows()) * matrix.shape.batch()),
        taken_off_(shape_.rows()) {
    for_each_int8(matrix,
                  [&](int row, int /*col*/, int weight) { taken_off_[row] += shift * weight; });
  }

 private:
  static constexpr int shift = int8::input_offset != 0 ? 128 : 0;
  static std::int64_t padded(std::int64_t count) { return (count + 15) / 16 * 16; }

  void stage_input(void* to, const float* x) const override {
    auto* bytes = static_cast<std::uint8_t*>(to);
    const Shape& run = cols_ == shape_.cols() ? shape_ : one_stream_;
    for (std::int64_t stream = 0; stream < shape_.batch(); stream += run.batch()) {
      quantise_input(bytes + stream * cols_, x + stream * shape_.cols(), run);
    }
    std::transform(bytes, bytes + cols_ * shape_.batch(), bytes, [](int q) { return q ^ shift; });
  }

  void multiply(const void* weights, const void* x, void* sums) const override {
    const std::int32_t one = 1;
    const std::int32_t zero = 0;
    const auto rows = static_cast<int>(rows_);
    const auto cols = static_cast<int>(cols_);
    CUDA_CALL(cublasGemmEx, queue_.handle, CUBLAS_OP_T, CUBLAS_OP_N, rows, shape_.batch(), cols,
              &one, weights, CUDA_R_8I, cols, x, CUDA_R_8I, cols, &zero, sums, CUDA_R_32I, rows,
              CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);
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

  Shape one_stream_ = shape_.with_batch(1);
  std::int64_t rows_ = padded(shape_.rows());
  std::int64_t cols_ = padded(shape_.cols());
  std::vector<std::uint32_t> taken_off_;
};

SkipReason cublas_skip_reason(const Case& id, const DeviceInfo* device) {
  if (id.weights == Weights::each_call && id.shape->format().is_quantised) {
    return "it would have to reorder these weights in every call";
  }
  return product_memory_skip_reason(id, device);
}

// The least that cuBLAS can launch: it changes the sign of one float on the device.
std::unique_ptr<Trial> cublas_launch(const Case& /*id*/, const DevicePtr& device) {
  const CudaQueue& queue = CudaQueue::of(device);
  const auto value = std::make_shared<CudaFloats>(queue, 1);
  float expected = 1;
  value->send(&expected);
  return trial_of([=, &queue](bool checks) mutable {
    const float minus_one = -1;
    CUDA_CALL(cublasSscal_v2, queue.handle, 1, &minus_one, value->on_device(), 1);
    queue.wait();
    expected = -expected;
    if (!checks || *value->receive() == expected) return;
    throw WrongAnswer("wrong answer: cublasSscal did not run");
  });
}

}  // namespace

CatalogEntry cublas_entry(bool mapped) {
  const auto make = [mapped](const Matrix& matrix, const Case& id,
                             const DevicePtr& device) -> std::unique_ptr<Executor> {
    const CudaQueue& queue = CudaQueue::of(device);
    if (matrix.shape.format().is_quantised)
      return std::make_unique<Int8Cublas>(matrix, id, queue, mapped);
    return std::make_unique<FloatingCublas>(matrix, id, queue, mapped);
  };
  std::vector<std::string_view> formats = {int8::format.name};
  for (const FloatingType& each : floating_types) formats.push_back(each.format);
  return {.operation = Operation::dense,
          .path = mapped ? "cuda_cublas_mapped" : "cuda_cublas",
          .make = make,
          .each_call = !mapped,
          .formats = formats,
          .needs = cublas_needs,
          .refuses = cublas_skip_reason};
}

CatalogEntry cublas_launch_entry() {
  return {.operation = Operation::launch,
          .path = "cuda_cublas",
          .make = cublas_launch,
          .needs = cublas_needs};
}

}  // namespace breakeven
