// Measuring lists of cases in a child process, within a time limit, whatever a driver does.
#pragma once

#include "bench/supervise/costs.h"
#include "bench/supervise/worker.h"
#include "support/process/interrupt.h"
#include "support/process/progress.h"

namespace breakeven {

struct SupervisorOptions {
  std::string device;  ///< as --device takes it
  bool persistent = false;
  /// Measuring ends this long after the supervisor is made, whatever is running then, unless
  /// its Effort is `essential`.
  double seconds = 150;
  /// What the caller needs after that on an idle machine.
  double seconds_after = 0;
  /// The file that describes a user's kernel, whose paths then replace all others.
  std::string user_kernel;
  /// A program that takes bench's place, and times the user's own runtime.
  std::vector<std::string> server;
  /// The other devices get runs of their own, so they are not named as left out.
  bool one_of_all_devices = false;
};

/// A case that fails, crashes or hangs is named on standard error and in the results, and the
/// others go on, in a new child where need be. While it lives, Ctrl-C only stops the measuring.
class Supervisor {
 public:
  /// Opens the device, or goes on without where its driver fails. Throws InputError for an unknown
  /// device.
  explicit Supervisor(SupervisorOptions options);

  /// What this machine can run. The entries have no factories.
  [[nodiscard]] const Catalog& paths() const { return paths_; }

  /// Measures the cases in interleaved repetitions, in `share` of the time that is left. Those
  /// that are predicted not to fit are left out, the costliest first, so let small sizes lead.
  void measure(const std::string& stage, Cases cases, const Effort& effort, double share = 1);

  /// Lets the driver compile these cases' kernels on several cores at once, in `share` of the time
  /// that is left. It does nothing where the device is a CPU, or cores or time are short.
  void compile_ahead(const Cases& cases, double share);

  /// Blames a case that `Effort::cut_off` has ended.
  void fail(const Case& id, const std::string& reason);

  /// Why the latest `measure` was last refused a case; empty where it was not.
  [[nodiscard]] const std::string& last_refusal() const { return last_refusal_; }
  /// How long a side's first call may take before it counts as hung.
  [[nodiscard]] double first_call_seconds(bool offload) const;

  /// Ends the child, and says in the results and on standard error what was left out, in one
  /// line that starts with `never_tried`.
  void finish(const std::string& never_tried = "");

  [[nodiscard]] ResultsLog& log() { return log_; }
  [[nodiscard]] Progress& progress() { return progress_; }

  /// On a busy machine this is less, by what `seconds_after` will take longer.
  [[nodiscard]] double seconds_left() const;

  [[nodiscard]] bool interrupted() const { return interrupt_.caught(); }
  /// Nothing more will be measured: the time is over, Ctrl-C came, or the disk is full.
  [[nodiscard]] bool stopped() const;
  /// Whether a case, or the opening of the device, went wrong.
  [[nodiscard]] bool failed() const { return failed_; }

 private:
  /// The wall-clock time that a second of one core's work has taken: over 1 on a busy machine.
  [[nodiscard]] double slowdown() const {
    return std::max(1.0, one_core_wall_us_ / one_core_cpu_us_);
  }
  Cases start_group(std::span<const Case> pending, std::size_t size, const Effort& effort);
  [[nodiscard]] double cost_limit(std::span<const Case> pending, const Effort& effort,
                                  double seconds) const;
  [[nodiscard]] bool given_up(const Case& id) const;
  void finish_group(Cases group, const Effort& effort);
  bool take_slice(const Case& id, const Effort& effort);
  bool prepare(const Case& id, const Effort& effort);
  void release();
  bool start_worker();
  void introduce(Reply greeting);
  void drop_worker();
  [[nodiscard]] Patience patience(double predicted_seconds, bool may_compile, bool cut_off);
  bool accept(const Case& id, const Reply& reply, double started);
  void count_lost(double since);
  void tell_failure(const std::string& note, const std::string& sentence);

  SupervisorOptions options_;
  double hang_seconds_;
  InterruptCatcher interrupt_;
  Progress progress_;
  double deadline_;
  double stage_end_;
  double leads_end_ = 0;
  bool ignores_time_;
  ResultsLog log_;
  CostModel costs_;
  Catalog paths_;
  std::optional<Worker> worker_;
  /// With the time of each one's fastest call.
  std::map<Case, double> prepared_;
  /// Of the repetitions that are under way.
  std::map<Case, std::vector<Repetition>> open_slices_;
  std::set<Case> left_out_;
  std::string cut_short_;
  Refusals refusals_;
  std::string last_refusal_;
  /// For each operation and path, the failures since its last good case.
  std::map<std::pair<Operation, std::string>, Cases> failures_in_a_row_;
  double seconds_lost_ = 0;
  bool told_skips_ = false;
  bool file_is_full_ = false;
  bool device_lost_ = false;
  bool failed_ = false;
  // It starts as if from some undisturbed repetitions, so that the first few cannot decide it.
  double one_core_wall_us_ = 1e5;
  double one_core_cpu_us_ = 1e5;
};

}  // namespace breakeven
