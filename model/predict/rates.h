// What a machine's two sides can do in a microsecond, from which a model's operators are priced.
#pragma once

#include "breakeven/workload.h"
#include "model/predict/selector.h"
#include "model/predict/size_curve.h"

namespace breakeven {

struct ProductRates {
  /// On one core.
  double multiply_add_us = 0;
  /// From where the model's weights lie, a cache or main memory: on one core, and on the allowed
  /// ones.
  double weight_byte_us = 0;
  double shared_weight_byte_us = 0;
};

struct HostRates {
  /// A format, and the bytes of weights that are read between two calls of a step.
  using Key = std::pair<const WeightFormat*, std::int64_t>;

  std::map<Key, ProductRates> products;
  double working_set = 0;
  /// By the size of a tensor, the time to read and write it.
  SizeCurve pass;
  /// What an exponential adds to that, for each value.
  double exponential_us = 0;
  /// Of arithmetic on the allowed cores; 1 without threads.
  double speed_up = 1;
  bool is_measured = false;

  [[nodiscard]] Key key_of(const Step& step) const;
  [[nodiscard]] double pass_us(double bytes) const;
};

struct DeviceRates {
  /// An empty round trip, and what each further kernel adds to it.
  double trip_us = 0;
  double kernel_us = 0;
  double upload_byte_us = 0;
  double download_byte_us = 0;
  double memory_byte_us = 0;
  double multiply_add_us = 0;
  bool is_measured = false;
};

/// Throws InputError where one of the workload's formats was not measured.
HostRates host_rates(const Profile& profile, const Workload& workload, const Usage& usage);

/// Empty without a launch and transfers.
std::optional<DeviceRates> device_rates(const Profile& profile);

}  // namespace breakeven
