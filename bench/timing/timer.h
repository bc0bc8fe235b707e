// Timing one case: set up and checked once, and then entered by Google Benchmark many times.
#pragma once

#include <benchmark/benchmark.h>

#include <cmath>

#include "bench/timing/clocks.h"
#include "kernels/catalog.h"

namespace breakeven {

class CaseTimer {
 public:
  /// Whether p50_us, p99_us and host_cpu_us are of the last repetition or of all so far.
  enum class Tails { each_repetition, pooled };

  CaseTimer(const CatalogEntry& entry, Case id, DevicePtr device, Tails tails)
      : entry_(&entry), id_(std::move(id)), device_(std::move(device)), tails_(tails) {}

  /// Allocates the case, checks its answer and takes a first time, unless that is done.
  void prepare(double warm_up_seconds);
  /// Frees its memory.
  void release();
  /// How many calls fill this time.
  [[nodiscard]] std::int64_t calls_in(double seconds) const;
  /// Registers the prepared case with Google Benchmark, which must run it before it is released.
  void register_case(std::int64_t calls, int repetitions);
  /// The library's CPU time includes any pause between calls; this puts `host_cpu_us` there.
  void mend_cpu_time(benchmark::BenchmarkReporter::Run& row) const;

  [[nodiscard]] const Case& id() const { return id_; }
  /// The fastest that a call has been, once the case is prepared.
  [[nodiscard]] double call_seconds() const { return call_seconds_; }
  /// Why the case failed; it then stays failed. Otherwise empty.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  /// Whether something that is not timed comes between its calls.
  [[nodiscard]] bool times_single_calls() const { return id_.pace_us != 0 || restores_; }
  template <typename Step>
  void guarded(Step step);
  void repeat(benchmark::State& state);
  void warm_up(double least_seconds);
  void time_hot(benchmark::State& state);
  void time_paced(benchmark::State& state);
  void time_restored(benchmark::State& state);
  void set_counters(benchmark::State& state) const;

  const CatalogEntry* entry_;
  Case id_;
  DevicePtr device_;
  Tails tails_;
  std::unique_ptr<Trial> trial_;
  bool restores_ = false;
  int cycle_ = 1;  // the trial's `runs_in_cycle`
  std::string error_;
  double call_seconds_ = HUGE_VAL;
  std::map<std::string, double> trial_counters_;

  /// How many calls one sample spans: more than 1 only where the clock is too slow for one.
  int burst_ = 1;
  std::vector<double> sample_seconds_;
  ProcessCpuClock cpu_clock_;
  double cpu_seconds_ = 0;
  double wall_seconds_ = 0;
  std::int64_t calls_ = 0;
};

/// Keeps the last shape's or network's data alive, for cases of it that are not set up together.
class ProblemHolder {
 public:
  void hold_for(const Case& id);

 private:
  Case last_;
  std::shared_ptr<const void> data_;
};

/// From now on, a crash prints the running case and gives exit status 1.
void announce_crashes();
void set_running_case(const Case& id);

}  // namespace breakeven
