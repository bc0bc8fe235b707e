// A soak in a child process, added up here, so that a driver's crash or hang keeps the tally.
#pragma once

#include <functional>
#include <string>

#include "bench/soak/loop.h"

namespace breakeven {

struct SoakState {
  std::string device;  ///< empty where there is none
  std::string device_type = "none";
  std::string advice;  ///< where no device was found, or a GPU is hidden from OpenCL
  SoakTally tally;
  bool warm = false;
  double seconds = 0;           ///< since the warm-up
  bool between_rounds = false;  ///< every case has had as many turns
  bool interrupted = false;
};

/// `on_change` is called when the warm-up begins, and after every turn. Ctrl-C ends the soak early.
/// Throws InputError; any other failure is in the tally.
SoakState watch_soak(const std::string& device_choice, const SoakOptions& options,
                     double usual_hang_seconds,
                     const std::function<void(const SoakState&)>& on_change);

}  // namespace breakeven
