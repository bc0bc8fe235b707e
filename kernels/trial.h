// A case made ready to run: its data, its executor and its check.
#pragma once

#include <map>
#include <memory>
#include <string>

namespace breakeven {

class Trial {
 public:
  virtual ~Trial() = default;

  /// One timed iteration. Its input differs from the last one's, and values stay finite and normal
  /// however often it is called.
  virtual void run() = 0;

  /// Runs may differ in their work. Any so many in a row have the mean that is to be timed.
  [[nodiscard]] virtual int runs_in_cycle() const { return 1; }

  /// True where a call spoils its own input. `restore` then comes before each call, off the clock.
  [[nodiscard]] virtual bool needs_restoring() const { return false; }
  virtual void restore() {}

  /// Runs the case and compares its whole output with the reference; throws WrongAnswer. It may be
  /// called at any time between runs.
  virtual void check() = 0;

  /// Called after a burst of runs and before anything else is timed: a persistent kernel leaves the
  /// device, where it would slow the next case.
  virtual void rest() {}

  /// Counters that take calls of their own, outside the timed loop: "upload_us", "kernel_us",
  /// "download_us", "device_bytes".
  virtual std::map<std::string, double> counters() { return {}; }
};

/// A trial whose `run` is `call(false)` and whose `check` is `call(true)`.
template <typename Call>
std::unique_ptr<Trial> trial_of(Call call) {
  struct CallTrial final : Trial {
    explicit CallTrial(Call&& of) : call(std::move(of)) {}
    void run() override { call(false); }
    void check() override { call(true); }
    Call call;
  };
  return std::make_unique<CallTrial>(std::move(call));
}

}  // namespace breakeven
