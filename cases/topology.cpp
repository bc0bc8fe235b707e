#include "cases/topology.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <sstream>
#include <utility>

#include "breakeven/error.h"
#include "support/files.h"

namespace breakeven {
namespace {

constexpr std::string_view period_word = "period_us=";

std::string node_text(const Topology::Node& node, std::ptrdiff_t copies) {
  const Shape& shape = node.shape;
  std::string text = copies > 1 ? fmt::format("{}*", copies) : "";
  text += fmt::format("{}x{}", shape.rows(), shape.cols());
  if (shape.is_sparse()) {
    text += fmt::format("~{}", shape.density());
  } else if (shape.stride() != shape.rows()) {
    text += fmt::format(":{}", shape.stride());
  }
  if (shape.batch() > 1) text += fmt::format("#{}", shape.batch());
  if (node.calls > 1) text += fmt::format("@{}", node.calls);
  if (!shape.is_float32()) text += fmt::format("/{}", shape.format().name);
  return text;
}

// Takes `mark` and a positive number off the front of `word`; 0 where the mark is not there.
template <typename Number = int>
Number take_marked(std::string_view& word, std::string_view mark) {
  if (!word.starts_with(mark)) return 0;
  Number value{};
  const auto read = std::from_chars(word.data() + mark.size(), word.data() + word.size(), value);
  if (read.ec != std::errc{} || !(value > 0) || !std::isfinite(static_cast<double>(value))) {
    throw InputError("a network's layers hold a bad number");
  }
  word.remove_prefix(read.ptr - word.data());
  return value;
}

Topology::Node take_node(std::string_view& word) {
  const int rows = take_marked(word, "");
  const int cols = take_marked(word, "x");
  const int stride = take_marked(word, ":");
  const auto density = take_marked<double>(word, "~");
  const Shape shape = density > 0 ? Shape::sparse(rows, cols, density)
                                  : Shape::dense(rows, cols, stride > 0 ? stride : rows);
  const int batch = take_marked(word, "#");
  const int calls = take_marked(word, "@");
  const WeightFormat& format =
      word.starts_with('/') ? weight_format(std::exchange(word, {}).substr(1)) : float32_format();
  return {shape.with_batch(std::max(1, batch)).with_format(format), std::max(1, calls)};
}

}  // namespace

void require_few_calls(double calls) {
  if (calls <= max_calls_per_period) return;
  throw InputError(
      fmt::format("the network makes {:.0f} calls in one period, over the limit of {},{:03}", calls,
                  max_calls_per_period / 1000, max_calls_per_period % 1000));
}

std::vector<int> Topology::call_order() const {
  std::vector<std::pair<double, int>> due;
  for (int layer = 0; layer < std::ssize(layers); ++layer) {
    const int count = layers[layer].calls;
    for (int call = 0; call < count; ++call) due.emplace_back(1.0 * call / count, layer);
  }
  std::ranges::sort(due);
  std::vector<int> order(due.size());
  std::ranges::transform(due, order.begin(), [](const auto& call) { return call.second; });
  return order;
}

std::int64_t Topology::calls() const {
  std::int64_t sum = 0;
  for (const Node& node : layers) sum += node.calls;
  return sum;
}

double Topology::weight_bytes() const {
  double bytes = 0;
  for (const Node& node : layers) bytes += static_cast<double>(node.shape.weight_bytes());
  return bytes;
}

std::vector<const WeightFormat*> Topology::formats() const {
  std::vector<const WeightFormat*> used;
  for (const WeightFormat& format : weight_formats()) {
    const auto has_it = [&](const Node& node) { return &node.shape.format() == &format; };
    if (std::ranges::any_of(layers, has_it)) used.push_back(&format);
  }
  return used;
}

double Topology::multiply_adds() const {
  double sum = 0;
  for (const auto& [shape, count] : layers) {
    sum += static_cast<double>(shape.nonzeros()) * shape.batch() * count;
  }
  return sum;
}

std::int64_t Topology::widest_floats() const {
  std::int64_t widest = 0;
  for (const Node& node : layers) {
    widest = std::max({widest, node.shape.input_floats(), node.shape.output_floats()});
  }
  return widest;
}

Topology topology_of(const Workload& workload) {
  if (workload.layers.empty()) throw InputError("the workload has no layer");
  const double slowest =
      std::ranges::min_element(workload.layers, {}, &Layer::calls_per_second)->calls_per_second;
  const auto calls_of = [&](const Layer& layer) {
    return workload.has_rates ? std::round(layer.calls_per_second / slowest) : layer.calls_per_pass;
  };
  double calls = 0;
  for (const Layer& layer : workload.layers) calls += calls_of(layer);
  require_few_calls(calls);
  Topology topology{.period_us = workload.has_rates ? 1e6 / slowest : 0};
  for (const Layer& layer : workload.layers) {
    topology.layers.push_back({layer.shape, static_cast<int>(calls_of(layer))});
  }
  return topology;
}

std::string topology_text(const Topology& topology) {
  std::vector<std::string> words;
  if (topology.period_us > 0) words.push_back(fmt::format("{}{}", period_word, topology.period_us));
  for (auto first = topology.layers.begin(); first != topology.layers.end();) {
    const auto last = std::find_if(first, topology.layers.end(),
                                   [&](const auto& node) { return node != *first; });
    words.push_back(node_text(*first, last - first));
    first = last;
  }
  return fmt::format("{}", fmt::join(words, " "));
}

Topology parse_topology(std::string_view text) {
  Topology topology{.period_us = take_marked<double>(text, period_word)};
  std::istringstream words{std::string(text)};
  double calls = 0;
  for (std::string whole; words >> whole;) {
    std::string_view word = whole;
    const bool several = word.find('*') != std::string_view::npos;
    const int copies = several ? take_marked(word, "") : 1;
    if (word.starts_with('*')) word.remove_prefix(1);
    const Topology::Node node = take_node(word);
    if (!word.empty()) throw InputError("a network's layer is not ROWSxCOLS");
    require_few_calls(calls += 1.0 * copies * node.calls);
    topology.layers.insert(topology.layers.end(), copies, node);
  }
  if (topology.layers.empty()) throw InputError("a network has no layer");
  return topology;
}

std::int64_t fused_local_bytes(const Topology& topology) {
  std::int64_t input = 0;
  std::int64_t output = 0;
  for (const auto& [shape, calls] : topology.layers) {
    // The four columns of a quantised block are bytes, and take the room of one float.
    input = std::max(input, std::int64_t{shape.blocks_across()} * shape.batch());
    output = std::max(
        output, std::int64_t{(shape.rows() - 1) / block_rows + 1} * block_rows * shape.batch());
  }
  return (input + output) * std::int64_t{sizeof(float)} + drivers_local_bytes;
}

double network_device_bytes(const Topology& topology, int streams) {
  constexpr double buffers = 4;  // The input, the output, and two between the layers.
  return topology.weight_bytes() +
         buffers * sizeof(float) * streams * static_cast<double>(topology.widest_floats());
}

NetworkId network_id(std::string_view name, Topology topology) {
  std::string kept = name.empty() ? "_" : printable(name);
  const auto is_foreign = [](unsigned char c) {
    return c < 0x80 && std::isalnum(c) == 0 && c != '-' && c != '.';
  };
  std::ranges::replace_if(kept, is_foreign, '_');
  return {kept, std::make_shared<const Topology>(std::move(topology))};
}

}  // namespace breakeven
