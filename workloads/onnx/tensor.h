// What is known of a tensor before the model runs.
#pragma once

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace breakeven::graph {

using Dims = std::vector<std::int64_t>;

/// Values are followed only in tensors this small: those that hold sizes.
inline constexpr int max_values = 64;
inline constexpr std::size_t max_rank = 32;
inline constexpr std::int64_t max_extent = std::int64_t{1} << 40;

inline bool is_extent(std::int64_t size) { return size >= 0 && size <= max_extent; }

/// As a double, which cannot overflow at these limits but to infinity.
double element_count(std::span<const std::int64_t> dims);

struct ElementType {
  std::string_view name;
  int bits = 0;
  /// As sizes, indices and masks are.
  bool is_index = false;
};

/// For a TensorProto::DataType, also one that is newer than the installed library.
ElementType element_type(std::int64_t data_type);

struct NodeStep;

struct Tensor {
  std::optional<Dims> dims;
  /// Where there are values, there are as many as `dims` says.
  std::optional<std::vector<double>> values;
  ElementType type = element_type(onnx::TensorProto::FLOAT);
  /// The same in every pass, once the symbolic sizes are fixed.
  bool constant = false;
  /// The tensors that it was made from.
  std::vector<const Tensor*> from;
  /// The tensor of which it is only another layout or type.
  const Tensor* alias_of = nullptr;
  /// The symbolic sizes that first appear here, and were not given.
  std::vector<std::string> open_sizes;
  /// Whether it follows from a size that the data decide, which stands at its largest.
  bool is_bound = false;
  /// How often weights that were expanded hold each of their values.
  double repeats = 1;
  /// For weights of which a loop takes another part in each trip, the parts; 0 for its counter.
  double parts = 1;
  NodeStep* made_by = nullptr;
  /// Its own count, or else that of the largest tensor before it that has dims.
  double last_known_values = 0;
  /// Where it has no dims: the operator at which they were lost.
  std::string lost_at;

  [[nodiscard]] const Tensor& original() const { return alias_of != nullptr ? *alias_of : *this; }
  /// 0 where it has no dims.
  [[nodiscard]] double count() const { return dims ? element_count(*dims) : 0; }
  /// Its only value.
  [[nodiscard]] std::optional<double> scalar() const {
    return values && values->size() == 1 ? std::optional(values->front()) : std::nullopt;
  }
};

/// Owns the tensors, and never moves one.
using Tensors = std::deque<Tensor>;

/// Within `max_extent` either way, which keeps the meaning of a slice's "to the end".
std::int64_t clamped_integer(double value);

/// `axis` counts from the end where it is negative.
std::optional<std::size_t> axis_index(std::int64_t axis, std::size_t rank);

/// These throw InputError for a tensor that contradicts itself.
Tensor stored_tensor(const onnx::TensorProto& proto);
Tensor stored_tensor(const onnx::SparseTensorProto& proto);
/// For the attribute of a Constant node.
Tensor stored_tensor(const onnx::AttributeProto& value);

/// Parses a model in which each large tensor becomes external data of its length. Protobuf alone
/// would copy the weights, and needs four times the size for 8-bit ones that are not raw bytes.
/// Throws InputError.
onnx::ModelProto parse_outline(std::string_view bytes);

/// What a message holds under a field's number, also where the installed library lacks that field.
std::vector<std::string> field_contents(const google::protobuf::MessageLite& message, int number);

[[noreturn]] void throw_damaged(std::string_view why);
[[noreturn]] void throw_graph_too_large();

}  // namespace breakeven::graph
