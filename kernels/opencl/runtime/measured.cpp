#include "kernels/opencl/runtime/measured.h"

#include <fmt/format.h>

#include <cmath>

namespace breakeven::opencl {
namespace {

// Hardware is within about 2 ulp. These bounds keep a tanh that is built on them within 1e-6.
std::string probe_math_options(Runtime& runtime) {
  constexpr double most_recip_error = 5e-7;
  constexpr double most_exp2_error = 1e-6;
  constexpr int steps = 1021;  // A prime, so that the arguments are no round numbers.
  std::vector<cl_float2> arguments;
  for (int i = 0; i < steps; ++i) {
    const float power = 48.0F * static_cast<float>(i) / steps - 24;
    arguments.push_back({{1 + std::exp2(power), power}});
  }
  // A saturated gate relies on these.
  arguments.push_back({{INFINITY, 1000}});
  arguments.push_back({{1, -1000}});

  std::vector<cl_float2> results = arguments;
  Kernel kernel = probe_kernel(runtime, "apply_native_functions");
  kernel.set(1, cl_ulong{results.size()});
  kernel.cover(results.size());
  run_on(runtime, kernel, results);

  const auto is_near = [](float found, double exact, double relative_error) {
    if (exact > CL_FLT_MAX) return found >= 1e30F;
    return std::abs(found - exact) <= relative_error * exact + 1e-30;
  };
  bool has_recip = true;
  bool has_exp2 = true;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double divisor = arguments[i].s[0];
    const double power = arguments[i].s[1];
    has_recip &= is_near(results[i].s[0], 1 / divisor, most_recip_error);
    // Rounding the argument alone gives an error that grows with it.
    has_exp2 &=
        is_near(results[i].s[1], std::exp2(power), most_exp2_error * (1 + std::abs(power) / 4));
  }
  return fmt::format("-DNATIVE_RECIP={:d} -DNATIVE_EXP2={:d} -DHARDWARE_FMA={:d}", has_recip,
                     has_exp2, runtime.info().hardware_fma);
}

}  // namespace

int full_units(Runtime& runtime) {
  const DeviceInfo& device = runtime.info();
  if (device.type == "cpu") return device.compute_units;
  return runtime.remember("full units", [&] {
    constexpr std::size_t unit_items = 1024;
    Kernel kernel = probe_kernel(runtime, "count_running_groups");
    const std::size_t group_size = kernel.usual_group();
    kernel.set_size(device.compute_units * unit_items / group_size, group_size);
    std::array<cl_uint, 2> now_and_most{};
    // The first launch may find the device half asleep.
    for (int launch = 0; launch < 2; ++launch) run_on(runtime, kernel, now_and_most);
    return std::max(1, static_cast<int>(now_and_most[1] * group_size / unit_items));
  });
}

std::string math_options(Runtime& runtime) {
  return runtime.remember("math options", [&] { return probe_math_options(runtime); });
}

}  // namespace breakeven::opencl
