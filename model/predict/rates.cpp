#include "model/predict/rates.h"

#include <algorithm>

#include "cases/operator_rates.h"

namespace breakeven {
namespace {

const std::string threads_path = "cpu_threads";

double time_of(const ProfileData& data, Operation operation, const std::string& path,
               std::int64_t bytes) {
  const Timing* timing = data.timing({.operation = operation, .path = path, .bytes = bytes});
  return timing != nullptr ? timing->time_us : 0;
}

// In the best memory mode, between its smallest and its largest case. 0 without any.
double transfer_byte_us(const ProfileData& data, Direction direction) {
  double least = 0;
  for (const std::string& path : data.network_paths()) {
    const auto cases = data.probes(Operation::transfer, path, direction);
    if (cases.size() < 2) continue;
    const double slope =
        (cases.back().second - cases.front().second) / (cases.back().first - cases.front().first);
    if (slope > 0 && (least == 0 || slope < least)) least = slope;
  }
  return least;
}

// Other programs only ever slow a case, so the best of them all repeats from run to run.
double best_multiply_add_us(const ProfileData& data, const WeightFormat& format) {
  double least = HUGE_VAL;
  for (const auto& [id, timing] : data.cases) {
    if (id.operation == Operation::dense && id.path == one_core_path() &&
        &id.shape->format() == &format)
      least = std::min(
          least, timing.time_us / static_cast<double>(id.shape->nonzeros()) / id.shape->batch());
  }
  return least;
}

// 0 where the path has no time.
double weight_byte_us(const Profile& profile, const std::string& path, const WeightFormat& format,
                      const Usage& usage) {
  // All cores need a larger matrix to be worth waking.
  const int side = path == threads_path ? 1024 : 256;
  const Shape shape = Shape::dense(side, side).with_format(format);
  const auto time = PathSelector(profile, usage).time(shape, path, Io::staged);
  return time ? time->time_us / static_cast<double>(shape.weight_bytes()) : 0;
}

}  // namespace

HostRates::Key HostRates::key_of(const Step& step) const {
  // The steps of a sequence follow each other, with no other weights between them.
  const double others = step.op == Operator::recurrent ? 1 / std::max(1.0, step.calls) : 1;
  return {step.is_matrix() ? &step.shape.format() : &float32_format(),
          std::llround(std::min(std::lerp(step.weight_bytes(), working_set, others), 0x1p62))};
}

double HostRates::pass_us(double bytes) const {
  const double nearest = std::clamp(bytes, static_cast<double>(pass.points.begin()->first),
                                    static_cast<double>(pass.largest_size()));
  return pass.at(nearest).time.time_us * bytes / nearest;
}

HostRates host_rates(const Profile& profile, const Workload& workload, const Usage& usage) {
  const ProfileData& data = profile.data();
  HostRates rates;
  for (const Step& step : workload.steps) {
    if (step.op != Operator::lookup) rates.working_set += step.weight_bytes();
  }
  rates.working_set = std::max(rates.working_set, static_cast<double>(usage.working_set));
  for (const Step& step : workload.steps) rates.products.try_emplace(rates.key_of(step));
  for (auto& [key, each] : rates.products) {
    const auto& [format, bytes] = key;
    each = {best_multiply_add_us(data, *format),
            weight_byte_us(profile, one_core_path(), *format, {.working_set = bytes}),
            weight_byte_us(profile, threads_path, *format,
                           {.cores = usage.cores, .working_set = bytes})};
    if (each.weight_byte_us == 0 || std::isinf(each.multiply_add_us))
      throw_no_cpu_path(Shape::dense(256, 256).with_format(*format));
  }
  for (const std::int64_t bytes : operator_sizes) {
    if (const double time_us = time_of(data, Operation::relu, one_core_path(), bytes); time_us > 0)
      rates.pass.points[bytes] = {time_us, time_us, time_us};
  }
  const auto [smallest, small, large, largest] = operator_sizes;
  const double sigmoid_us = time_of(data, Operation::sigmoid, one_core_path(), small);
  rates.is_measured = rates.pass.points.contains(small) && sigmoid_us > 0;
  const double all_cores = measured_cores(data);
  double speed_up = all_cores * 0.75;
  if (rates.is_measured) {
    rates.exponential_us = std::max(0.0, sigmoid_us - rates.pass.points[small].time_us) *
                           sizeof(float) / static_cast<double>(small);
    const double threads_us = time_of(data, Operation::sigmoid, threads_path, large);
    if (threads_us > 0)
      speed_up = time_of(data, Operation::sigmoid, one_core_path(), large) / threads_us;
  } else {
    // These ratios to a multiply-add are those of the machines that have measured both.
    const double multiply_add_us = best_multiply_add_us(data, float32_format());
    const double pass_us = 1.5 * multiply_add_us * static_cast<double>(small);
    rates.pass.points = {{small, {pass_us, pass_us, pass_us}}};
    rates.exponential_us = 25 * multiply_add_us;
  }
  rates.speed_up = std::clamp(
      speed_up, 1.0,
      std::max(1.0, usage.cores > 0 ? std::min<double>(usage.cores, all_cores) : all_cores));
  return rates;
}

std::optional<DeviceRates> device_rates(const Profile& profile) {
  const ProfileData& data = profile.data();
  const std::string path = plain_offload_path();
  DeviceRates rates{.trip_us = time_of(data, Operation::launch, path, 0),
                    .upload_byte_us = transfer_byte_us(data, Direction::to_device),
                    .download_byte_us = transfer_byte_us(data, Direction::to_host)};
  if (rates.trip_us == 0 || rates.upload_byte_us == 0 || rates.download_byte_us == 0) return {};
  // The rate of the largest case, where that is well above the time of its launches.
  const auto byte_us = [&](Operation operation) {
    const auto cases = data.probes(operation, path);
    const bool is_telling = cases.size() > 1 && cases.back().second > 1.5 * cases.front().second;
    return is_telling
               ? (cases.back().second - rates.trip_us) / operator_launches / cases.back().first
               : 0;
  };
  rates.kernel_us = (time_of(data, Operation::relu, path, operator_sizes.front()) - rates.trip_us) /
                    operator_launches;
  rates.memory_byte_us = byte_us(Operation::relu) / 2;
  rates.multiply_add_us = byte_us(Operation::multiply_add) * sizeof(float) / multiply_adds_a_value;
  rates.is_measured = std::min({rates.kernel_us, rates.memory_byte_us, rates.multiply_add_us}) > 0;
  // Each launch here waits for the host to enqueue it, which a recorded submission does not.
  rates.kernel_us =
      rates.is_measured ? std::min(rates.kernel_us, rates.trip_us / 5) : rates.trip_us / 5;
  if (rates.is_measured) return rates;
  // Without those cases, a large product shows the memory. GPUs do about 8 multiply-adds a byte.
  const Shape large = Shape::dense(4096, 4096);
  const auto product = PathSelector(profile, {}).time(large, path, Io::staged);
  if (!product) return {};
  rates.memory_byte_us = std::max(product->time_us - 2 * rates.trip_us, product->time_us / 2) /
                         static_cast<double>(large.weight_bytes());
  rates.multiply_add_us = rates.memory_byte_us / 8;
  return rates;
}

}  // namespace breakeven
