// A program's work: its steps, what crosses the bus, and how long it may wait.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "breakeven/shape.h"

namespace breakeven {

/// The kind of a step. Its arithmetic is always rows * cols * batch, but for a lookup.
enum class Operator {
  product,      ///< with weights of its own
  convolution,  ///< output channels by a window of inputs, with the positions as the batch
  conv1d,       ///< the same along one axis, for which a CPU runtime unrolls the windows
  deconv1d,     ///< its transpose, which spreads each input over a window of outputs
  recurrent,    ///< the product that waits for the last step of a sequence, with its gates
  depthwise,    ///< a convolution of each channel by itself
  lookup,       ///< `batch` entries of `rows` values, from a table of `cols` entries
  attention,    ///< a product of two tensors
  pooling,      ///< `cols` values make each output; also any other reduction
  norm,
  softmax,
  activation,   ///< an exponential, or as costly a function, of each value
  elementwise,  ///< a few additions or comparisons for each value
  copy,
  transfer,  ///< no work: it only declares what crosses the bus
};

struct Step {
  std::string name;
  /// Of one stream. With N streams, the batch is N times this one's.
  Shape shape;
  /// In one period. It may be a fraction, where the step does not run in every period.
  double calls = 1;
  /// What the host sends before each call, and takes after it, for one stream. Where no step has
  /// either, the steps of each rate upload their first input and download their last output.
  double upload_bytes = 0;
  double download_bytes = 0;
  Operator op = Operator::product;
  /// What a call reads and writes for one stream, the weights apart. 0 is its two vectors.
  double tensor_bytes = 0;
  /// Of a weight that is smaller than one of the shape's format; otherwise 0.
  int weight_bits = 0;

  [[nodiscard]] bool is_matrix() const { return op <= Operator::recurrent; }
  [[nodiscard]] double weight_bytes() const;
  // Of one call for one stream.
  [[nodiscard]] double multiply_adds() const;
  [[nodiscard]] double moved_bytes() const;
};

struct Workload {
  std::string name;
  /// In the order in which they run.
  std::vector<Step> steps;
  /// One round trip to the device serves this long. 0 is one pass, without a deadline.
  double period_us = 0;
  /// Sentences that its reader passes on to the answer.
  std::vector<std::string> assumed;
  std::vector<std::string> left_out;
  /// LPCNet itself, whose whole frame is measured, with its activations and sampling.
  bool is_lpcnet = false;

  /// 1 for a single pass.
  [[nodiscard]] double periods_per_second() const { return period_us > 0 ? 1e6 / period_us : 1; }
  /// Whether it has other steps than products. Its times are then those of an inference runtime,
  /// and not of this library's paths.
  [[nodiscard]] bool is_model() const;
  [[nodiscard]] double weight_bytes() const;
  /// Each once, the one with the most multiply-adds first.
  [[nodiscard]] std::vector<const WeightFormat*> formats() const;
  /// The longest input or output of one stream.
  [[nodiscard]] std::int64_t widest_floats() const;

  // For one stream in one period.
  [[nodiscard]] double calls() const;
  [[nodiscard]] double multiply_adds() const;
  [[nodiscard]] double upload_bytes() const;
  [[nodiscard]] double download_bytes() const;
};

/// LPCNet's nine layers: seven distinct dense shapes and one sparse.
Workload lpcnet_workload();

}  // namespace breakeven
