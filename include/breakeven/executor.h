// One way to run a matrix-vector product.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "breakeven/shape.h"

namespace breakeven {

/// A caller's weights, with no promised alignment. They must outlive the executor.
struct Matrix {
  Shape shape;
  /// Of a float32 matrix. Dense: column-major, `shape.stride()` apart. Sparse: a block for each
  /// column number of `idx`.
  const float* weights = nullptr;
  /// Sparse only: for each group of rows, a count and then the first column of that many blocks.
  const int* idx = nullptr;
  /// The weights of any other format.
  const void* encoded = nullptr;
  /// int8 only: for each row, what a byte of 1 stands for. Null means 1/128 for all.
  const float* scales = nullptr;
  /// int8 only: a promise that no input is larger in magnitude, and leave to clip one that is. With
  /// 0 each call finds the range of each stream's input, which takes a pass over it.
  float input_range = 0;

  /// For weights of any format.
  static Matrix of(const Shape& shape, const void* data, const int* idx = nullptr) {
    if (shape.is_float32()) return {shape, static_cast<const float*>(data), idx};
    return {shape, nullptr, idx, data};
  }
  [[nodiscard]] const void* data() const { return shape.is_float32() ? weights : encoded; }

  /// The length of `data()`. For a sparse matrix `idx` decides it, whatever the shape's density.
  [[nodiscard]] std::int64_t weight_floats() const;
  [[nodiscard]] std::int64_t weight_bytes() const { return weight_floats() * shape.format().bytes; }
};

/// A float32 matrix in another format, with that format's layout and, for int8, its scales.
class EncodedMatrix {
 public:
  /// A sparse matrix stays sparse where the format allows. Throws InputError for a matrix that is
  /// not float32, and for a weight that int8 cannot hold because it is not finite.
  EncodedMatrix(const Matrix& from, const WeightFormat& format);

  /// It points into this object.
  [[nodiscard]] Matrix matrix() const&;
  [[nodiscard]] Matrix matrix() const&& = delete;

 private:
  Shape shape_;
  std::vector<std::byte> weights_;
  std::vector<int> idx_;
  std::vector<float> scales_;
};

/// Where an offload's time goes, with a wait after each step. The steps overlap in a real call, so
/// their sum is more than its time.
struct Phases {
  double upload_us = 0;
  double kernel_us = 0;
  double download_us = 0;
};

/// The arrays of an `io:in_place` executor.
struct OwnMemory {
  float* out;
  float* x;
};

class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Adds the product to `out`, and blocks until it is there. Stream b of a batch has its input at
  /// `x + b * cols` and its output at `out + b * rows`. Throws DeviceError.
  virtual void run(float* out, const float* x) = 0;

  /// Says that no call will follow soon, so that a persistent kernel leaves the device at once.
  virtual void rest() {}

  /// Runs one call step by step and times the steps. Empty, and no call, for a path without steps.
  virtual std::optional<Phases> run_in_phases(float* /*out*/, const float* /*x*/) { return {}; }

  /// For `io:in_place`: the only arrays that `run` accepts. They keep their contents of `out` from
  /// call to call but may move, so ask again after each.
  virtual std::optional<OwnMemory> own_memory() { return {}; }

  /// For `io:in_place` with `weights:each_call`: the weights that the next call takes, which the
  /// caller may change. They too may move. Null for any other executor. Cast it for a format other
  /// than float32.
  virtual float* own_weights() { return nullptr; }

  /// The relative error with which it takes `x`. Only a peer library's 16-bit routine has one.
  [[nodiscard]] virtual double input_error() const { return 0; }
};

}  // namespace breakeven
