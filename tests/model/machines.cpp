#include "tests/model/machines.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "cases/lpcnet.h"
#include "model/fit/fit.h"

namespace breakeven::test {
namespace {

double at_rate_us(double amount, double billions_a_second) {
  return billions_a_second > 0 ? amount / billions_a_second / 1e3 : 0;
}

}  // namespace

double FakeMachine::time_us(const Case& id) const {
  const Shape& shape = *id.shape;
  const WeightFormat& format = shape.format();
  const auto weights = static_cast<double>(shape.nonzeros());
  const double bytes = format.bytes * weights;
  // Integers are quicker to multiply, and narrow floats must first be widened.
  const double effort = format.is_quantised ? 0.3 : shape.is_float32() ? 1 : 1.2;
  const double flops = 2 * weights * shape.batch() * (shape.is_sparse() ? 1.5 : 1) * effort;
  const double io_bytes = 4.0 * static_cast<double>(shape.input_floats() + shape.output_floats());
  if (!is_offload(id.path)) {
    const auto past = [&](double cache_bytes) { return std::max(bytes - cache_bytes, 0.0); };
    const double memory_us =
        at_rate_us(bytes, 120) + at_rate_us(past(600e3), 100) + at_rate_us(past(24e6), 25);
    const double rounding_us =
        format.is_quantised ? 0.02 + at_rate_us(static_cast<double>(shape.input_floats()), 8) : 0;
    const double time_us = 0.015 + rounding_us + std::max(memory_us, at_rate_us(flops, 90));
    return (time_us + at_rate_us(io_bytes, 60)) * (id.path == "cpu_simd" ? 1 : 1.6);
  }
  const double kernel_us =
      std::max(at_rate_us(bytes, device_gb_per_s), at_rate_us(flops, device_gflops));
  const double handover_us =
      id.weights == Weights::each_call ? 5 + at_rate_us(bytes, bus_gb_per_s) : 0;
  return (launch_us + at_rate_us(io_bytes, bus_gb_per_s) + kernel_us + handover_us) *
         (id.path == "cl_copy" ? 1 : 1.3);
}

bool FakeMachine::offload_wins(const Shape& shape, double reuse) const {
  const double once_us = time_us(matvec_case("cl_copy", shape));
  const double each_call_us = time_us(matvec_case("cl_copy", shape, Weights::each_call));
  return once_us + (each_call_us - once_us) / reuse < time_us(matvec_case("cpu_simd", shape));
}

std::vector<Shape> scattered_shapes(int count, unsigned seed, bool batches,
                                    const WeightFormat& format) {
  std::mt19937 random(seed);
  const auto doublings = [&](double low, double high) {
    return std::exp2(low + (high - low) * static_cast<double>(random()) / std::mt19937::max());
  };
  std::vector<Shape> shapes;
  for (int i = 0; i < count; ++i) {
    const double side = doublings(4, 12.5);
    const double aspect = doublings(-2, 2);
    const auto rows = std::llround(side * aspect);
    const auto cols = std::llround(side / aspect);
    const Shape shape =
        (i % 4 == 3 && format.has_sparse
             ? Shape::sparse(rows + 32, cols + 32, std::round(doublings(2, 5.6)) / 100)
             : Shape::dense(rows, cols))
            .with_format(format);
    shapes.push_back(batches && i % 8 >= 4 ? shape.with_batch(std::llround(doublings(1, 9)))
                                           : shape);
  }
  return shapes;
}

Results fake_results(const FakeMachine& machine, const SweepOptions& options) {
  std::vector<Shape> shapes = scattered_shapes(options.shapes, options.seed, options.batches);
  for (const Shape& shape : lpcnet_shapes()) shapes.push_back(shape);
  for (const auto& [name, count] : options.other_formats) {
    const WeightFormat& format = weight_format(name);
    for (const Shape& shape : scattered_shapes(count, options.seed + 1, options.batches, format))
      shapes.push_back(shape);
  }
  std::set<Case> cases;
  for (const std::string& path : options.paths) {
    for (const Shape& shape : shapes) {
      cases.insert(matvec_case(path, shape));
      if (options.each_call && is_offload(path)) {
        cases.insert(matvec_case(path, shape, Weights::each_call));
      }
    }
  }
  std::mt19937 random(options.seed);
  std::normal_distribution<double> normal;
  std::bernoulli_distribution is_outlier(options.outliers);
  Results results{.machine = {.cpu = "Test CPU", .device = machine.name, .device_type = "gpu"}};
  for (const Case& id : cases) {
    Measurement& measurement = results.measurements.emplace_back(Measurement{.id = id});
    for (int i = 0; i < options.repetitions; ++i) {
      const double noise = std::exp(options.noise * normal(random));
      measurement.times_us.push_back(machine.time_us(id) * noise * (is_outlier(random) ? 10 : 1));
    }
  }
  return results;
}

void put_case(Results& results, const Case& id, double time_us,
              const std::map<std::string, double>& counters) {
  std::vector<Measurement>& all = results.measurements;
  std::erase_if(all, [&](const Measurement& measurement) { return measurement.id == id; });
  all.insert(std::partition_point(all.begin(), all.end(),
                                  [&](const Measurement& other) { return other.id < id; }),
             {id, {time_us, time_us, time_us}, counters});
}

const Results& card_results() {
  static const Results results = fake_results(discrete_card, {.shapes = 80});
  return results;
}

const Profile& card_profile() {
  static const Profile profile = fit_profile(card_results());
  return profile;
}

Results plain_results() { return fake_results(discrete_card, {.shapes = 0, .each_call = false}); }

std::string results_json(const Results& results) {
  std::vector<std::string> rows;
  for (const Measurement& measurement : results.measurements) {
    for (const double time_us : measurement.times_us) {
      rows.push_back(fmt::format(R"({{"name": "{}", "real_time": {}, "time_unit": "us"}})",
                                 case_name(measurement.id), time_us));
    }
  }
  return fmt::format(R"({{"context": {{"cpu": "{}"}}, "benchmarks": [{}]}})", results.machine.cpu,
                     fmt::join(rows, ",\n"));
}

}  // namespace breakeven::test
