#include "model/predict/runtime.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/require.h"

namespace breakeven {
namespace {

// How far real runtimes stay from a machine's rates. scripts/compare_models.py sets the sum against
// ONNX Runtime and PyTorch, and docs/models.md has its results.
struct Price {
  // On the CPU: µs for a call, and for each value read and written the passes and exponentials.
  double call_us;
  double passes;
  double exponentials;
  // A multiply-add's time against a large product's.
  double host_arithmetic;
  // Threads reach this power of the machine's speed-up.
  double threads;
  // On the GPU: the kernels, the same ratio against its peak, and µs for each term of a sum, which
  // too few work-items cannot hide.
  double kernels;
  double device_arithmetic;
  double term_us;
  // What a framework's host code takes.
  double dispatch_us;
};

// clang-format off
constexpr auto prices = std::to_array<Price>({
    {1.4, 1,   0,   1.15, 0.67,  1.35, 1.5, 0.005, 23},  // product
    {3.5, 1,   0,   1.05, 0.89,  2.1,  2.5, 0.033, 75},  // convolution
    {1.6, 1,   0,   1.1,  0.66,  2,    2.5, 0.033, 50},  // conv1d
    {1.6, 1,   0,   1.1,  0.66,  2,    2.5, 0.033, 50},  // deconv1d
    {0.3, 1,   1.2, 1.15, 0.68,  1.2,  1.6, 0.004, 11},  // recurrent, for each step of a sequence
    {3.2, 1,   0,   3.1,  0.64,  2.1,  4,   0.05,  57},  // depthwise
    {1.5, 2,   0,   0,    0.3,   1.2,  0,   0,     20},  // lookup
    {3.8, 1,   0,   1.1,  0.64,  0.7,  2.9, 0.07,  13},  // attention
    {1.9, 1,   0,   7.5,  0.5,   1.7,  8,   0,     25},  // pooling
    {1.5, 26,  5.4, 0,    0.75,  1.6,  0,   0,     23},  // norm
    {1.5, 1,   0.8, 0,    0.65,  0.5,  0,   0,     10},  // softmax
    {0.8, 1,   1.2, 0,    0.65,  0.8,  0,   0,     13},  // activation
    {1.0, 1.4, 0,   0,    0.5,   0.8,  0,   0,     14},  // elementwise
    {1.5, 2,   0,   0,    0,     0.2,  0,   0,      6},  // copy
    {0,   0,   0,   0,    0,     0,    0,   0,      0},  // transfer
});
// clang-format on

// The rates are the best that a core reaches, and a whole model's median is this much slower.
constexpr double host_slowdown = 1.25;
// A runtime's own work for one pass, with the call from Python.
constexpr double host_pass_us = 7;
constexpr double framework_pass_us = 37;
// What a recurrent layer takes for a sequence, beside its steps.
constexpr double host_sequence_us = 8;
constexpr double framework_sequence_us = 85;
constexpr double persistent_sequence_kernels = 3.4;
// A kernel's tile is about this wide, so a narrower matrix wastes a part of it.
constexpr double tile_side = 8;
// One thread unrolls the windows, or adds them up value by value.
constexpr double unrolling_passes = 2;
constexpr double adding_up_exponentials = 11;
// A runtime's threads take this long to start and end an operator.
constexpr double fork_us = 10;
// One kernel takes a recurrent layer through all of its steps, each in this time, where the weights
// fit the registers of one compute unit.
constexpr double persistent_step_us = 0.47;
constexpr double persistent_weight_bytes = 256 << 10;
// A product's longer sums are split among work-groups.
constexpr int longest_sum = 2048;

// In doublings, what bounds most errors; and what derived rates and other formats add.
constexpr double one_core_spread = 0.7;
constexpr double runtime_spread = 0.78;
constexpr double derived_rates_spread = 0.3;
constexpr double format_spread = 0.6;

const Price& price_of(const Step& step) { return prices.at(static_cast<std::size_t>(step.op)); }

double padded_multiply_adds(const Step& step, int streams) {
  const double waste = step.is_matrix() || step.op == Operator::attention
                           ? tile_side / step.shape.rows() + tile_side / step.shape.cols()
                           : 0;
  return step.multiply_adds() * streams * (1 + waste);
}

bool is_persistent(const Step& step) {
  return step.op == Operator::recurrent && step.weight_bytes() <= persistent_weight_bytes;
}

double read_weight_bytes(const Step& step) {
  return step.op == Operator::lookup ? 0 : step.weight_bytes();
}

}  // namespace

RuntimeModel::RuntimeModel(const Profile& profile, const Workload& workload, const Usage& usage,
                           int asked_streams)
    : workload_(workload),
      usage_(usage),
      asked_streams_(asked_streams),
      host_(host_rates(profile, workload, usage)),
      device_(device_rates(profile)) {
  for (const double time_us : {usage.cpu_us, usage.operator_us}) {
    require(time_us >= 0 && time_us <= max_time_us,
            "--cpu-us and --operator-us must be above 0, and at most 1e12");
  }
  for (const Step& step : workload.steps) {
    if (passes_ == 0 && step.upload_bytes > 0) passes_ = step.calls;
    // The steps of a sequence are part of the operator that takes its inputs.
    if (step.op != Operator::transfer && step.op != Operator::recurrent) operators_ += step.calls;
    if (step.op == Operator::recurrent) dispatch_us_ += passes_ * framework_sequence_us;
    if (!is_persistent(step)) dispatch_us_ += step.calls * price_of(step).dispatch_us;
  }
  if (passes_ == 0) passes_ = 1;
}

std::vector<std::string> RuntimeModel::paths() const {
  std::vector<std::string> paths = {usage_.cpu_us > 0 ? users_cpu_path : runtime_path};
  if (usage_.cpu_us == 0 && usage_.cores != 1) paths.push_back(runtime_threads_path);
  if (device_) paths.insert(paths.end(), {submission_path, operators_path});
  return paths;
}

double RuntimeModel::host_us(const Step& step, int streams, bool threads) const {
  const Price& price = price_of(step);
  const ProductRates& rates = host_.products.at(host_.key_of(step));
  const double arithmetic_us =
      padded_multiply_adds(step, streams) * price.host_arithmetic * rates.multiply_add_us;
  const double exponentials_us =
      host_.exponential_us * static_cast<double>(step.shape.output_floats()) * streams;
  const double values_us = price.passes * host_.pass_us(step.moved_bytes() * streams / 2) +
                           price.exponentials * exponentials_us;
  const double weights_us = read_weight_bytes(step) * rates.weight_byte_us;
  double serial_us = price.call_us;
  if (step.op == Operator::conv1d) {
    const auto unrolled_bytes =
        sizeof(float) * static_cast<double>(step.shape.input_floats() + step.shape.output_floats());
    serial_us += unrolling_passes * streams *
                 host_.pass_us(std::max(0.0, unrolled_bytes - step.moved_bytes()));
  }
  if (step.op == Operator::deconv1d) serial_us += adding_up_exponentials * exponentials_us;
  const double alone_us = host_slowdown * (std::hypot(arithmetic_us, weights_us) + values_us);
  if (!threads) return serial_us + alone_us;
  const double speed_up = std::pow(host_.speed_up, price.threads);
  const double shared_weights_us =
      std::max(weights_us / speed_up, read_weight_bytes(step) * rates.shared_weight_byte_us);
  const double shared_us =
      std::hypot(arithmetic_us / speed_up, shared_weights_us) + values_us / speed_up;
  return serial_us + std::min(alone_us, fork_us + host_slowdown * shared_us);
}

double RuntimeModel::device_us(const Step& step, int streams) const {
  const Price& price = price_of(step);
  const double arithmetic_us =
      padded_multiply_adds(step, streams) * price.device_arithmetic * device_->multiply_add_us;
  const double memory_us =
      (read_weight_bytes(step) + step.moved_bytes() * streams) * device_->memory_byte_us;
  if (is_persistent(step)) return std::hypot(persistent_step_us, arithmetic_us);
  const int terms =
      step.op == Operator::product ? std::min(step.shape.cols(), longest_sum) : step.shape.cols();
  return price.kernels * device_->kernel_us +
         std::hypot(arithmetic_us, memory_us, price.term_us * terms);
}

double RuntimeModel::step_us(const Step& step, const std::string& path, int streams) const {
  if (step.op == Operator::transfer) return 0;
  const double sequences = step.op == Operator::recurrent ? passes_ : 0;
  if (!is_offload(path))
    return step.calls * host_us(step, streams, path != runtime_path) + sequences * host_sequence_us;
  const double kernels = is_persistent(step) ? sequences * persistent_sequence_kernels : 0;
  return step.calls * device_us(step, streams) + kernels * device_->kernel_us;
}

double RuntimeModel::trip_us(int streams) const {
  const double upload_bytes =
      streams * workload_.upload_bytes() + workload_.weight_bytes() / usage_.reuse;
  return passes_ * 1.2 * device_->trip_us + upload_bytes * device_->upload_byte_us +
         streams * workload_.download_bytes() * device_->download_byte_us;
}

PathTime RuntimeModel::time(const std::string& path, int streams) const {
  double time_us = 0;
  double variance = std::pow(path == runtime_path ? one_core_spread : runtime_spread, 2);
  if (path == users_cpu_path) {
    time_us = usage_.cpu_us * time(runtime_threads_path, streams).time_us /
              time(runtime_threads_path, asked_streams_).time_us;
    if (streams == asked_streams_)
      return {path, Io::staged, time_us, time_us, time_us, Source::measured};
  } else {
    for (const Step& step : workload_.steps) time_us += step_us(step, path, streams);
    // The device works while the host hands over further operators, but not from the start.
    if (path == operators_path) {
      time_us = usage_.operator_us > 0
                    ? std::max(time_us, usage_.operator_us * operators_)
                    : std::hypot(time_us, dispatch_us_) + passes_ * framework_pass_us;
    }
    time_us += is_offload(path) ? trip_us(streams) : passes_ * host_pass_us;
  }
  if (!(is_offload(path) ? device_->is_measured : host_.is_measured))
    variance += derived_rates_spread * derived_rates_spread;
  if (workload_.formats() != std::vector{&float32_format()})
    variance += format_spread * format_spread;
  const double factor = std::exp2(std::sqrt(variance));
  return {path, Io::staged, time_us, time_us / factor, time_us * factor};
}

std::optional<Lead> runtime_lead(const std::vector<PathTime>& times, bool is_runtime_known) {
  const std::optional<PathTime> cpu = side_leader(times, false);
  const auto slow = std::ranges::find(times, operators_path, &PathTime::path);
  if (!cpu || slow == times.end()) return {};
  const Lead least = lead_of(*cpu, *slow);
  const Lead most =
      is_runtime_known ? least
                       : lead_of(*cpu, *std::ranges::find(times, submission_path, &PathTime::path));
  // Runtimes differ too much for a clear lead to be common. So a side is advised where it loses by
  // more than a quarter in under one case in ten: 0.78 makes the 90% margin a one-sided one.
  const double margin = std::max(0.0, 0.78 * least.margin - std::log2(1.25));
  return Lead{std::midpoint(least.doublings, most.doublings),
              margin + (most.doublings - least.doublings) / 2};
}

}  // namespace breakeven
