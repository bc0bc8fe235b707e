// How a matrix's weights are stored. Vectors are float32 with every format.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace breakeven {

/// One of `weight_formats()`, which are told apart by their addresses.
struct WeightFormat {
  std::string_view name;
  /// Of one weight.
  int bytes = 4;
  /// What a sparse matrix is made of. Weight (r, c) of a block is at `r * block_cols + c`.
  int block_rows = 16;
  int block_cols = 1;
  bool has_sparse = false;
  /// Integer arithmetic: every call rounds its input to bytes, and the sums are exact. A
  /// dense matrix is then in blocks too, those of its first rows from left to right and so on, and
  /// is padded to whole ones.
  bool is_quantised = false;
  /// How far a result may be from the exact one, as a share of the sum of its terms' magnitudes.
  double tolerance = 0;
  /// Stores the nearest weights that the format has, one by one; `EncodedMatrix` converts a matrix.
  /// Neither array need be aligned.
  void (*encode)(void* weights, const float* values, std::int64_t count) = nullptr;
  void (*decode)(float* values, const void* weights, std::int64_t count) = nullptr;

  [[nodiscard]] int block_weights() const { return block_rows * block_cols; }
};

/// float32 is the first.
std::span<const WeightFormat> weight_formats();

inline const WeightFormat& float32_format() { return weight_formats().front(); }

/// Throws InputError, which names the formats that there are.
const WeightFormat& weight_format(std::string_view name);

}  // namespace breakeven
