#include "kernels/network/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "breakeven/error.h"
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
  Floats x(streams * stack.input_floats());
  const std::int64_t drawn = distinct * stack.input_floats();
  Random random(3);
  // The pieces of a long upload are added, and should still mostly lie in [-1, 1].
  const auto scale = static_cast<float>(
      std::sqrt(std::min(1.0, 1.0 * stack.shape(0).input_floats() / stack.input_floats())));
  std::generate_n(x.begin(), drawn, [&] { return scale * random.symmetric(); });
  repeat_to_fill(x.data(), drawn, std::ssize(x));
  return x;
}

double exact_response(double sum, const Response& response) {
  if (response.curve == ResponseCurve::tanh) return std::tanh(sum);
  if (response.curve == ResponseCurve::sigmoid) return 1 / (1 + std::exp(-sum));
  return std::clamp<double>(sum, response.low, response.high);
}

// No curve is steeper than 1, so what a sum may be off by also bounds its output.
void check_stream(const NetworkLayer& layer, const float* x, const float* out, Signs signs) {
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
    const double expected = exact_response(reference.expected()[i], response);
    const double bound = tolerance * magnitude + least_bound;
    if (std::abs(out[i] - expected) <= bound) continue;
    throw WrongAnswer(
        fmt::format("output {} is {}, not {:.9g} within {:.2g}", i, out[i], expected, bound));
  }
}

// The streams in classes that have had the same bits in every call so far, so that one of each
// needs the reference and the others only a comparison.
class StreamClasses {
 public:
  StreamClasses(const Stack& stack, const Floats& x, int distinct)
      : inputs_(distinct * stack.shape(0).input_floats()),
        class_of_(x.size() / stack.input_floats()) {
    take_upload(inputs_.data(), stack, x.data(), distinct);
    for (std::size_t stream = 0; stream < class_of_.size(); ++stream) {
      class_of_[stream] = static_cast<int>(stream % distinct);
    }
  }

  void check_call(const Stack& stack, std::size_t call, const float* out, Signs signs) {
    const std::int64_t inputs = stack.shape(call).input_floats();
    const std::int64_t outputs = stack.shape(call).output_floats();
    // A path may round one input in several ways, by its place in a tile, which splits its class.
    std::vector<std::vector<int>> splits(inputs_.size() / inputs);
    std::vector<const float*> right_outputs;
    for (std::size_t stream = 0; stream < class_of_.size(); ++stream, out += outputs) {
      std::vector<int>& known = splits[class_of_[stream]];
      auto same = std::ranges::find_if(known, [&](int each) {
        return std::memcmp(right_outputs[each], out, outputs * sizeof(float)) == 0;
      });
      if (same == known.end()) {
        try {
          check_stream(stack.layer(call), &inputs_[class_of_[stream] * inputs], out, signs);
        } catch (const WrongAnswer& error) {
          throw WrongAnswer(fmt::format("wrong answer: in call {} ({}) of stream {}, {}", call + 1,
                                        stack.shape(call).text(), stream, error.what()));
        }
        same = known.insert(same, static_cast<int>(right_outputs.size()));
        right_outputs.push_back(out);
      }
      class_of_[stream] = *same;
    }
    const std::int64_t passed = stack.passed_floats(call);
    inputs_.resize(right_outputs.size() * passed);
    for (std::size_t each = 0; each < right_outputs.size(); ++each) {
      fit_streams(&inputs_[each * passed], passed, right_outputs[each], outputs, 1);
    }
  }

 private:
  Floats inputs_;  // of each class
  std::vector<int> class_of_;
};

}  // namespace

void check_network(NetworkExecutor& executor, const Stack& stack, int streams, Signs signs) {
  const int distinct = distinct_streams(stack, streams);
  const Floats x = check_input(stack, streams, distinct);
  // The ordinary run comes first, so that it cannot pass on what the observed one left behind.
  Floats out(streams * stack.output_floats(), Limits::quiet_NaN());
  executor.run(out.data(), x.data());

  StreamClasses classes(stack, x, distinct);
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
