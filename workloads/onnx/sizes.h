// The sizes that a model leaves open.
#pragma once

#include "workloads/onnx/model_layers.h"
#include "workloads/onnx/tensor.h"

namespace breakeven::graph {

/// Where a size comes from.
enum class Origin { input, data, bounded_data };

class SymbolicSizes {
 public:
  explicit SymbolicSizes(const ModelSizes& given) : given_(&given) {}

  struct Source {
    Origin origin;
    /// "the input 'x'".
    std::string text;
    /// What stands in for a size that was not given, so that the walk can find the further ones.
    std::int64_t stand_in = 256;
  };

  /// The given value, or else a stand-in, which `tensor` then notes.
  std::int64_t value(const std::string& name, const Source& source, Tensor& tensor);

  /// Fills what inference left open in `tensor.dims` from what the file declares, if anything. A
  /// size that has no name there is called "<name>:<axis>".
  void complete(Tensor& tensor, const std::string& name, const onnx::TypeProto* declared,
                const Source& source);

  /// Throws InputError for a given size that nothing has asked for.
  void require_all_used() const;

  /// In the order in which they appear.
  [[nodiscard]] const std::vector<std::string>& names() const { return in_order_; }
  [[nodiscard]] const Source& source(const std::string& name) const { return seen_.at(name); }
  /// Those that were not given and count the streams.
  [[nodiscard]] const std::vector<std::string>& batches() const { return batches_; }

 private:
  const ModelSizes* given_;
  std::map<std::string, Source> seen_;
  std::vector<std::string> in_order_;
  std::vector<std::string> batches_;
};

/// The first few names, in quotes.
std::string some_names(const std::vector<std::string>& names);

}  // namespace breakeven::graph
