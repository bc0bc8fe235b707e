#include "kernels/network/check.h"

#include <limits>

#include "kernels/problem.h"

namespace breakeven {
namespace {

using Limits = std::numeric_limits<float>;

// The reference of a large network is slow, so its streams take turns with a few inputs. Their
// number is odd, so that no tile or share of the streams is a multiple of it.
int distinct_streams(const Stack& stack, int streams) {
  constexpr double affordable_multiply_adds = 2e7;
  const double affordable = affordable_multiply_adds / stack.workload().multiply_adds();
  return std::min(streams, static_cast<int>(std::clamp(affordable, 3.0, 1001.0)) | 1);
}

Floats check_input(const Stack& stack, int streams, int distinct) {
  Random random(3);
  // The pieces of a long upload are added, and should still mostly lie in [-1, 1].
  const auto scale = static_cast<float>(
      std::sqrt(std::min(1.0, 1.0 * stack.shape(0).input_floats() / stack.input_floats())));
  Floats x = random_floats(distinct * stack.input_floats(), random, scale);
  x.resize(streams * stack.input_floats());
  repeat_to_fill(x.data(), distinct * stack.input_floats(), std::ssize(x));
  return x;
}

double exact_response(double sum, const Response& response) {
  if (response.curve == ResponseCurve::tanh) return std::tanh(sum);
  if (response.curve == ResponseCurve::sigmoid) return 1 / (1 + std::exp(-sum));
  return std::clamp<double>(sum, response.low, response.high);
}

// No curve is steeper than 1, so what a sum may be off by also bounds its output.
void check_stream(const NetworkLayer& layer, const float* x, const float* out, Signs signs,
                  const std::string& place) {
  const Shape& shape = layer.matrix.shape;
  Floats bias(shape.output_floats());
  start_from_bias(bias.data(), layer, 0, shape.rows());
  repeat_to_fill(bias.data(), shape.rows(), shape.output_floats());
  const Reference reference(layer.matrix, x, bias.data(), Int8Form::scaled);
  const Response response = response_of(layer);
  const double tolerance =
      reference.tolerance() * (signs == Signs::mixed ? 1 : 1 + shape.cols() / 32.0);
  // OpenCL allows tanh 5 ulp, and a device may flush the smallest numbers to zero.
  const double least_bound = response.curve == ResponseCurve::bounded_line
                                 ? 2.0 * shape.cols() * Limits::min()
                                 : 8.0 * Limits::epsilon();
  for (std::size_t i = 0; i < bias.size(); ++i) {
    const double magnitude = reference.magnitude()[i];
    if (!(magnitude < Limits::max())) continue;  // The caller's weights overflow on this input.
    require_near(out[i], exact_response(reference.expected()[i], response),
                 tolerance * magnitude + least_bound, "wrong answer: in {}, output {}", place, i);
  }
}

// The streams in classes that have had the same bits in every call so far, so that one of each
// needs the reference and the others only a comparison.
struct StreamClasses {
  Floats inputs;  // of each class
  std::vector<int> class_of;

  void check_call(const Stack& stack, std::size_t call, const float* out, Signs signs) {
    const Shape& shape = stack.shape(call);
    const std::int64_t outputs = shape.output_floats();
    const std::int64_t passed = stack.passed_floats(call);
    // A path may round one input in several ways, by its place in a tile, which splits its class.
    std::map<std::pair<int, std::string_view>, int> next_classes;
    Floats next_inputs;
    for (std::size_t stream = 0; stream < class_of.size(); ++stream, out += outputs) {
      const int from = class_of[stream];
      const std::string_view bits(reinterpret_cast<const char*>(out), outputs * sizeof(float));
      const auto [next, is_new] = next_classes.try_emplace({from, bits}, next_classes.size());
      class_of[stream] = next->second;
      if (!is_new) continue;
      check_stream(stack.layer(call), &inputs[from * shape.input_floats()], out, signs,
                   fmt::format("call {} ({}) of stream {}", call + 1, shape.text(), stream));
      next_inputs.resize(next_inputs.size() + passed);
      fit_streams(&next_inputs[next->second * passed], passed, out, outputs, 1);
    }
    inputs = std::move(next_inputs);
  }
};

}  // namespace

void check_network(NetworkExecutor& executor, const Stack& stack, int streams, Signs signs) {
  const int distinct = distinct_streams(stack, streams);
  const Floats x = check_input(stack, streams, distinct);
  // The ordinary run comes first, so that it cannot pass on what the observed one left behind.
  Floats out(streams * stack.output_floats(), Limits::quiet_NaN());
  executor.run(out.data(), x.data());

  StreamClasses classes{Floats(distinct * stack.shape(0).input_floats()),
                        std::vector<int>(streams)};
  take_upload(classes.inputs.data(), stack, x.data(), distinct);
  for (int stream = 0; stream < streams; ++stream) classes.class_of[stream] = stream % distinct;
  Floats last(out.size());
  std::size_t seen = 0;
  executor.observe(x.data(), [&](std::size_t call, const float* outputs) {
    classes.check_call(stack, call, outputs, signs);
    if (call + 1 == stack.calls()) {
      fit_streams(last.data(), stack.output_floats(), outputs, stack.last_floats(), streams);
    }
    ++seen;
  });
  if (seen != stack.calls()) {
    throw WrongAnswer(fmt::format("wrong answer: {} of {} calls were made", seen, stack.calls()));
  }
  if (!executor.is_repeatable()) return;
  const auto [ordinary, observed] = std::ranges::mismatch(
      out, last, [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); });
  if (ordinary == out.end()) return;
  const std::int64_t at = ordinary - out.begin();
  throw WrongAnswer(
      fmt::format("wrong answer: output {} of stream {} is {}, but {} with a stop after each layer",
                  at % stack.output_floats(), at / stack.output_floats(), *ordinary, *observed));
}

}  // namespace breakeven
