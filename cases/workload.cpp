#include "cases/workload.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <functional>
#include <numeric>
#include <sstream>
#include <utility>

#include "breakeven/error.h"
#include "support/files.h"
#include "support/lists.h"
#include "support/require.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

constexpr std::string_view period_word = "period_us=";

std::string step_text(const Step& step) {
  const Shape& shape = step.shape;
  std::string text = fmt::format("{}x{}", shape.rows(), shape.cols());
  if (shape.is_sparse()) {
    text += fmt::format("~{}", shape.density());
  } else if (shape.stride() != shape.rows()) {
    text += fmt::format(":{}", shape.stride());
  }
  if (shape.batch() > 1) text += fmt::format("#{}", shape.batch());
  if (step.calls != 1) text += fmt::format("@{}", step.calls);
  if (step.upload_bytes > 0) text += fmt::format(">{}", step.upload_bytes);
  if (step.download_bytes > 0) text += fmt::format("<{}", step.download_bytes);
  if (step.tensor_bytes > 0) text += fmt::format("^{}", step.tensor_bytes);
  if (step.weight_bits > 0) text += fmt::format("%{}", step.weight_bits);
  if (step.op != Operator::product) text += fmt::format("={}", name_of(step.op));
  if (!shape.is_float32()) text += fmt::format("/{}", shape.format().name);
  return text;
}

// Takes `mark` and a positive number off the front of `word`; 0 where the mark is not there.
template <typename Number = int>
Number take_marked(std::string_view& word, std::string_view mark) {
  if (!word.starts_with(mark)) return 0;
  Number value{};
  const auto read = std::from_chars(word.data() + mark.size(), word.data() + word.size(), value);
  require(read.ec == std::errc{} && value > 0 && std::isfinite(static_cast<double>(value)),
          "a network's layers hold a bad number");
  word.remove_prefix(read.ptr - word.data());
  return value;
}

Step take_step(std::string_view& word) {
  const int rows = take_marked(word, "");
  const int cols = take_marked(word, "x");
  const int stride = take_marked(word, ":");
  const auto density = take_marked<double>(word, "~");
  const Shape shape = density > 0 ? Shape::sparse(rows, cols, density)
                                  : Shape::dense(rows, cols, stride > 0 ? stride : rows);
  Step step{.shape = shape.with_batch(std::max(1, take_marked(word, "#")))};
  if (const auto calls = take_marked<double>(word, "@"); calls > 0) step.calls = calls;
  step.upload_bytes = take_marked<double>(word, ">");
  step.download_bytes = take_marked<double>(word, "<");
  step.tensor_bytes = take_marked<double>(word, "^");
  step.weight_bits = take_marked(word, "%");
  const std::string_view kind = word.substr(0, word.starts_with('=') ? word.find('/') : 0);
  word.remove_prefix(kind.size());
  if (!kind.empty()) step.op = operator_named(kind.substr(1));
  if (word.starts_with('/'))
    step.shape = step.shape.with_format(weight_format(std::exchange(word, {}).substr(1)));
  return step;
}

// Over a period, of what each call has.
template <typename EachCall>
double sum_over_calls(const std::vector<Step>& steps, EachCall each_call) {
  double sum = 0;
  for (const Step& step : steps) sum += std::invoke(each_call, step) * step.calls;
  return sum;
}

double vector_bytes(std::int64_t floats) { return sizeof(float) * static_cast<double>(floats); }

bool declares_transfers(const Workload& workload) {
  return workload.upload_bytes() + workload.download_bytes() > 0;
}

}  // namespace

void require_few_calls(double calls) {
  require(calls <= max_calls_per_period,
          "the network makes {:.0f} calls in one period, over the limit of {},{:03}", calls,
          max_calls_per_period / 1000, max_calls_per_period % 1000);
}

double Step::weight_bytes() const {
  if (op > Operator::lookup) return 0;
  const auto weights = static_cast<double>(shape.weight_floats());
  return weights * (weight_bits > 0 ? weight_bits / 8.0 : shape.format().bytes);
}

double Step::multiply_adds() const {
  if (op == Operator::lookup || op >= Operator::copy) return 0;
  return static_cast<double>(shape.nonzeros()) * shape.batch();
}

