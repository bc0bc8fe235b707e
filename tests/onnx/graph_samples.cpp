#include <limits>
#include <stdexcept>

#include "tests/onnx/samples.h"

namespace breakeven::test {
namespace {

// Merges two heads as PyTorch exports it, with the sizes taken from the tensor.
Graph computed_reshape() {
  Graph graph;
  graph.input("x", "batch,time,8").scalar("one", 1).scalar("two", 2).ints("axis", {0});
  graph.ints("rest", {-1, 4}).node("Shape", "x", "shape").node("Gather", "shape,one", "time");
  graph.node("Mul", "time,two", "twice").node("Unsqueeze", "twice,axis", "first");
  graph.node("Concat", "first,rest", "new", {{"axis", 0}}).node("Reshape", "x,new", "heads");
  return graph.dense("heads", "y", 3, 4);
}

// PyTorch's padding: pairs from the last axis on are reversed and transposed into ONNX's order.
Graph computed_padding() {
  Graph graph;
  graph.input("x", "5,4").ints("pairs", {0, 0, 1, 2}).ints("square", {-1, 2}).ints("flat", {-1});
  graph.ints("end", {std::numeric_limits<std::int64_t>::min()}).ints("axis", {0});
  graph.node("Reshape", "pairs,square", "a").node("Slice", "a,flat,end,axis,flat", "b");
  graph.node("Transpose", "b", "c").node("Reshape", "c,flat", "pads");
  return graph.node("Pad", "x,pads", "padded").dense("padded", "y", 3, 4);
}

// Tensor.expand(6, -1), as it is exported.
Graph computed_expansion() {
  Graph graph;
  graph.input("x", "1,4").ints("given", {6, -1}).scalar("keep", -1).scalar("one", 1);
  graph.node("Equal", "given,keep", "kept").node("Where", "kept,one,given", "shape");
  return graph.node("Expand", "x,shape", "wide").dense("wide", "y", 3, 4);
}

// As many frames as the model itself decides, as in a speech synthesiser.
Graph length_from_the_data() {
  Graph graph;
  graph.input("length", "", Type::INT64).scalar("zero", 0).scalar("one", 1).ints("axis", {1});
  graph.node("Range", "zero,length,one", "frames").node("Unsqueeze", "frames,axis", "column");
  return graph.dense("column", "y", 3, 1);
}

Graph branches(const std::string& condition) {
  Graph graph;
  graph.input("x", "3,8").input("flag", "", Type::BOOL).weights("outer", {8, 4}).scalar("n", 24);
  graph.node("Size", "x", "size").node("Equal", "size,n", "yes");
  const Graph cheap = Graph().node("MatMul", "x,outer", "cheap").outputs("cheap");
  const Graph dear = Graph().dense("x", "dear", 16, 8).dense("dear", "out", 4, 16).outputs("out");
  graph.node("If", condition, "r", {{"then_branch", cheap.proto}, {"else_branch", dear.proto}});
  return graph.dense("r", "y", 2, 4);
}

// Its weights are a variable of the loop that never changes.
Graph loop(const std::string& trips) {
  Graph body;
  body.input("i", "", Type::INT64).input("go", "", Type::BOOL).input("h", "2,4").input("v", "4,4");
  body.node("MatMul", "h,v", "step").node("Identity", "v", "same").outputs("go,step,same,step");
  Graph graph;
  graph.input("x", "2,4").weights("w", {4, 4}).scalar("five", 5);
  graph.node("Loop", trips + ",,x,w", "last,unused,all", {{"body", body.proto}});
  return graph.dense("last", "y", 3, 4).dense("all", "z", 3, 4);
}

Graph scan() {
  Graph body;
  body.input("h", "2,4").input("item", "2,8").dense("item", "step", 4, 8).outputs("step,step");
  Graph graph;
  graph.input("state", "2,4").input("x", "2,9,8");
  graph.node("Scan", "state,x", "last,all",
             {{"body", body.proto}, {"num_scan_inputs", 1}, {"scan_input_axes", Ints{1}}});
  return graph.dense("all", "y", 3, 4);
}

onnx::ModelProto with_function() {
  Graph graph;
  graph.input("x", "3,8").weights("v", {4, 8}).weights("w", {4, 2});
  graph.node("local.Linear", "x,v", "first", {{"flip", 1}})
      .node("local.Linear", "first,w", "second");
  onnx::ModelProto model = graph.model();
  onnx::FunctionProto& function = *model.add_functions();
  function.set_domain("local");
  function.set_name("Linear");
  for (const char* input : {"a", "b"}) function.add_input(input);
  function.add_output("fc");
  *function.mutable_node() = Graph().node("Gemm", "a,b", "fc", {{"transB", 0}}).proto.node();
  function.mutable_node(0)->mutable_attribute(0)->set_ref_attr_name("flip");
  return model;
}

// Older libraries have no accessors for an overload or a default.
void add_field(google::protobuf::MessageLite& message, char number, const std::string& content) {
  const std::string head = {static_cast<char>(number << 3 | 2), static_cast<char>(content.size())};
  if (!message.MergeFromString(head + content)) throw std::runtime_error("a bad field");
}

// The second overload only adds, and the first flips its weights by default.
onnx::ModelProto with_overloads() {
  onnx::ModelProto model = with_function();
  auto& nodes = *model.mutable_graph()->mutable_node();
  nodes[0].clear_attribute();
  nodes[1].set_input(1, "first");
  add_field(nodes[0], 8, "one");
  add_field(nodes[1], 8, "two");
  *model.add_functions() = model.functions(0);
  *model.mutable_functions(1)->mutable_node() = Graph().node("Add", "a,b", "fc").proto.node();
  add_field(*model.mutable_functions(0), 11, Attribute("flip", 1).proto.SerializeAsString());
  add_field(*model.mutable_functions(0), 13, "one");
  add_field(*model.mutable_functions(1), 13, "two");
  return model;
}

}  // namespace

std::vector<Sample> graph_samples() {
  std::vector<Sample> samples;
  const auto add = [&](const char* name, const Graph& graph, const char* layers,
                       const ModelSizes& sizes = {}, int opset = 17) {
    samples.push_back({name, graph.model(opset), layers, sizes});
  };
  add("TheBatchIsOneStream", computed_reshape(), "y 3x4 batch 14", {{"time", 7}});
  add("ComputedReshape", computed_reshape(), "y 3x4 batch 42", {{"batch", 3}, {"time", 7}});
  add("ComputedPadding", computed_padding(), "y 3x4 batch 8");
  add("ComputedExpansion", computed_expansion(), "y 3x4 batch 6");
  add("SplitShape",
      Graph()
          .input("x", "5,4,3")
          .node("Shape", "x", "s")
          .node("Split", "s", "a,b,c")
          .node("Concat", "c,a,b", "new", {{"axis", 0}})
          .node("Reshape", "x,new", "r")
          .dense("r", "y", 2, 4),
      "y 2x4 batch 15");
  add("SizeWithoutAName", Graph().input("x", "?,-1,4").dense("x", "y", 3, 4), "y 3x4 batch 10",
      {{"x:0", 2}, {"x:1", 5}});
  add("SizeFromTheData", length_from_the_data(), "y 3x1 batch 90", {{"frames:0", 90}});
  add("DeclaredShapeAfterAnUnknownOperator",
      Graph()
          .input("x", "4")
          .node("acme.Magic", "x", "m")
          .declared("m", "n,4")
          .dense("m", "y", 30, 4),
      "y 30x4 batch 6", {{"n", 6}});
  add("NewerOperators",
      Graph()
          .input("x", "2,5,8")
          .ints("axes", {1})
          .node("Gelu", "x", "g")
          .node("ReduceMean", "g,axes", "m")
          .node("Split", "m", "a,b", {{"axis", 2}, {"num_outputs", 2}})
          .dense("b", "y", 3, 4),
      "y 3x4 batch 2", {}, 20);
  add("DilatedPooling",
      Graph()
          .input("x", "1,4,8,8")
          .node("AveragePool", "x", "p", {{"kernel_shape", Ints{3, 3}}, {"dilations", Ints{3, 3}}})
          .dense("p", "y", 3, 2),
      "y 3x2 batch 8", {}, 22);
  add("NoWindowStartsInThePadding",
      Graph()
          .input("x", "1,1,2")
          .node("MaxPool", "x", "p",
                {{"kernel_shape", Ints{1}}, {"strides", Ints{2}}, {"ceil_mode", 1}})
          .dense("p", "y", 3, 1),
      "y 3x1", {}, 22);
  add("UnevenSplit",
      Graph()
          .input("x", "21,4")
          .node("Split", "x", "a,b", {{"num_outputs", 2}})
          .dense("a", "y", 3, 4)
          .dense("b", "z", 3, 4),
      "y 3x4 batch 11; z 3x4 batch 10", {}, 18);
  add("PaddingAndResizingOfSomeAxes",
      Graph()
          .input("x", "2,3,4")
          .ints("pads", {1, 1})
          .ints("axes", {1})
          .ints("size", {7})
          .node("Pad", "x,pads,,axes", "p")
          .node("Resize", "p,,,size", "r", {{"axes", Ints{0}}})
          .dense("r", "y", 3, 4),
      "y 3x4 batch 35", {}, 18);
  add("StackedInAScan",
      Graph()
          .input("x", "1,4")
          .weights("w", {6, 4, 4})
          .node("Scan", "x,w", "last",
                {{"body", Graph()
                              .input("h", "1,4")
                              .input("v", "4,4")
                              .node("MatMul", "h,v", "step")
                              .outputs("step")
                              .proto},
                 {"num_scan_inputs", 1}}),
      "step 6*4x4");
  Graph picks = Graph().input("i", "", Type::INT64).input("go", "", Type::BOOL).input("h", "1,4");
  picks.node("Gather", "w,i", "v").node("MatMul", "h,v", "step").outputs("go,step");
  add("StackedInALoop",
      Graph()
          .input("x", "1,4")
          .weights("w", {6, 4, 4})
          .scalar("six", 6)
          .node("Loop", "six,,x", "last", {{"body", picks.proto}}),
      "step 6*4x4");
  add("Spectrum",
      Graph()
          .input("x", "1,120,1")
          .scalar("hop", 5)
          .weights("window", {20})
          .node("STFT", "x,hop,window", "s")
          .dense("s", "y", 1, 2),
      "y 1x2 batch 231");
  add("WeightsListedAsInputs", Graph().input("x", "8").input("y.w", "8,4").dense("x", "y", 4, 8),
      "y 4x8");
  add("ExternalData",
      Graph().input("x", "65536").external("w", {65536, 32768}).node("MatMul", "x,w", "y"),
      "y 32768x65536");
  add("SharedWeights",
      Graph()
          .input("x", "4")
          .input("many", "9,4")
          .dense("x", "a", 4, 4)
          .dense("a", "b", 4, 4)
          .node("Identity", "a.w", "again")
          .node("MatMul", "b,again", "c")
          .node("MatMul", "many,a.w", "d"),
      "a 4x4 @2; b 4x4; d 4x4 batch 9");
  add("KnownBranch", branches("yes"), "cheap 4x8 batch 3; y 2x4 batch 3");
  add("DearerBranch", branches("flag"), "dear 16x8 batch 3; out 4x16 batch 3; y 2x4 batch 3");
  add("CountedLoop", loop("five"), "step 4x4 batch 2 @5; y 3x4 batch 2; z 3x4 batch 10");
  add("WhileLoop", loop(""), "step 4x4 batch 2 @3; y 3x4 batch 2; z 3x4 batch 6",
      {{"last:trips", 3}});
  add("Scan", scan(), "step 4x8 batch 2 @9; y 3x4 batch 18");
  samples.push_back({"Function", with_function(), "first/fc 4x8 batch 3; second/fc 2x4 batch 3"});
  samples.push_back({"OverloadsAndDefaults", with_overloads(), "first/fc 4x8 batch 3"});
  return samples;
}

}  // namespace breakeven::test
