// Random models give the layers that they were built from, and damaged ones are refused or valid.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "support/files.h"
#include "support/input/text.h"
#include "tests/onnx/invariant.h"
#include "tests/onnx/mutate.h"
#include "tests/onnx/samples.h"

namespace breakeven::test {
namespace {

std::int64_t from_one_to(std::int64_t last) {
  return *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(1, last + 1));
}

/// A chain of layers on a tensor of [streams, time, width], with the layers that it must give.
struct Chain {
  std::int64_t streams = from_one_to(4);
  std::int64_t time = from_one_to(40);
  std::int64_t width = from_one_to(20);
  Graph graph = Graph().input("0", "streams,time," + std::to_string(width));
  Workload expected;

  void expect(const std::string& name, std::int64_t rows, std::int64_t cols, std::int64_t batch,
              std::int64_t calls = 1) {
    expected.steps.push_back(
        {name, Shape::dense(rows, cols).with_batch(batch), static_cast<double>(calls)});
  }

  void add_convolution(const std::string& in, const std::string& out, std::int64_t rows) {
    const std::int64_t taps = from_one_to(std::min<std::int64_t>(time, 5));
    const std::int64_t stride = from_one_to(3);
    const Attribute swap("perm", Ints{0, 2, 1});
    graph.weights(out + "w", {rows, width, taps}).node("Transpose", in, out + "t", {swap});
    graph.node("Conv", out + "t," + out + "w", out + "c", {{"strides", Ints{stride}}});
    graph.node("Transpose", out + "c", out, {swap});
    time = (time - taps) / stride + 1;
    expect(out + "c", rows, width * taps, streams * time);
  }

  void add_gru(const std::string& in, const std::string& out, std::int64_t rows) {
    const Attribute swap("perm", Ints{1, 0, 2});
    graph.weights(out + "w", {1, 3 * rows, width}).weights(out + "r", {1, 3 * rows, rows});
    graph.ints(out + "a", {1}).node("Transpose", in, out + "t", {swap});
    graph.node("GRU", out + "t," + out + "w," + out + "r", out + "g", {{"hidden_size", rows}});
    graph.node("Squeeze", out + "g," + out + "a", out + "s")
        .node("Transpose", out + "s", out, {swap});
    expect(out + "g input", 3 * rows, width, streams * time);
    expect(out + "g recurrent", 3 * rows, rows, streams, time);
  }

  void add(const std::string& in, const std::string& out) {
    const std::int64_t rows = from_one_to(20);
    const std::int64_t kind = from_one_to(3);
    if (kind == 1) {
      add_convolution(in, out, rows);
    } else if (kind == 2) {
      add_gru(in, out, rows);
    } else {
      graph.dense(in, out, rows, width);
      expect(out, rows, width, streams * time);
    }
    width = rows;
  }
};

TEST(ModelProperty, AChainGivesTheLayersThatItWasBuiltFrom) {
  EXPECT_TRUE(rc::check([] {
    Chain chain;
    const ModelSizes sizes = {{"streams", chain.streams}, {"time", chain.time}};
    for (std::int64_t i = 0, count = from_one_to(6); i < count; ++i) {
      chain.add(std::to_string(i), std::to_string(i + 1));
    }
    const auto opset = static_cast<int>(12 + from_one_to(9));
    const Workload read = workload_of(chain.graph.model(opset), sizes);
    RC_ASSERT(layers_in(read) == layers_in(chain.expected));
    RC_ASSERT(reads_back(read));
  }));
}

TEST(ModelProperty, AnyNameReadsBack) {
  const std::vector<std::string> parts = {",", ";",  "\"", "'",    "# ",  "#",      "=",   "-",
                                          "@", " ",  "\n", "|",    "\t",  "total",  "Sum", "rows",
                                          "1", "层", "é",  "\xFF", "```", "\u00A0", "n/a", "\r"};
  EXPECT_TRUE(rc::check([&] {
    // Layers of one shape, so that the second has the sizes of a total.
    std::vector<Step> layers(4, {"", Shape::dense(4, 4)});
    for (Step& layer : layers) {
      for (auto i = from_one_to(3); i > 0; --i) layer.name += *rc::gen::elementOf(parts);
    }
    const std::vector<Step> read =
        parse_workload(layers_csv({.steps = layers}, 1.125), "layers").steps;
    RC_ASSERT(read.size() == layers.size());
    for (std::size_t i = 0; i < read.size(); ++i) {
      const std::string name(trimmed(printable(layers[i].name)));
      RC_ASSERT(read[i].name == (name.empty() ? "4x4" : name));
      RC_ASSERT(read[i].calls == 1);
    }
  }));
}

TEST(ModelProperty, ADamagedModelIsRefusedOrValid) {
  const std::vector<Sample> samples = all_samples();
  const std::vector<std::string> ops =
      listed("Concat,Conv,ConvTranspose,Gather,Gemm,GRU,If,Loop,MatMul,Range,Reshape,Slice,Split");
  EXPECT_TRUE(rc::check([&] {
    std::minstd_rand random(from_one_to(1 << 30));
    for (int round = 0; round < 10; ++round) {
      onnx::ModelProto model = samples[random() % samples.size()].model;
      for (auto edits = random() % 4; edits > 0; --edits)
        mutate(*model.mutable_graph(), ops, random);
      std::string bytes = model.SerializeAsString();
      RC_ASSERT(model_is_refused_or_valid(bytes));
      bytes[random() % bytes.size()] = static_cast<char>(random());
      RC_ASSERT(model_is_refused_or_valid(bytes));
    }
  }));
}

}  // namespace
}  // namespace breakeven::test
