#include <gmock/gmock.h>

#include "tests/input/refusal.h"
#include "tests/onnx/invariant.h"
#include "tests/onnx/samples.h"

namespace breakeven::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

Workload read_graph(const Graph& graph, const ModelSizes& sizes = {}) {
  return workload_of(graph.model(), sizes);
}

std::string refusal_of(const onnx::ModelProto& model) {
  return refusal([&] { read_model(model.SerializeAsString()); });
}

onnx::ModelProto sample_named(const std::string& name) {
  const std::vector<Sample> samples = graph_samples();
  return std::ranges::find(samples, name, &Sample::name)->model;
}

TEST(Model, EachKindGivesItsLayers) {
  for (const Sample& sample : all_samples()) {
    SCOPED_TRACE(sample.name);
    EXPECT_EQ(refusal([&] {
                const Workload model = workload_of(sample.model, sample.sizes);
                EXPECT_EQ(layers_in(model), sample.layers);
                EXPECT_TRUE(reads_back(model));
              }),
              "accepted");
  }
}

TEST(Model, EveryOperatorIsAStepOfItsKind) {
  Graph graph;
  graph.input("ids", "1,6", Type::INT64).weights("table", {50, 10}).weights("bias", {10});
  graph.node("Gather", "table,ids", "e").dense("e", "q", 10, 10).node("Add", "q,bias", "biased");
  graph.node("Gemm", "biased,e", "scores", {{"transB", 1}})
      .node("Softmax", "scores", "p")
      .node("MatMul", "p,e", "mixed");
  graph.node("Transpose", "mixed", "t", {{"perm", Ints{0, 2, 1}}}).weights("taps", {10, 1, 9});
  graph.node("Conv", "t,taps", "smooth", {{"group", 10}, {"pads", Ints{4, 4}}})
      .node("Tanh", "smooth", "a");
  graph.node("MaxPool", "a", "pooled", {{"kernel_shape", Ints{3}}})
      .node("Flatten", "pooled", "flat")
      .outputs("flat");
  const Workload model = read_graph(graph);
  EXPECT_EQ(
      layers_in(model, true),
      "lookup 10x50 batch 6; product 10x10 batch 6; attention 6x10 batch 6; softmax 6x1 batch 6; "
      "attention 10x6 batch 6; copy 6x1 batch 10; depthwise 10x9 batch 6; activation 6x1 batch 10; "
      "pooling 4x3 batch 10");
  EXPECT_EQ(model.weight_bytes(), 4 * (500 + 100 + 90));
  EXPECT_EQ(model.upload_bytes(), 6 * 8);
  EXPECT_EQ(model.download_bytes(), 40 * 4);
  EXPECT_THAT(model.left_out, testing::IsEmpty());
}

TEST(Model, ConvolutionsAlongOneAxisAreKindsOfTheirOwn) {
  Graph graph = Graph().input("x", "1,4,10").weights("v", {6, 4, 3}).weights("w", {6, 2, 4});
  graph.node("Conv", "x,v", "y").node("ConvTranspose", "y,w", "z", {{"strides", Ints{2}}});
  EXPECT_EQ(layers_in(read_graph(graph), true), "conv1d 6x12 batch 8; deconv1d 8x6 batch 8");
}

TEST(Model, AFusedAttentionCountsItsPastKeys) {
  Graph graph = Graph().input("q", "1,2,32").input("kv", "1,2,16").input("past", "1,2,98,8");
  graph.node("com.microsoft.GroupQueryAttention", "q,kv,kv,past,past", "y,keys",
             {{"num_heads", 4}, {"kv_num_heads", 2}});
  const Workload model = read_graph(graph.outputs("keys"));
  EXPECT_EQ(layers_in(model, true),
            "attention 100x8 batch 8; softmax 100x1 batch 8; attention 8x100 batch 8");
  EXPECT_EQ(model.download_bytes(), 4 * 2 * 100 * 8);
}

