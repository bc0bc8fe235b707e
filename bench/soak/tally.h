// Adding up a soak: calls, errors, memory growth and slowdown, in all and for each path.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "breakeven/case.h"

namespace breakeven {

/// One turn of one case: its buffers were created, used for some calls, and freed.
struct Turn {
  std::int64_t calls = 0;
  double median_us = 0;
  std::int64_t rss_bytes = 0;  ///< of the process, after the buffers were freed
  bool ends_round = false;
};

struct SoakFailure {
  std::string case_name;  ///< empty where no case was running
  std::string message;
};

struct PathTally {
  std::int64_t calls = 0;
  int errors = 0;
  std::int64_t rss_growth_bytes = 0;
  /// The time of its last turns over that of its first; empty until a case has had two.
  std::optional<double> slowdown;
};

/// Its size does not grow with the length of the soak. Only failures count during the warm-up.
class SoakTally {
 public:
  void add(const Case& id, const Turn& turn, bool warm);
  void add_failure(const std::optional<Case>& id, const std::string& message);

  [[nodiscard]] std::int64_t calls() const { return calls_; }
  [[nodiscard]] std::int64_t device_calls() const { return device_calls_; }
  [[nodiscard]] std::int64_t rss_bytes() const { return rss_bytes_; }
  [[nodiscard]] std::int64_t rss_growth_bytes() const { return rss_growth_bytes_; }
  [[nodiscard]] const std::vector<SoakFailure>& failures() const { return failures_; }
  [[nodiscard]] std::map<std::string, PathTally> paths() const;

 private:
  struct Times {
    std::vector<double> first_us;
    std::deque<double> last_us;
  };

  std::int64_t calls_ = 0;
  std::int64_t device_calls_ = 0;
  std::int64_t rss_bytes_ = 0;
  std::int64_t rss_growth_bytes_ = 0;
  std::vector<SoakFailure> failures_;
  std::map<std::string, PathTally> paths_;
  std::map<Case, Times> times_;
};

}  // namespace breakeven
