// The sizes that a model leaves open.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/input/text.h"
#include "workloads/onnx/infer.h"
#include "workloads/onnx/walk.h"

namespace breakeven::graph {
namespace {

// Converters from TensorFlow leave the batch without a name, or call it unk__6.
bool is_named_like_a_batch(const std::string& name, int axis, std::size_t rank) {
  const std::string key = letters_and_digits(name);
  const bool is_usual =
      is_among(key, {"b", "bs", "n"}) || name.starts_with("unk__") || name.ends_with(":0");
  return key.find("batch") != std::string::npos || (axis == 0 && rank > 1 && is_usual);
}

// The other axes are all that tells a user what one without a name means.
std::string shape_text(const onnx::TensorShapeProto& shape, int asked) {
  std::vector<std::string> sizes;
  for (const auto& dim : shape.dim())
    sizes.push_back(size_of(dim) != open_size ? std::to_string(size_of(dim)) : "?");
  sizes.at(asked) = "N";
  return fmt::format(", which is [{}]", fmt::join(sizes, ", "));
}

}  // namespace

std::int64_t SymbolicSizes::value(const std::string& name, const Source& source, Tensor& tensor) {
  const auto [first, is_new] = sources.try_emplace(name, source);
  if (is_new) names.push_back(name);
  if (const auto found = given.find(name); found != given.end()) return found->second;
  if (std::ranges::count(batches, name) > 0) return 1;
  tensor.open_sizes.push_back(name);
  tensor.is_bound = tensor.is_bound || first->second.origin == Origin::bounded_data;
  return first->second.stand_in;
}

void SymbolicSizes::complete(Tensor& tensor, const std::string& name,
                             const onnx::TypeProto* declared, const Source& source) {
  const onnx::TypeProto::Tensor& type =
      (declared != nullptr ? *declared : onnx::TypeProto::default_instance()).tensor_type();
  const auto rank = static_cast<std::size_t>(type.shape().dim_size());
  if (!tensor.dims && type.has_shape() && rank <= max_rank) tensor.dims = Dims(rank, open_size);
  if (!tensor.dims) return;
  for (int axis = 0; axis < std::ssize(*tensor.dims); ++axis) {
    std::int64_t& size = (*tensor.dims)[axis];
    if (size != open_size) continue;
    const auto& dim = rank == tensor.dims->size()
                          ? type.shape().dim(axis)
                          : onnx::TensorShapeProto::Dimension::default_instance();
    size = size_of(dim);
    if (size != open_size) continue;
    const bool named = !is_among(dim.dim_param(), {"", "?"});
    const std::string size_name = named ? dim.dim_param() : fmt::format("{}:{}", name, axis);
    if (source.origin == Origin::input && is_named_like_a_batch(size_name, axis, rank) &&
        !sources.contains(size_name) && !given.contains(size_name))
      batches.push_back(size_name);
    Source of_axis = source;
    if (source.origin == Origin::input && !named) of_axis.text += shape_text(type.shape(), axis);
    size = value(size_name, of_axis, tensor);
  }
}

}  // namespace breakeven::graph
