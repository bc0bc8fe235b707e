// One weight format's product in cuBLAS, with what the host does before and after it.
#pragma once

#include <memory>

#include "kernels/peers/gpu/cuda_library.h"

namespace breakeven {

class CublasProduct {
 public:
  /// Of its arrays, in 4-byte words.
  struct Sizes {
    std::int64_t weights;
    std::int64_t x;
    std::int64_t sums;
  };

  CublasProduct() = default;
  CublasProduct(const CublasProduct&) = delete;
  CublasProduct& operator=(const CublasProduct&) = delete;
  virtual ~CublasProduct() = default;

  [[nodiscard]] virtual Sizes sizes() const = 0;
  /// See `Executor::input_error`.
  [[nodiscard]] virtual double input_error() const { return 0; }

  virtual void stage_weights(void* to) = 0;
  virtual void stage_input(void* to, const float* x) const = 0;
  virtual void enqueue(const CudaQueue& queue, const void* weights, const void* x,
                       void* sums) const = 0;
  /// It may change `sums`.
  virtual void add_result(float* out, void* sums) const = 0;
};

std::unique_ptr<CublasProduct> make_cublas_product(const Matrix& matrix);

/// Those that it has a routine for.
std::vector<std::string_view> cublas_formats();

}  // namespace breakeven
