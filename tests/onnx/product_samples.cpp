#include "tests/onnx/samples.h"

namespace breakeven::test {
namespace {

// The input x and the weights w, with a scale s and a zero point z for the quantised operators.
Graph with_weights(const std::string& input, const Ints& weights, int type = Type::FLOAT) {
  Graph graph;
  graph.input("x", input).weights("w", weights, type);
  return type == Type::FLOAT ? graph : graph.weights("s", {}).weights("z", {}, type);
}

Graph recurrent(const char* op, const std::string& input, std::int64_t directions,
                std::int64_t gates, std::int64_t layout = 0) {
  Graph graph = with_weights(input, {directions, gates * 4, 6});
  graph.weights("r", {directions, gates * 4, 4});
  return graph.node(op, "x,w,r", "y", {{"hidden_size", 4}, {"layout", layout}});
}

}  // namespace

std::vector<Sample> product_samples() {
  std::vector<Sample> samples;
  const auto add = [&](const char* name, const Graph& graph, const char* layers) {
    samples.push_back({name, graph.model(), layers});
  };
  add("MatMul", with_weights("2,5,8", {8, 4}).node("MatMul", "x,w", "y"), "y 4x8 batch 10");
  add("MatMulOfAVector", with_weights("8", {8, 4}).node("MatMul", "x,w", "y"), "y 4x8");
  add("MatMulWithAVector", with_weights("3,8", {8}).node("MatMul", "x,w", "y"), "y 1x8 batch 3");
  add("WeightsOnTheLeft", with_weights("2,8,3", {4, 8}).node("MatMul", "w,x", "y"),
      "y 4x8 batch 6");
  add("StackedWeights", with_weights("2,3,5,8", {3, 8, 4}).node("MatMul", "x,w", "y"),
      "y 12x8 batch 10");
  add("TransposedWeights",
      with_weights("3,8", {4, 8}).node("Transpose", "w", "t").node("MatMul", "x,t", "y"),
      "y 4x8 batch 3");
  add("WeightsInAConstant",
      Graph()
          .input("x", "8")
          .node("Constant", "", "w", {{"value", zeros({8, 40})}})
          .node("MatMul", "x,w", "y"),
      "y 40x8");
  add("AProductOfWeightsIsNoLayer",
      with_weights("8", {8, 2}).dense("w", "merged", 4, 2).node("MatMul", "x,merged", "y"),
      "y 4x8");
  add("Gemm", with_weights("3,8", {8, 4}).weights("b", {4}).node("Gemm", "x,w,b", "y"),
      "y 4x8 batch 3");
  add("GemmTransposed",
      with_weights("8,3", {4, 8})
          .node("Gemm", "x,w", "y", {{"transA", 1}, {"transB", 1}})
          .dense("y", "next", 2, 4),
      "y 4x8 batch 3; next 2x4 batch 3");

  add("ExpandedWeights",
      with_weights("5,3,8", {8, 4})
          .ints("to", {5, 8, 4})
          .node("Expand", "w,to", "e")
          .node("MatMul", "x,e", "y"),
      "y 4x8 batch 15");
  for (const std::string equation : {"bti,io->bto", "...i, io -> ...o", "abi,io"}) {
    add("Einsum",
        with_weights("1,10,32", {32, 48})
            .node("Einsum", "x,w", "y", {{"equation", equation}})
            .dense("y", "next", 2, 48),
        "y 48x32 batch 10; next 2x48 batch 10");
  }
  add("WeightsInAnAttribute",
      Graph()
          .input("x", "3,32")
          .node("ai.onnx.ml.LinearRegressor", "x", "y",
                {{"coefficients", std::vector<float>(2048)}, {"targets", 64}}),
      "y 64x32 batch 3");
  add("BlockedConv",
      with_weights("1,16,256,256", {16, 16, 3, 3})
          .node("com.microsoft.nchwc.ReorderInput", "x", "a")
          .node("com.microsoft.nchwc.Conv", "a,w", "y", {{"pads", Ints{1, 1, 1, 1}}})
          .node("com.microsoft.nchwc.ReorderOutput", "y", "b",
                {{"channels", 5}, {"channels_last", 1}})
          .dense("b", "next", 2, 5),
      "y 16x144 batch 65536; next 2x5 batch 65536");
  add("QuantisedConcat",
      with_weights("1,4,32,32", {6, 8, 1, 1}, Type::INT8)
          .node("com.microsoft.QLinearConcat", "s,z,x,s,z,x,s,z", "c", {{"axis", 1}})
          .node("QLinearConv", "c,s,z,w,s,z,s,z", "y"),
      "y 6x8 batch 1024 int8");

  add("Float16", with_weights("8", {8, 4}, Type::FLOAT16).node("MatMul", "x,w", "y"),
      "y 4x8 float16");
  add("BFloat16Widened",
      with_weights("8", {8, 4}, Type::BFLOAT16)
          .node("Cast", "w", "f", {{"to", Type::FLOAT}})
          .node("MatMul", "x,f", "y"),
      "y 4x8 bfloat16");
  add("Float32Narrowed",
      with_weights("8", {8, 4})
          .node("Cast", "w", "h", {{"to", Type::FLOAT16}})
          .node("MatMul", "x,h", "y"),
      "y 4x8 float16");
  add("MatMulInteger",
      with_weights("3,8", {8, 4}, Type::INT8)
          .node("DynamicQuantizeLinear", "x", "q,qs,qz")
          .node("MatMulInteger", "q,w,qz,z", "y"),
      "y 4x8 batch 3 int8");
  add("QLinearMatMul",
      with_weights("3,8", {8, 4}, Type::UINT8).node("QLinearMatMul", "x,s,z,w,s,z,s,z", "y"),
      "y 4x8 batch 3 int8");
  add("Dequantized",
      with_weights("8", {8, 4}, Type::INT8)
          .node("DequantizeLinear", "w,s", "d")
          .node("MatMul", "x,d", "y"),
      "y 4x8 int8");
  add("QuantizedInTheGraph",
      with_weights("8", {8, 4})
          .weights("s", {})
          .weights("z", {}, Type::INT8)
          .node("QuantizeLinear", "w,s,z", "q")
          .node("DequantizeLinear", "q,s,z", "d")
          .node("MatMul", "x,d", "y"),
      "y 4x8 int8");
  add("QGemm",
      with_weights("3,8", {4, 8}, Type::INT8)
          .node("com.microsoft.QGemm", "x,s,z,w,s,z", "y", {{"transB", 1}}),
      "y 4x8 batch 3 int8");
  add("MatMulNBits",
      with_weights("3,32", {4, 2, 8}, Type::UINT8)
          .node("com.microsoft.MatMulNBits", "x,w,s", "y", {{"K", 32}, {"N", 4}, {"bits", 4}})
          .dense("y", "next", 2, 4),
      "y 4x32 batch 3 int4; next 2x4 batch 3");

  add("Conv2d",
      with_weights("2,3,9,9", {8, 3, 3, 3})
          .node("Conv", "x,w", "y", {{"strides", Ints{2, 2}}, {"pads", Ints{1, 1, 1, 1}}}),
      "y 8x27 batch 50");
  add("DilatedConv1d",
      with_weights("1,4,20", {8, 4, 3}).node("Conv", "x,w", "y", {{"dilations", Ints{2}}}),
      "y 8x12 batch 16");
  add("GroupedConv", with_weights("1,4,5", {6, 2, 1}).node("Conv", "x,w", "y", {{"group", 2}}),
      "y 6x2 batch 5");
  add("ConvOfOneChannel", with_weights("1,1,5", {6, 1, 3}).node("Conv", "x,w", "y"),
      "y 6x3 batch 3");
  add("ConvTranspose",
      with_weights("1,8,5", {8, 2, 4})
          .node("ConvTranspose", "x,w", "y", {{"strides", Ints{4}}})
          .weights("v", {1, 2, 1})
          .node("Conv", "y,v", "next"),
      "y 8x8 batch 5; next 1x2 batch 20");
  add("ConvInteger", with_weights("1,4,5", {6, 4, 3}, Type::UINT8).node("ConvInteger", "x,w", "y"),
      "y 6x12 batch 3 int8");
  add("QLinearConv",
      with_weights("1,4,5", {6, 4, 3}, Type::INT8).node("QLinearConv", "x,s,z,w,s,z,s,z", "y"),
      "y 6x12 batch 3 int8");

  add("Rnn", recurrent("RNN", "7,2,6", 1, 1), "y input 4x6 batch 14; y recurrent 4x4 batch 2 @7");
  add("Gru", recurrent("GRU", "7,1,6", 1, 3).dense("y", "next", 2, 4),
      "y input 12x6 batch 7; y recurrent 12x4 @7; next 2x4 batch 7");
  add("GruBatchFirst", recurrent("GRU", "2,7,6", 1, 3, 1),
      "y input 12x6 batch 14; y recurrent 12x4 batch 2 @7");
  add("LstmBothWays", recurrent("LSTM", "7,1,6", 2, 4),
      "y input 32x6 batch 7; y recurrent 2*16x4 @7");
  add("QuantizedLstm",
      with_weights("7,1,6", {1, 6, 16}, Type::INT8)
          .weights("r", {1, 4, 16}, Type::INT8)
          .node("com.microsoft.DynamicQuantizeLSTM", "x,w,r", "y", {{"hidden_size", 4}}),
      "y input 16x6 batch 7 int8; y recurrent 16x4 int8 @7");
  add("FusedTransformer",
      with_weights("2,5", {100, 8})
          .node("com.microsoft.EmbedLayerNormalization", "x,,w", "e,mask")
          .weights("qkv", {8, 24})
          .node("com.microsoft.Attention", "e,qkv,,mask", "y", {{"num_heads", 2}})
          .dense("y", "next", 2, 8),
      "y 24x8 batch 10; next 2x8 batch 10");
  return samples;
}

}  // namespace breakeven::test