double Step::moved_bytes() const {
  if (tensor_bytes > 0) return tensor_bytes;
  if (is_matrix()) return vector_bytes(shape.input_floats() + shape.output_floats());
  return 2 * vector_bytes(shape.output_floats());
}

bool Workload::is_model() const {
  return std::ranges::any_of(steps, [](const Step& step) { return step.op != Operator::product; });
}

double Workload::weight_bytes() const {
  return std::transform_reduce(steps.begin(), steps.end(), 0.0, std::plus(),
                               std::mem_fn(&Step::weight_bytes));
}

double Workload::calls() const {
  return sum_over_calls(steps, [](const Step&) { return 1; });
}

double Workload::multiply_adds() const { return sum_over_calls(steps, &Step::multiply_adds); }
double Workload::upload_bytes() const { return sum_over_calls(steps, &Step::upload_bytes); }
double Workload::download_bytes() const { return sum_over_calls(steps, &Step::download_bytes); }

std::vector<const WeightFormat*> Workload::formats() const {
  std::map<const WeightFormat*, double> work;
  for (const Step& step : steps) {
    if (step.is_matrix()) work[&step.shape.format()] += step.multiply_adds() * step.calls;
  }
  if (work.empty()) return {&float32_format()};
  auto used = transformed(work, [](const auto& item) { return item.first; });
  std::ranges::stable_sort(used, std::greater(),
                           [&](const WeightFormat* format) { return work.at(format); });
  return used;
}

std::int64_t Workload::widest_floats() const {
  std::int64_t widest = 0;
  for (const Step& step : steps) {
    widest = std::max({widest, step.shape.input_floats(), step.shape.output_floats()});
  }
  return widest;
}

Workload with_transfers(Workload workload) {
  if (declares_transfers(workload)) return workload;
  std::map<double, Step*> last_of_rate;
  for (Step& step : workload.steps) {
    if (std::exchange(last_of_rate[step.calls], &step) == nullptr)
      step.upload_bytes = vector_bytes(step.shape.input_floats());
  }
  for (const auto& [calls, step] : last_of_rate)
    step->download_bytes = vector_bytes(step->shape.output_floats());
  return workload;
}

Workload with_period(Workload workload, double period_us) {
  require(period_us >= 1e-3 && period_us <= 1e18, "a period must be from 1 ns to 1e12 s, not {} µs",
          period_us);
  const double factor = workload.period_us > 0 ? period_us / workload.period_us : 1;
  // A third of a second is written with few digits, and must still hold whole calls.
  for (Step& step : workload.steps) step.calls = significant(step.calls * factor, 9);
  workload.is_lpcnet = workload.is_lpcnet && factor == 1;
  workload.period_us = period_us;
  return workload;
}

Workload with_format(Workload workload, const WeightFormat& format) {
  for (std::size_t i = 0; i < workload.steps.size(); ++i) {
    Step& step = workload.steps[i];
    if (step.weight_bytes() == 0) continue;
    step.weight_bits = 0;
    // The frame that is measured has the layers as they were.
    if (&step.shape.format() != &format) workload.is_lpcnet = false;
    try {
      step.shape = step.shape.with_format(format);
    } catch (const InputError& error) {
      throw InputError(fmt::format("layer {} ({}): {}", i + 1, printable(step.name), error.what()));
    }
  }
  return workload;
}

Workload products_of(Workload workload) {
  if (!workload.is_model()) return workload;
  const double upload_bytes = workload.upload_bytes();
  const double download_bytes = workload.download_bytes();
  std::vector<Step>& steps = workload.steps;
  std::erase_if(steps, [](const Step& step) { return !step.is_matrix(); });
  require(!steps.empty(), "the model has no product with weights of its own");
  for (Step& step : steps) step = {step.name, step.shape, step.calls};
  steps.front().upload_bytes = upload_bytes / steps.front().calls;
  steps.back().download_bytes = download_bytes / steps.back().calls;
  return workload;
}

Operator operator_named(std::string_view name) {
  const auto* found = std::ranges::find(operator_names, name);
  if (found != operator_names.end()) return static_cast<Operator>(found - operator_names.begin());
  throw InputError(fmt::format("there is no op '{}'; there are {}", printable(name),
                               fmt::join(operator_names, ", ")));
}

