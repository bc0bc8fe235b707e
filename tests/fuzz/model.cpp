#include <onnx/defs/schema.h>

#include <algorithm>
#include <set>

#include "tests/fuzz/entry.h"
#include "tests/onnx/invariant.h"
#include "tests/onnx/mutate.h"

bool holds_for(std::string_view bytes) { return breakeven::test::model_is_refused_or_valid(bytes); }

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

// Every other change is made to the graph, with any operator that the library knows.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t capacity, unsigned seed) {
  static const std::vector<std::string> ops = [] {
    std::set<std::string> names;
    for (const auto& schema : onnx::OpSchemaRegistry::get_all_schemas())
      names.insert(schema.Name());
    return std::vector(names.begin(), names.end());
  }();
  onnx::ModelProto model;
  if (seed % 2 == 0 && model.ParseFromArray(data, static_cast<int>(size))) {
    std::minstd_rand random(seed);
    breakeven::test::mutate(*model.mutable_graph(), ops, random);
    if (const std::string bytes = model.SerializeAsString(); bytes.size() <= capacity) {
      std::ranges::copy(bytes, data);
      return bytes.size();
    }
  }
  return LLVMFuzzerMutate(data, size, capacity);
}