TEST(Model, ANormOrAGeluThatIsSpeltOutIsOneOperator) {
  Graph graph = Graph().input("x", "5,8").weights("c", {});
  graph.node("ReduceMean", "x", "mean", {{"axes", Ints{1}}})
      .node("Sub", "x,mean", "d")
      .node("Pow", "d,c", "square");
  graph.node("ReduceMean", "square", "var", {{"axes", Ints{1}}})
      .node("Sqrt", "var", "sd")
      .node("Div", "d,sd", "norm");
  graph.dense("norm", "h", 16, 8)
      .node("Div", "h,c", "scaled")
      .node("Erf", "scaled", "erf")
      .node("Add", "erf,c", "gate");
  graph.node("Mul", "h,gate", "gelu").dense("gelu", "y", 8, 16).node("Add", "x,y", "sum");
  EXPECT_EQ(layers_in(read_graph(graph), true),
            "norm 8x1 batch 5; product 16x8 batch 5; activation 16x1 batch 5; product 8x16 batch "
            "5; elementwise 8x1 batch 5");
}

TEST(Model, AConvolutionMovesItsTensorAndNotItsWindows) {
  Graph graph = Graph().input("x", "1,8,170,260").weights("w", {8, 8, 3, 39});
  const Workload model = read_graph(graph.node("Conv", "x,w", "y", {{"pads", Ints{1, 19, 1, 19}}}));
  EXPECT_EQ(model.upload_bytes(), 1'414'400);
  EXPECT_EQ(model.steps.at(1).moved_bytes(), 2 * 1'414'400);
}

TEST(Model, WhatIsNotUnderstoodIsLeftOutOnlyWhereItIsLittleOfTheWork) {
  const auto with_head = [](std::int64_t rows, const std::string& op,
                            const std::vector<Attribute>& attributes = {}) {
    Graph graph = Graph().input("x", "1,1000").dense("x", "y", 1000, 1000);
    return graph.node(op, "y", "m", attributes).dense("m", "head", rows, 1000).model();
  };
  const Workload model = workload_of(with_head(2, "acme.Magic"));
  EXPECT_EQ(layers_in(model), "y 1000x1000");
  EXPECT_THAT(model.left_out,
              ElementsAre(AllOf(HasSubstr("after 'acme.Magic'"), HasSubstr("% of the work"))));
  EXPECT_THAT(refusal_of(with_head(1000, "acme.Magic")),
              AllOf(HasSubstr("'acme.Magic'"), HasSubstr("time-model")));
  EXPECT_EQ(refusal_of(with_head(1000, "Flatten")), "accepted");
  EXPECT_THAT(refusal_of(with_head(1000, "Flatten", {{"of_a_later_version", 1}})),
              HasSubstr("after 'Flatten'"));
}

TEST(Model, NamesTheBatchAndTheBranchThatItAssumed) {
  EXPECT_THAT(workload_of(sample_named("DearerBranch")).assumed,
              Contains("The branch with more work is taken at 'r'."));
  EXPECT_THAT(workload_of(sample_named("ComputedReshape"), {{"time", 2}}).assumed,
              Contains(HasSubstr("'batch' is the count of streams")));
}

TEST(Model, AsksForEachOpenSizeAndSaysWhereItComesFrom) {
  const Graph image = Graph().input("x", "N,height,width,3").dense("x", "y", 4, 3);
  const auto sweep = [&] { read_model(image.model().SerializeAsString(), {.may_sweep = true}); };
  EXPECT_THAT(
      refusal(sweep),
      testing::EndsWith(
          "give --dim 'height=N' (in the input 'x'), and --dim 'width=N' (in the input 'x')"));
  EXPECT_THAT(refusal_of(Graph().input("state", "2,?,128").dense("state", "y", 4, 128).model()),
              HasSubstr("'state:1=N' (in the input 'state', which is [2, N, 128])"));
  EXPECT_THAT(refusal_of(sample_named("WhileLoop")), HasSubstr("'last:trips=N'"));
  onnx::ModelProto voice = sample_named("SizeFromTheData");
  voice.mutable_graph()->add_output()->set_name("y");
  EXPECT_THAT(refusal_of(voice), HasSubstr("'frames:0=N' (the data decide it, at the 'Range' node "
                                           "'frames'; each one adds 3 values to the output)"));
}

