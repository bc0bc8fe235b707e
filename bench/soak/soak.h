// A soak: the cases take turns until the time or the calls are used up, or memory leaks. They run
// in a child process and are added up here, so that a driver's crash or hang keeps the tally.
#pragma once

#include <deque>

#include "kernels/catalog.h"

namespace breakeven {

inline double mebibytes(std::int64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

struct SoakOptions {
  std::string device;
  std::vector<std::string> paths;  ///< empty for all of our own
  bool persistent = false;
  /// It ends at the first of these that is reached, counted after the warm-up.
  std::optional<double> seconds;
  std::optional<std::int64_t> calls;  ///< on the device, where any case runs there
  std::int64_t max_growth_bytes = 0;
};

/// One turn of one case: its buffers were created, used for some calls, and freed.
struct Turn {
  std::int64_t calls = 0;
  double median_us = 0;
  std::int64_t rss_bytes = 0;  ///< of the process, after the buffers were freed
  double seconds = 0;          ///< from the warm-up to its end
  bool ends_round = false;     ///< every case has now had as many turns
};

struct PathTally {
  std::int64_t calls = 0;
  int errors = 0;
  std::int64_t rss_growth_bytes = 0;
  /// The medians of each case's first turns, and of its last.
  std::map<Case, std::pair<std::vector<double>, std::deque<double>>> turns_us;

  /// The time of its last turns over that of its first; empty until a case has had two.
  [[nodiscard]] std::optional<double> slowdown() const;
};

/// Its size does not grow with the length of the soak. Only failures count during the warm-up.
struct SoakTally {
  std::string device;  ///< empty where there is none
  std::string device_type = "none";
  std::string advice;  ///< where no device was found, or a GPU is hidden from OpenCL
  bool warm = false;
  bool interrupted = false;
  Turn last;
  std::int64_t calls = 0;
  std::int64_t device_calls = 0;
  std::int64_t rss_growth_bytes = 0;
  /// The case's name, which is empty where none was running, and the message.
  std::vector<std::pair<std::string, std::string>> failures;
  std::map<std::string, PathTally> paths;

  void add(const Case& id, const Turn& turn);
  void add_failure(const std::optional<Case>& id, const std::string& message);
};

/// `on_change` is called before and after every turn. Ctrl-C ends the soak early. Throws
/// InputError; any other failure is in the tally.
SoakTally run_soak(const SoakOptions& options, double usual_hang_seconds,
                   const std::function<void(const SoakTally&)>& on_change);

/// A few shapes on each path that this machine can run, with every way to hand over their data.
/// Throws InputError for a path that is unknown or cannot run.
std::vector<Case> soak_cases(const SoakOptions& options, const DeviceInfo* device);

/// Creates the case's buffers, which live as long as the result. That makes one call and returns
/// its time in µs, without the check's. Both throw WrongAnswer and DeviceError.
std::function<double()> checked_call(const Case& id, const DevicePtr& device);

}  // namespace breakeven
