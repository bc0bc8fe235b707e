// A model without its weights' values.
#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>

#include "breakeven/error.h"
#include "support/require.h"
#include "support/words.h"
#include "workloads/onnx/model_layers.h"
#include "workloads/onnx/tensor.h"

namespace breakeven::graph {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

// Enough for any tensor that holds sizes.
constexpr std::size_t max_kept_bytes = 1024;

struct Field {
  std::uint32_t tag = 0;
  std::string_view whole;
  /// Of a string, a message or a packed array.
  std::string_view content;

  [[nodiscard]] int number() const { return static_cast<int>(tag >> 3); }
};

Field take_field(std::string_view& bytes) {
  enum WireType { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };
  constexpr std::size_t max_head_bytes = 20;
  CodedInputStream head(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                        static_cast<int>(std::min(bytes.size(), max_head_bytes)));
  Field field{.tag = head.ReadTag()};
  const auto type = field.tag & 7;
  std::uint64_t number = 0;
  const bool known = type == varint || type == delimited ? head.ReadVarint64(&number)
                     : type == fixed32                   ? head.Skip(4)
                                                         : type == fixed64 && head.Skip(8);
  if (!known || field.number() == 0) throw_damaged("it is not in protobuf's format");
  const std::size_t start = head.CurrentPosition();
  const std::uint64_t length = type == delimited ? number : 0;
  if (length > bytes.size() - start) throw_damaged("it ends too soon");
  field.whole = bytes.substr(0, start + length);
  field.content = field.whole.substr(start);
  bytes.remove_prefix(field.whole.size());
  return field;
}

std::string varint_bytes(std::uint64_t number) {
  std::array<std::uint8_t, 10> bytes{};
  return {bytes.data(), CodedOutputStream::WriteVarint64ToArray(number, bytes.data())};
}

// Fields to add to a tensor in place of its values.
std::string as_external(const Field& values) {
  onnx::TensorProto tensor;
  tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  if (values.number() == onnx::TensorProto::kRawDataFieldNumber) {
    onnx::StringStringEntryProto& length = *tensor.add_external_data();
    length.set_key("length");
    length.set_value(std::to_string(values.content.size()));
  }
  return tensor.SerializeAsString();
}

void append_outline(std::string_view bytes, const Descriptor& message, int depth,
                    std::string& outline) {
  // A subgraph is three messages down, and protobuf goes no further than this either.
  if (depth > 100) throw_damaged("its parts are nested too deeply");
  while (!bytes.empty()) {
    const Field field = take_field(bytes);
    const auto* known = message.FindFieldByNumber(field.number());
    const Descriptor* inner = known != nullptr ? known->message_type() : nullptr;
    const bool holds_values = known != nullptr && &message == onnx::TensorProto::descriptor() &&
                              std::string_view(known->name()).ends_with("_data");
    if (field.content.size() <= max_kept_bytes || (inner == nullptr && !holds_values)) {
      if (std::ssize(outline) + std::ssize(field.whole) > max_graph_bytes) throw_graph_too_large();
      outline += field.whole;
    } else if (inner == nullptr) {
      outline += as_external(field);
    } else {
      outline += varint_bytes(field.tag);
      const std::size_t start = outline.size();
      append_outline(field.content, *inner, depth + 1, outline);
      outline.insert(start, varint_bytes(outline.size() - start));
    }
  }
}

}  // namespace

std::vector<std::string> field_contents(const google::protobuf::MessageLite& message, int number) {
  const std::string whole = message.SerializeAsString();
  std::vector<std::string> contents;
  for (std::string_view bytes = whole; !bytes.empty();) {
    if (const Field field = take_field(bytes); field.number() == number)
      contents.emplace_back(field.content);
  }
  return contents;
}

void throw_damaged(std::string_view why) {
  throw InputError(fmt::format("the file is damaged, or is no ONNX model: {}", why));
}

void throw_graph_too_large() {
  throw InputError(
      fmt::format("the graph is over the limit of {} nodes or {} MiB, its weights apart",
                  count_text(max_graph_nodes), max_graph_bytes >> 20));
}

onnx::ModelProto parse_outline(std::string_view bytes) {
  require(!bytes.empty(), "the file is empty");
  require(std::ssize(bytes) <= max_model_bytes,
          "the file is over ONNX's limit of {} GiB; save the model with external data, which need "
          "not be copied along",
          max_model_bytes >> 30);
  std::string outline;
  append_outline(bytes, *onnx::ModelProto::descriptor(), 0, outline);
  onnx::ModelProto model;
  if (!model.ParseFromString(outline)) throw_damaged("protobuf cannot parse it");
  if (!model.has_graph()) throw_damaged("it has no graph");
  if (model.opset_import().empty()) throw_damaged("it names no operator set");
  return model;
}

}  // namespace breakeven::graph
