#include <gmock/gmock.h>

#include "tests/input/refusal.h"
#include "tests/onnx/samples.h"
#include "workloads/onnx/layers_text.h"

namespace breakeven::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

ModelLayers read_graph(const Graph& graph, const ModelSizes& sizes = {}) {
  return read_model_layers(graph.model().SerializeAsString(), sizes);
}

std::string refusal_of(const onnx::ModelProto& model) {
  return refusal([&] { read_model_layers(model.SerializeAsString()); });
}

TEST(Model, EachKindGivesItsLayers) {
  for (const Sample& sample : all_samples()) {
    SCOPED_TRACE(sample.name);
    const ModelLayers model = read_model_layers(sample.model.SerializeAsString(), sample.sizes);
    EXPECT_EQ(layers_in(model), sample.layers);
    EXPECT_THAT(model.unsized_layers, testing::IsEmpty());
  }
}

TEST(Model, SaysWhatItLeftOutAndItsShareOfTheWeights) {
  Graph graph;
  graph.input("ids", "1,time", Type::INT64).weights("table", {50, 10}).weights("bias", {10});
  graph.node("Gather", "table,ids", "e").dense("e", "q", 10, 10).node("Add", "q,bias", "biased");
  graph.node("Gemm", "biased,e", "scores", {{"transB", 1}}).node("MatMul", "scores,e", "mixed");
  graph.node("Transpose", "mixed", "t", {{"perm", Ints{0, 2, 1}}}).weights("taps", {10, 1, 9});
  graph.node("Conv", "t,taps", "smooth", {{"group", 10}, {"pads", Ints{4, 4}}})
      .weights("secret", {200});
  graph.node("acme.Magic", "smooth,secret", "m").node("MatMul", "m,q.w", "again");
  graph.dense("again", "last", 10, 10);
  EXPECT_THAT(
      model_notes(read_graph(graph)),
      ElementsAre("3 layers, with 20.0% of the 3.9 KiB of weights",
                  "left out: 1 lookup (50.0% of the weights)",
                  "left out: 1 'acme.Magic' node (20.0% of the weights)",
                  "left out: 1 depthwise convolution (9.0% of the weights)",
                  "left out: biases, norms and other constants (1.0% of the weights)",
                  "left out: 2 products without constant weights, as in attention",
                  "sizes taken as 1, which `breakeven layers --dim NAME=N` sets: 'time'",
                  "the positions of 2 rows are not known, and were taken as 1: 'again', 'last'"));
}

TEST(Model, ATableThatIsAlsoALayerCountsOnce) {
  Graph graph;
  graph.input("ids", "3", Type::INT64).weights("table", {50, 10}).node("Gather", "table,ids", "e");
  EXPECT_THAT(model_notes(read_graph(graph.node("Gemm", "e,table", "logits", {{"transB", 1}}))),
              ElementsAre("1 layer, with 100.0% of the 2.0 KiB of weights", "left out: 1 lookup"));
}

TEST(Model, NamesTheBranchAndTheTripsThatItAssumed) {
  std::map<std::string, std::vector<std::string>> notes;
  for (const Sample& sample : graph_samples()) {
    notes[sample.name] = model_notes(read_model_layers(sample.model.SerializeAsString()));
  }
  EXPECT_THAT(notes["DearerBranch"],
              testing::Contains(
                  "left out: 1 product in the cheaper branch of an If (13.8% of the weights)"));
  EXPECT_THAT(notes["WhileLoop"], testing::Contains(testing::EndsWith("sets: 'last:trips'")));
  EXPECT_THAT(notes["SizeFromTheData"], testing::Contains(testing::EndsWith("sets: 'frames:0'")));
}

TEST(Model, ASizeThatItLacksIsRefusedWithThoseThatItHas) {
  const Graph graph = Graph().input("x", "batch,time,4").dense("x", "y", 2, 4);
  EXPECT_EQ(refusal([&] {
              read_graph(graph, {{"tiem", 2}});
            }),
            "the model has no symbolic size 'tiem'; it has 'batch', 'time'");
  EXPECT_THAT(refusal([&] {
                read_graph(graph, {{"time", 1 << 30}, {"batch", 2}});
              }),
              HasSubstr("the node 'y': batch 2147483648 is over the limit"));
}

TEST(Model, WeightsInAListOfNumbersAreSkippedToo) {
  Graph graph = Graph().input("x", "100").dense("x", "y", 30, 100);
  graph.proto.mutable_initializer(0)->clear_raw_data();
  graph.proto.mutable_initializer(0)->mutable_float_data()->Resize(3000, 0.5F);
  EXPECT_EQ(layers_in(read_graph(graph)), "y 30x100");
  EXPECT_EQ(read_graph(graph).layer_bytes, 12000);
}

