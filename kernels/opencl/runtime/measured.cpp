#include "kernels/opencl/runtime/measured.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

namespace breakeven::opencl {
namespace {

struct NativeAccuracy {
  bool recip = true;
  bool exp2 = true;
};

// Hardware is within about 2 ulp. These bounds keep a tanh that is built on them within 1e-6.
NativeAccuracy try_native_functions(Runtime& runtime) {
  constexpr double most_recip_error = 5e-7;
  constexpr double most_exp2_error = 1e-6;
  constexpr int steps = 1021;  // A prime, so that the arguments are no round numbers.
  constexpr float infinity = std::numeric_limits<float>::infinity();
  std::vector<cl_float2> arguments;
  for (int i = 0; i < steps; ++i) {
    const float power = 48.0F * static_cast<float>(i) / steps - 24;
    arguments.push_back({{1 + std::exp2(power), power}});
  }
  // A saturated gate relies on these.
  arguments.push_back({{infinity, 1000}});
  arguments.push_back({{1, -1000}});

  std::vector<cl_float2> results = arguments;
  Kernel kernel(runtime, runtime.program({"probes.cl"}), "apply_native_functions");
  kernel.set(1, cl_ulong{results.size()});
  kernel.cover(results.size());
  run_on(runtime, kernel, results);

  const auto is_near = [](float found, double exact, double relative_error) {
    if (exact > std::numeric_limits<float>::max()) return found >= 1e30F;
    return std::abs(found - exact) <= relative_error * exact + 1e-30;
  };
  NativeAccuracy accurate;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double divisor = arguments[i].s[0];
    const double power = arguments[i].s[1];
    accurate.recip &= is_near(results[i].s[0], 1 / divisor, most_recip_error);
    // Rounding the argument alone gives an error that grows with it.
    accurate.exp2 &=
        is_near(results[i].s[1], std::exp2(power), most_exp2_error * (1 + std::abs(power) / 4));
  }
  return accurate;
}

}  // namespace

int full_units(Runtime& runtime) {
  const DeviceInfo& device = runtime.info();
  if (device.type == "cpu") return device.compute_units;
  return runtime.remember("full units", [&] {
    constexpr std::size_t unit_items = 1024;
    Kernel kernel(runtime, runtime.program({"probes.cl"}), "count_running_groups");
    const std::size_t group_size = kernel.usual_group();
    kernel.set_size(device.compute_units * unit_items / group_size, group_size);
    std::array<cl_uint, 2> now_and_most{};
    // The first launch may find the device half asleep.
    for (int launch = 0; launch < 2; ++launch) run_on(runtime, kernel, now_and_most);
    return std::max(1, static_cast<int>(now_and_most[1] * group_size / unit_items));
  });
}

std::string math_options(Runtime& runtime) {
  const NativeAccuracy accurate =
      runtime.remember("native functions", [&] { return try_native_functions(runtime); });
  return fmt::format("-DNATIVE_RECIP={:d} -DNATIVE_EXP2={:d} -DHARDWARE_FMA={:d}", accurate.recip,
                     accurate.exp2, runtime.info().hardware_fma);
}

}  // namespace breakeven::opencl
