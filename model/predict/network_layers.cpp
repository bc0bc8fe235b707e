#include "model/predict/network_layers.h"

#include <algorithm>

#include "cases/workload.h"

namespace breakeven {
namespace {

Shape for_streams(const Shape& shape, double streams) {
  return shape.with_batch(shape.batch() * static_cast<std::int64_t>(streams));
}

// An answer predicts each shape some hundred times. Among very many, the one that is first in a
// step of 19% in rows, cols and density stands for the others there.
class Representatives {
 public:
  explicit Representatives(std::size_t layers) : is_exact_(layers <= 1000) {}

  Shape of(const Shape& shape) {
    const auto step = [](double size) { return std::lround(4 * std::log2(size)); };
    const std::array key = {step(shape.rows()), step(shape.cols()), step(shape.density()),
                            step(shape.batch()), &shape.format() - weight_formats().data()};
    return is_exact_ ? shape : firsts_.try_emplace(key, shape).first->second;
  }

 private:
  bool is_exact_;
  std::map<std::array<long, 5>, Shape> firsts_;
};

}  // namespace

std::map<double, double> working_sets(const std::map<double, double>& bytes_by_rate) {
  double as_fast_bytes = 0;
  for (const auto& [rate, bytes] : bytes_by_rate) as_fast_bytes += bytes;
  double slower_bytes_a_second = 0;
  std::map<double, double> sets;
  for (const auto& [rate, bytes] : bytes_by_rate) {
    sets[rate] = std::min(as_fast_bytes + (rate > 0 ? slower_bytes_a_second / rate : 0), 0x1p62);
    as_fast_bytes -= bytes;
    slower_bytes_a_second += bytes * rate;
  }
  return sets;
}

const WeightFormat& main_format(const Workload& workload) { return *workload.formats().front(); }

const WeightFormat& main_format(const Case& id) {
  if (id.network.workload) return main_format(*id.network.workload);
  return id.shape ? id.shape->format() : float32_format();
}

NetworkLayers::NetworkLayers(const PathSelector& selector, const Workload& workload)
    : end_bytes_(4.0 * static_cast<double>(workload.steps.front().shape.input_floats() +
                                           workload.steps.back().shape.output_floats())),
      main_format_(&breakeven::main_format(workload)) {
  std::map<double, double> bytes;
  std::map<double, std::map<Shape, double>> calls;
  Representatives representatives(workload.steps.size());
  for (const Step& step : workload.steps) {
    const Shape& shape = step.shape;
    const double count = step.calls;
    bytes[count] += static_cast<double>(shape.weight_bytes());
    calls[count][representatives.of(shape)] += count;
    const std::int64_t batch =
        std::min(Shape::max_dimension, Shape::max_floats / std::max(shape.rows(), shape.cols()));
    most_streams_ = std::min(most_streams_, std::floor(static_cast<double>(batch) / shape.batch()));
  }
  for (const auto& [rate, working_set] : working_sets(bytes)) {
    tiers_.push_back({selector, std::move(calls[rate])});
    tiers_.back().selector.set_working_set(
        std::max(static_cast<std::int64_t>(working_set), selector.conditions().working_set));
  }
}

std::optional<PathTime> NetworkLayers::sum(const std::string& path, double streams) const {
  PathTime total{.path = path};
  for (const auto& [selector, calls] : tiers_) {
    for (const auto& [shape, count] : calls) {
      const std::optional<PathTime> time =
          selector.time(for_streams(shape, streams), path, Io::staged);
      if (!time) return {};
      total.time_us += count * time->time_us;
      total.low_us += count * time->low_us;
      total.high_us += count * time->high_us;
      total.source = std::max(total.source, time->source);
    }
  }
  return total;
}

TermsByFormat NetworkLayers::terms(double streams) const {
  TermsByFormat by_format;
  for (const auto& [selector, calls] : tiers_) {
    const auto working_set = std::max(1.0, static_cast<double>(selector.conditions().working_set));
    std::array<float, breakeven_io_past - breakeven_weights_past> spills{};
    breakeven_spills(working_set, breakeven_first_weights_knee, 8, spills.size(), spills.data());
    for (const auto& [shape, count] : calls) {
      Terms one = Features(for_streams(shape, streams)).terms;
      for (std::size_t i = 0; i < spills.size(); ++i) {
        one.at(breakeven_weights_past + i) =
            static_cast<float>(spills[i] / working_set) * one[breakeven_weight_bytes];
      }
      Terms& sums = by_format[&shape.format()];
      for (std::size_t term = 0; term < sums.size(); ++term) {
        sums[term] += static_cast<float>(count) * one[term];
      }
    }
  }
  return by_format;
}

}  // namespace breakeven