std::string block_text(const WeightFormat& format) {
  return fmt::format("{}x{}", format.block_rows, format.block_cols);
}

std::string steps_text(const Workload& workload) {
  std::vector<std::string> words;
  if (workload.period_us > 0) words.push_back(fmt::format("{}{}", period_word, workload.period_us));
  for (auto first = workload.steps.begin(); first != workload.steps.end();) {
    const std::string word = step_text(*first);
    const auto last = std::find_if(first + 1, workload.steps.end(),
                                   [&](const Step& step) { return step_text(step) != word; });
    words.push_back(last - first > 1 ? fmt::format("{}*{}", last - first, word) : word);
    first = last;
  }
  return fmt::format("{}", fmt::join(words, " "));
}

Workload parse_steps(std::string_view text) {
  Workload workload{.period_us = take_marked<double>(text, period_word)};
  std::vector<Step>& steps = workload.steps;
  std::istringstream words{std::string(text)};
  for (std::string whole; words >> whole;) {
    std::string_view word = whole;
    const bool several = word.find('*') != std::string_view::npos;
    const int copies = several ? take_marked(word, "") : 1;
    if (word.starts_with('*')) word.remove_prefix(1);
    const Step step = take_step(word);
    require(word.empty(), "a network's layer is not ROWSxCOLS");
    require_few_calls(static_cast<double>(steps.size()) + copies);
    steps.insert(steps.end(), copies, step);
  }
  require(!steps.empty(), "a network has no layer");
  if (declares_transfers(workload)) return workload;
  Step& first = steps.front();
  Step& last = *std::max_element(steps.rbegin(), steps.rend(),
                                 [](const Step& a, const Step& b) { return a.calls < b.calls; });
  first.upload_bytes = vector_bytes(first.shape.input_floats()) / first.calls;
  last.download_bytes = vector_bytes(last.shape.output_floats()) / last.calls;
  return workload;
}

int common_batch(const Workload& workload, int streams) {
  int common = 0;
  for (const Step& step : workload.steps) common = std::gcd(common, step.shape.batch());
  return std::int64_t{common} * streams <= Shape::max_dimension ? common : 1;
}

Workload divided_by(Workload workload, int common_batch) {
  for (Step& step : workload.steps) {
    step.shape = step.shape.with_batch(step.shape.batch() / common_batch);
    step.upload_bytes /= common_batch;
    step.download_bytes /= common_batch;
  }
  return workload;
}

bool is_one_launch(const Workload& workload, int streams) {
  const int common = common_batch(workload);
  return std::ranges::all_of(workload.steps, [&](const Step& step) {
    return joins_launch(step.shape.with_batch(step.shape.batch() / common), 1.0 * streams * common);
  });
}

std::int64_t fused_local_bytes(const Workload& workload) {
  std::int64_t input = 0;
  std::int64_t output = 0;
  for (const Step& step : workload.steps) {
    const Shape& shape = step.shape;
    // The four columns of a quantised block are bytes, and take the room of one float.
    input = std::max(input, std::int64_t{shape.blocks_across()} * shape.batch());
    output = std::max(
        output, std::int64_t{(shape.rows() - 1) / block_rows + 1} * block_rows * shape.batch());
  }
  return (input + output) * std::int64_t{sizeof(float)} + drivers_local_bytes;
}

double network_device_bytes(const Workload& workload, int streams) {
  constexpr double buffers = 4;  // The input, the output, and two between the layers.
  return workload.weight_bytes() +
         buffers * sizeof(float) * streams * static_cast<double>(workload.widest_floats());
}

NetworkId network_id(std::string_view name, Workload workload) {
  require(!workload.steps.empty(), "the workload has no layer");
  require_few_calls(workload.calls());
  std::string kept = name.empty() ? "_" : printable(name);
  const auto is_foreign = [](unsigned char c) {
    return c < 0x80 && std::isalnum(c) == 0 && c != '-' && c != '.';
  };
  std::ranges::replace_if(kept, is_foreign, '_');
  return {kept, std::make_shared<const Workload>(with_transfers(std::move(workload)))};
}

}  // namespace breakeven
