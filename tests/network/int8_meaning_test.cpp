// With int8 weights, plans and executors give weights times input, as float64 computes it.
#include <gmock/gmock.h>

#include <cmath>
#include <deque>
#include <random>

#include "breakeven/error.h"
#include "breakeven/kernels.h"
#include "breakeven/network.h"
#include "kernels/matvec_trial.h"
#include "tests/support/device.h"

namespace breakeven::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Doubles = std::vector<double>;

const WeightFormat& bytes_format() { return weight_format("int8"); }

std::vector<float> uniform(std::size_t count, float range, std::mt19937& random) {
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution(-range, range)(random);
  return values;
}

double relative_error(const std::vector<float>& out, const Doubles& expected) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < out.size(); ++i) {
    error += std::pow(out[i] - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  return std::sqrt(error / size);
}

// For each stream, from weights that lie column after column.
Doubles product(const std::vector<float>& weights, int rows, int cols, const Doubles& x) {
  Doubles out(x.size() / cols * rows);
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (int row = 0; row < rows; ++row) {
      out[i / cols * rows + row] += weights[i % cols * rows + row] * x[i];
    }
  }
  return out;
}

struct NetworkUse {
  const char* name;
  Activation activation;
  float bias_range;
  float input_range;
};

class Int8Network : public testing::TestWithParam<std::string> {};

TEST_P(Int8Network, IsCloseToFloat64WithDefaultSettings) {
  if (is_offload(GetParam()) && !test_device()) GTEST_SKIP() << "there is no device";
  constexpr int streams = 9;
  for (const NetworkUse& usage : {NetworkUse{"tanh", Activation::tanh, 0.1F, 1},
                                  {"relu", Activation::relu, 0.1F, 1},
                                  {"no bias", Activation::tanh, 0, 1},
                                  {"a trained bias", Activation::tanh, 1, 1},
                                  {"inputs up to 3", Activation::tanh, 0.1F, 3}}) {
    std::mt19937 random(7);
    const std::vector<float> x = uniform(256UL * streams, usage.input_range, random);
    Doubles expected(x.begin(), x.end());
    std::deque<EncodedMatrix> matrices;
    std::deque<std::vector<float>> biases;
    std::vector<NetworkLayer> layers;
    for (const int rows : {256, 256, 10}) {
      std::vector<float> weights(256UL * rows);
      for (float& weight : weights) weight = std::normal_distribution(0.0F, 0.09F)(random);
      const auto& bias = biases.emplace_back(uniform(rows, usage.bias_range, random));
      matrices.emplace_back(Matrix{Shape::dense(rows, 256), weights.data()}, bytes_format());
      layers.push_back({matrices.back().matrix(), usage.bias_range > 0 ? bias.data() : nullptr,
                        rows == 10 ? Activation::none : usage.activation});
      expected = product(weights, rows, 256, expected);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        expected[i] += bias[i % rows];
        if (rows == 10) continue;
        expected[i] = usage.activation == Activation::relu ? std::max(expected[i], 0.0)
                                                           : std::tanh(expected[i]);
      }
    }
    std::vector<float> out(expected.size());
    make_network_executor(GetParam(), layers, streams, test_device())->run(out.data(), x.data());
    RecordProperty(usage.name, std::to_string(relative_error(out, expected)));
    EXPECT_LT(relative_error(out, expected), 0.04) << usage.name;
  }
}

TEST_P(Int8Network, KeepsANanToItsStream) {
  if (is_offload(GetParam()) && !test_device()) GTEST_SKIP() << "there is no device";
  const std::vector<float> weights(16, 0.25F);
  const EncodedMatrix encoded({Shape::dense(4, 4), weights.data()}, bytes_format());
  const NetworkLayer layer{encoded.matrix(), nullptr, Activation::relu};
  const std::vector<float> x = {64, 64, 64, 64, 1, NAN, 1, 1, 0, 0, 0, 0};
  std::vector<float> out(12);
  make_network_executor(GetParam(), {layer, layer}, 3, test_device())->run(out.data(), x.data());
  EXPECT_NEAR(out[0], 64, 2);
  EXPECT_THAT(out[4], testing::IsNan());
  EXPECT_EQ(out[8], 0);
}

INSTANTIATE_TEST_SUITE_P(, Int8Network,
                         testing::Values("cpu_simd", "cpu_threads", "cpu_split", "cl_copy",
                                         "cl_chain", "cl_fused"),
                         [](const auto& path) { return path.param; });

// Weights of any size in any pair, with a scale for each row, and streams of very different ranges.
struct OrdinaryWeights {
  explicit OrdinaryWeights(const Shape& shape) : problem(shape), scales(shape.rows()) {
    std::mt19937 random(3);
    for (std::byte& weight : problem.weights) {
      weight = static_cast<std::byte>(random() % 4 == 0 ? random() % 255 - 127 : 127);
    }
    for (std::size_t row = 0; row < scales.size(); ++row) scales[row] = 0.01F * (row + 1);
    for (std::size_t i = 0; i < problem.x.size(); ++i) {
      problem.x[i] *= std::pow(100.0F, static_cast<float>(i / shape.cols() % 3) - 1);
    }
    matrix.scales = scales.data();
  }