TEST(Model, ALoopThatMayEndEarlyOrGrowsIsNotTakenAtItsWord) {
  const auto loop = [](const std::string& outputs) {
    Graph body = Graph().input("i", "", Type::INT64).input("go", "", Type::BOOL).input("h", "1,4");
    body.dense("h", "step", 4, 4)
        .node("Less", "i,most", "more")
        .node("Concat", "h,step", "longer", {{"axis", 0}});
    Graph graph = Graph().input("x", "1,4").scalar("most", 1000).scalar("yes", 1);
    return graph.node("Loop", "most,yes,x", "last", {{"body", body.outputs(outputs).proto}})
        .model();
  };
  EXPECT_EQ(layers_in(workload_of(loop("go,step"))), "step 4x4 @1000");
  EXPECT_THAT(refusal_of(loop("more,step")), HasSubstr("'last:trips=N'"));
  EXPECT_EQ(layers_in(workload_of(loop("more,step"), {{"last:trips", 5}})), "step 4x4 @5");
  EXPECT_THAT(refusal_of(loop("go,longer")), HasSubstr("after 'Loop'"));
}

TEST(Model, ACountOfTheDataIsAskedForOnlyWhereItMatters) {
  Graph graph = Graph().input("x", "1000").node("NonZero", "x", "found");
  EXPECT_THAT(refusal_of(graph.model()), HasSubstr("'found:1=N'"));
  EXPECT_THAT(read_graph(graph.dense("x", "y", 1000, 1000)).assumed,
              Contains(HasSubstr("are at their largest (3")));
}

TEST(Model, OneOpenSizeIsSweptOverTheValuesThatItTakes) {
  // The window needs five positions, and the table holds 600.
  Graph graph = Graph()
                    .input("x", "1,2,time")
                    .weights("w", {2, 2, 5})
                    .weights("table", {600})
                    .ints("zero", {0});
  graph.node("Shape", "x", "length", {{"start", 2}}).node("Slice", "table,zero,length", "places");
  graph.node("Add", "x,places", "placed").node("Conv", "placed,w", "y");
  const WorkloadSweep sweep = read_model(graph.model().SerializeAsString(), {.may_sweep = true});
  EXPECT_EQ(sweep.open_size, "time");
  EXPECT_EQ(layers_in(sweep.by_size.begin()->second), "y 2x10 batch 4");
  EXPECT_EQ(layers_in(sweep.by_size.rbegin()->second), "y 2x10 batch 508");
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
  EXPECT_EQ(read_graph(graph).weight_bytes(), 12000);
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
  EXPECT_THAT(
      refusal_of(input().weights("w", {3, 2, 1}).node("Conv", "x,w", "y", {{"group", 2}}).model()),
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
        EXPECT_THAT(refusal_of(graph.dense("out", "y", 3, 4).model(opset)),
                    HasSubstr("is not known"))
            << op << opset;
      }
    }
  }
}

TEST(Model, ASplitIntoEmptyPartsLeavesTheLayersWhole) {
  Graph graph = Graph().input("x", "2,4").scalar("zero", 0);
  graph.node("SplitToSequence", "x,zero", "parts").dense("x", "y", 300, 4);
  EXPECT_EQ(layers_in(read_graph(graph)), "y 300x4 batch 2");
}

TEST(Model, ACutAnywhereIsRefused) {
  const std::string bytes =
      Graph().input("x", "20").dense("x", "y", 20, 20).model().SerializeAsString();
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_NE(refusal([&] { read_model(bytes.substr(0, size)); }), "accepted") << size;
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
    EXPECT_THAT(refusal_of(graph.node(op, inputs, "wide").dense("wide", "y", 3, 4).model()),
                HasSubstr("is not known"))
        << op;
  }
}

TEST(ModelLimits, TheGraphAndItsLayersAreBounded) {
  onnx::ModelProto model = Graph().model();
  model.mutable_doc_string()->resize(max_graph_bytes);
  EXPECT_THAT(refusal_of(model), HasSubstr("or 64 MiB"));
  const Graph body =
      Graph().input("h", "4").input("v", "4,4").node("MatMul", "h,v", "step").outputs("step");
  Graph stack = Graph().input("x", "4").external("w", {100001, 4, 4});
  stack.node("Scan", "x,w", "y", {{"body", body.proto}, {"num_scan_inputs", 1}});
  EXPECT_THAT(refusal_of(stack.model()), HasSubstr("limit of 100,000 layers"));
}

}  // namespace
}  // namespace breakeven::test
