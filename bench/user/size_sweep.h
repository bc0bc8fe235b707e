// Which sizes of a user's kernel are measured, and for how long.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/supervise/supervisor.h"
#include "kernels/user/description.h"
#include "model/advise/kernel_advice.h"

namespace breakeven {

struct SizeRange {
  /// "256..4M" for doublings, or a list such as "1000,2000". Throws InputError.
  explicit SizeRange(const std::string& text);

  /// The sizes within `factor` of `middle` that may be added: none for a list. Each is a multiple
  /// of the largest power of two, up to 256, that divides the first, so that it fills work-groups
  /// and vectors as that does.
  [[nodiscard]] std::vector<std::int64_t> near(double middle, double factor) const;

  /// Ascending.
  std::vector<std::int64_t> sizes;
  bool is_list = false;
};

/// Drops the sizes that this machine's memory cannot hold. Throws InputError where that leaves
/// none, or a flag makes no sense at one of the others.
void fit_to_memory(SizeRange& range, const user::Description& kernel);

/// For a command that has already taken `seconds_used`.
SupervisorOptions kernel_time_limits(bool quick, double seconds_used);

/// Goes up the range until the function or the kernel fails, times every path below that, and then
/// spends its time near the crossings. Empty where no size was timed on both sides.
std::optional<KernelAdvice> measure_kernel(Supervisor& supervisor, const user::Description& kernel,
                                           const SizeRange& range, bool quick);

}  // namespace breakeven