  // No input is further off than half a step, and a step is under 2/127 of its stream's range.
  void expect_right(Executor& executor) const {
    const Shape& shape = matrix.shape;
    std::vector<float> out(shape.output_floats(), 1);
    run_once(executor, shape, out.data(), problem.x.data());
    for (std::ptrdiff_t s = 0; s < shape.batch(); ++s) {
      const float* x = &problem.x[s * shape.cols()];
      const float range = std::abs(*std::ranges::max_element(
          x, x + shape.cols(), {}, [](float value) { return std::abs(value); }));
      Doubles expected(shape.rows(), 1);
      Doubles squares(shape.rows());
      for_each_int8(matrix, [&](int row, int col, int weight) {
        expected[row] += 1.0 * weight * scales[row] * x[col];
        squares[row] += std::pow(weight * scales[row] * range / 127, 2);
      });
      for (int row = 0; row < shape.rows(); ++row) {
        ASSERT_NEAR(out[s * shape.rows() + row], expected[row], 3 * std::sqrt(squares[row]) + 1e-6);
      }
    }
    const Floats ones(out.size(), 1);
    EXPECT_NO_THROW(
        Reference(matrix, problem.x.data(), ones.data(), Int8Form::scaled).check(out.data()));
  }

  Problem problem;
  std::vector<float> scales;
  Matrix matrix = problem.matrix();
};

TEST(Int8Executor, TakesOrdinaryWeightsAndAnyInputOnEveryPath) {
  for (const Shape& shape :
       {Shape::dense(70, 83), Shape::dense(70, 603).with_batch(7), Shape::sparse(40, 83, 0.6),
        Shape::sparse(40, 83, 0.6).with_batch(9), Shape::sparse(9, 8200, 0.3)}) {
    const OrdinaryWeights data(shape.with_format(bytes_format()));
    for (const std::string& path : runnable_paths(data.matrix.shape, test_device().get())) {
      if (is_offload(path) && path != "cl_copy") continue;
      SCOPED_TRACE(path + " " + shape.text());
      data.expect_right(*make_executor(path, data.matrix, test_device()));
    }
  }
}

TEST(Int8Executor, FollowsWeightsThatChangeAlsoInPlace) {
  if (!test_device()) GTEST_SKIP() << "there is no device";
  for (const Io io : {Io::staged, Io::in_place}) {
    OrdinaryWeights data(Shape::dense(70, 83).with_format(bytes_format()));
    const auto executor =
        make_executor("cl_alloc_host", data.matrix, test_device(), Weights::each_call, io);
    data.expect_right(*executor);
    std::fill_n(data.problem.weights.begin(), 1000, std::byte{200});
    if (io == Io::in_place) std::memset(executor->own_weights(), 200, 1000);
    data.expect_right(*executor);
  }
}

TEST(Int8Executor, ClipsOnlyPastAStatedRangeAndKeepsALargeOutput) {
  const std::vector<std::int8_t> block(32, 64);
  Matrix matrix = Matrix::of(Shape::dense(1, 1).with_format(bytes_format()), block.data());
  const auto added = [&](float range, float out, float x) {
    matrix.input_range = range;
    make_executor("cpu_simd", matrix)->run(&out, &x);
    return out;
  };
  EXPECT_FLOAT_EQ(added(0, 0, -8), -4);
  EXPECT_FLOAT_EQ(added(8, 0, -8), -4);
  EXPECT_NEAR(added(1, 0, -8), -0.5, 0.005);
  EXPECT_FLOAT_EQ(added(1, 1e6, 1), 1000000.5);
}

TEST(Int8Executor, RefusesWhatItCannotCompute) {
  const std::vector<std::int8_t> weights(8UL * 70000, 127);
  const auto refusal = [&](int cols, float range, const char* text) {
    Matrix matrix = Matrix::of(Shape::dense(8, cols).with_format(bytes_format()), weights.data());
    matrix.input_range = range;
    EXPECT_THAT([&] { make_executor("cpu_simd", matrix); },
                ThrowsMessage<InputError>(HasSubstr(text)));
  };
  refusal(70000, 0, "could overflow");
  for (const float range : {-1.0F, NAN, INFINITY}) refusal(4, range, "input_range");
  const float not_finite = INFINITY;
  EXPECT_THAT(
      [&] {
        EncodedMatrix({Shape::dense(1, 1), &not_finite}, bytes_format());
      },
      ThrowsMessage<InputError>(HasSubstr("row 0, column 0 is inf")));
}

TEST(EncodedMatrix, HasTheProductOfItsSourceInEveryFormat) {
  for (const Shape& shape : {Shape::dense(37, 21, 40).with_batch(3), Shape::sparse(37, 90, 0.1)}) {
    const Problem problem(shape);
    const Floats zeros(shape.output_floats());
    const Doubles expected = Reference(problem.matrix(), problem.x.data(), zeros.data()).expected();
    for (const WeightFormat& format : weight_formats()) {
      const EncodedMatrix encoded(problem.matrix(), format);
      const Matrix matrix = encoded.matrix();
      EXPECT_EQ(matrix.shape.is_sparse(), shape.is_sparse() && format.has_sparse);
      EXPECT_EQ(matrix.weight_floats(), matrix.shape.weight_floats());
      EXPECT_FALSE(format.is_quantised && has_large_pairs(matrix));
      std::vector<float> out(zeros.size());
      make_executor("cpu_simd", matrix)->run(out.data(), problem.x.data());
      EXPECT_LT(relative_error(out, expected), 0.015) << format.name << ' ' << shape.text();
    }
  }
}

}  // namespace
}  // namespace breakeven::test
