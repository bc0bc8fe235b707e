// What an offload of plain bytes costs before its kernel does any work.
#pragma once

#include "breakeven/advice.h"

namespace breakeven {

struct RoundTripQuestion {
  std::int64_t bytes_in = 0;
  std::int64_t bytes_out = 0;
  /// What the work takes on the CPU.
  double cpu_us = 0;
  /// The kernel's own time on the device, without its launch.
  std::optional<double> kernel_us;
};

struct RoundTripAdvice {
  RoundTripQuestion question;
  /// `depends` on the kernel's time, where that was not given.
  Verdict verdict = Verdict::no_gpu;
  /// Each memory mode's upload, launch and download, from and to ordinary memory. Fastest first,
  /// and empty only under `no_gpu`.
  std::vector<PathTime> paths;
  /// The part of the fastest that no size changes.
  double fixed_us = 0;

  /// Below 0 where the round trip alone takes longer than the CPU.
  [[nodiscard]] double kernel_budget_us(const PathTime& path) const {
    return question.cpu_us - path.time_us;
  }
};

/// Throws InputError for a profile of a device whose launches and transfers were not measured.
RoundTripAdvice advise_round_trip(const Profile& profile, const RoundTripQuestion& question);

}  // namespace breakeven
