#include "workloads/onnx/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

#include "support/input/text.h"

namespace breakeven::graph {
namespace {

// By the numbers of TensorProto::DataType.
constexpr ElementType element_types[] = {
    {"unknown"},
    {"float32", 32},
    {"uint8", 8},
    {"int8", 8},
    {"uint16", 16},
    {"int16", 16},
    {"int32", 32, true},
    {"int64", 64, true},
    {"string"},
    {"bool", 8, true},
    {"float16", 16},
    {"float64", 64},
    {"uint32", 32, true},
    {"uint64", 64, true},
    {"complex64", 64},
    {"complex128", 128},
    {"bfloat16", 16},
    {"float8_e4m3fn", 8},
    {"float8_e4m3fnuz", 8},
    {"float8_e5m2", 8},
    {"float8_e5m2fnuz", 8},
    {"uint4", 4},
    {"int4", 4},
    {"float4_e2m1fn", 4},
    {"float8_e8m0fnu", 8},
    {"uint2", 2},
    {"int2", 2},
};

template <typename Element, typename Listed>
std::vector<double> values_in(const onnx::TensorProto& proto, const Listed& listed) {
  if (!proto.has_raw_data()) return {listed.begin(), listed.end()};
  std::vector<double> values;
  for (std::size_t at = 0; at + sizeof(Element) <= proto.raw_data().size(); at += sizeof(Element)) {
    Element element;
    std::memcpy(&element, proto.raw_data().data() + at, sizeof element);
    values.push_back(static_cast<double>(element));
  }
  return values;
}

std::vector<double> values_in(const onnx::TensorProto& proto) {
  switch (proto.data_type()) {
    case onnx::TensorProto::FLOAT:
      return values_in<float>(proto, proto.float_data());
    case onnx::TensorProto::DOUBLE:
      return values_in<double>(proto, proto.double_data());
    case onnx::TensorProto::INT32:
      return values_in<std::int32_t>(proto, proto.int32_data());
    case onnx::TensorProto::INT64:
      return values_in<std::int64_t>(proto, proto.int64_data());
    case onnx::TensorProto::BOOL:
      return values_in<std::uint8_t>(proto, proto.int32_data());
    default:
      return {};
  }
}

Tensor stored_as(Dims dims, std::int64_t data_type, std::vector<double> values,
                 const std::string& name) {
  if (dims.size() > max_rank || !std::ranges::all_of(dims, is_extent) ||
      !(element_count(dims) <= max_extent)) {
    throw_damaged(fmt::format("the tensor {} has an impossible shape", excerpt(name)));
  }
  const double elements = element_count(dims);
  Tensor tensor{.dims = std::move(dims), .type = element_type(data_type), .constant = true};
  if (elements <= max_values && static_cast<double>(values.size()) == elements &&
      std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
    tensor.values = std::move(values);
  }
  return tensor;
}

std::optional<std::string> raw_length(const onnx::TensorProto& proto) {
  if (proto.has_raw_data()) return std::to_string(proto.raw_data().size());
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "length") return entry.value();
  }
  return std::nullopt;
}

}  // namespace

ElementType element_type(std::int64_t data_type) {
  return element_types[data_type > 0 && data_type < std::ssize(element_types) ? data_type : 0];
}

double element_count(std::span<const std::int64_t> dims) {
  if (std::ranges::count(dims, 0) > 0) return 0;
  return std::accumulate(dims.begin(), dims.end(), 1.0, std::multiplies<double>());
}

std::int64_t clamped_integer(double value) {
  return static_cast<std::int64_t>(std::clamp<double>(value, -max_extent, max_extent));
}

std::optional<std::size_t> axis_index(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) return std::nullopt;
  return axis < 0 ? axis + count : axis;
}

Tensor stored_tensor(const onnx::TensorProto& proto) {
  Tensor tensor = stored_as({proto.dims().begin(), proto.dims().end()}, proto.data_type(),
                            values_in(proto), proto.name());
  const std::string needed =
      fmt::format("{:.0f}", std::ceil(element_count(*tensor.dims) * tensor.type.bits / 8));
  if (const auto length = raw_length(proto); length && tensor.type.bits > 0 && length != needed) {
    throw_damaged(fmt::format("the tensor {} has {} bytes, and its shape needs {}",
                              excerpt(proto.name()), excerpt(*length), needed));
  }
  return tensor;
}

Tensor stored_tensor(const onnx::SparseTensorProto& proto) {
  return stored_as({proto.dims().begin(), proto.dims().end()}, proto.values().data_type(), {},
                   proto.values().name());
}

Tensor stored_tensor(const onnx::AttributeProto& value) {
  using Type = onnx::TensorProto;
  if (value.has_t()) return stored_tensor(value.t());
  if (value.has_sparse_tensor()) return stored_tensor(value.sparse_tensor());
  switch (value.type()) {
    case onnx::AttributeProto::INT:
      return stored_as({}, Type::INT64, {static_cast<double>(value.i())}, value.name());
    case onnx::AttributeProto::FLOAT:
      return stored_as({}, Type::FLOAT, {value.f()}, value.name());
    case onnx::AttributeProto::INTS:
      return stored_as({value.ints_size()}, Type::INT64, {value.ints().begin(), value.ints().end()},
                       value.name());
    case onnx::AttributeProto::FLOATS:
      return stored_as({value.floats_size()}, Type::FLOAT,
                       {value.floats().begin(), value.floats().end()}, value.name());
    default:
      return {.constant = true};
  }
}

}  // namespace breakeven::graph