TEST(Model, DamageIsNamed) {
  const auto input = [] { return Graph().input("x", "1,4,9"); };
  EXPECT_THAT(refusal_of(input().node("MatMul", "x,w", "y").model()),
              HasSubstr("the tensor 'w' is used before any node makes it"));
  EXPECT_THAT(refusal_of(input().node("MatMul", "x", "y").model()),
              HasSubstr("the node 'y' lacks an input"));
  EXPECT_THAT(refusal_of(input().external("w", {4, -4}).model()), HasSubstr("impossible shape"));
  EXPECT_THAT(
      refusal_of(
          input().weights("w", {2, 4, 3}).node("Conv", "x,w", "y", {{"strides", Ints{0}}}).model()),
      HasSubstr("has impossible strides"));
  EXPECT_THAT(refusal_of(input().node("DepthToSpace", "x", "y", {{"blocksize", 1L << 32}}).model()),
              HasSubstr("has impossible blocksize"));
  EXPECT_THAT(refusal_of(input().node("GatherND", "x,x", "y", {{"batch_dims", -9}}).model()),
              HasSubstr("has impossible batch_dims"));
  EXPECT_THAT(refusal_of(input().weights("w", {2, 4}).node("Conv", "x,w", "y").model()),
              HasSubstr("do not fit a convolution"));
  for (const std::int64_t rows : {4, 400}) {
    onnx::ModelProto model = input().weights("w", {rows, 4}).model();
    model.mutable_graph()->mutable_initializer(0)->set_dims(1, 5);
    EXPECT_THAT(refusal_of(model), HasSubstr("its shape needs " + std::to_string(rows * 20)));
  }
}

TEST(Model, AnOperandWithTooFewDimensionsLeavesTheSizesAfterItUnknown) {
  for (const int opset : {3, 9, 17}) {
    for (const std::string op : {"GRU", "LSTM", "RNN", "MaxUnpool"}) {
      for (const char* too_few : {"", "4"}) {
        Graph graph = Graph().input("x", "1,1,4,4").input("low", too_few);
        if (op == "MaxUnpool") {
          graph.node(op, "x,low", "out", {{"kernel_shape", Ints{1, 1}}});
        } else {
          graph.node(op, "low,x,x", "out", {{"hidden_size", 4}});
        }
        const ModelLayers model =
            read_model_layers(graph.dense("out", "y", 3, 4).model(opset).SerializeAsString());
        EXPECT_EQ(layers_in(model), "y 3x4") << op << opset;
        EXPECT_THAT(model.unsized_layers, testing::SizeIs(1)) << op << opset;
      }
    }
  }
}

TEST(Model, ASplitIntoEmptyPartsLeavesTheLayersWhole) {
  Graph graph = Graph().input("x", "2,4").scalar("zero", 0);
  graph.node("SplitToSequence", "x,zero", "parts").dense("x", "y", 3, 4);
  EXPECT_EQ(layers_in(read_graph(graph)), "y 3x4 batch 2");
}

TEST(Model, ACutAnywhereIsRefused) {
  const std::string bytes =
      Graph().input("x", "20").dense("x", "y", 20, 20).model().SerializeAsString();
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_NE(refusal([&] { read_model_layers(bytes.substr(0, size)); }), "accepted") << size;
  }
}

// Each function calls the next `calls` times, and the last one calls `last`.
onnx::ModelProto nested_functions(int levels, int calls, const std::string& last) {
  onnx::ModelProto model = Graph().input("x", "4").node("f0", "x", "y").model();
  for (int level = 0; level < levels; ++level) {
    Graph body;
    const std::string next = level + 1 < levels ? "f" + std::to_string(level + 1) : last;
    for (int call = 0; call < calls; ++call) body.node(next, "x", "y");
    onnx::FunctionProto& function = *model.add_functions();
    function.set_name("f" + std::to_string(level));
    function.add_input("x");
    *function.mutable_node() = body.proto.node();
  }
  return model;
}

TEST(ModelLimits, FunctionsCannotGrowWithoutEnd) {
  EXPECT_THAT(refusal_of(nested_functions(1, 1, "f0")), HasSubstr("nested beyond the limit of 32"));
  EXPECT_THAT(refusal_of(nested_functions(21, 10, "f20")), HasSubstr("nested beyond the limit"));
  EXPECT_THAT(refusal_of(nested_functions(2, 1000, "Identity")), HasSubstr("200,000 nodes"));
}

TEST(ModelLimits, AShapeWithBillionsOfDimensionsIsNotKnown) {
  for (const auto& [op, inputs] :
       {std::pair{"ConstantOfShape", "shape"}, {"Expand", "x,shape"}, {"Reshape", "x,shape"}}) {
    Graph graph = Graph().input("x", "4").input("shape", "4294967296", Type::INT64);
    const ModelLayers model = read_graph(graph.node(op, inputs, "wide").dense("wide", "y", 3, 4));
    EXPECT_EQ(layers_in(model), "y 3x4") << op;
    EXPECT_THAT(model.unsized_layers, testing::SizeIs(1)) << op;
  }
}

TEST(ModelLimits, TheGraphAndItsLayersAreBounded) {
  onnx::ModelProto model = Graph().model();
  model.mutable_doc_string()->resize(max_graph_bytes);
  EXPECT_THAT(refusal_of(model), HasSubstr("or 64 MiB"));
  EXPECT_THAT(
      refusal_of(
          Graph().input("x", "4").external("w", {100001, 4, 4}).node("MatMul", "x,w", "y").model()),
      HasSubstr("limit of 100,000 layers"));
}

}  // namespace
}  // namespace breakeven::test
