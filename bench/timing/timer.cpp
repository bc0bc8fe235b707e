#include "bench/timing/timer.h"

#include <algorithm>

#include "cases/operation.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/matvec_trial.h"
#include "kernels/network/network_trial.h"

namespace breakeven {

// A call of this length warms the caches itself.
constexpr double too_long_to_cool_seconds = 0.03;

template <typename Step>
void CaseTimer::guarded(Step step) {
  if (!error_.empty()) return;
  set_running_case(id_);
  try {
    step();
  } catch (const std::bad_alloc&) {
    error_ = "out of memory";
  } catch (const std::exception& error) {
    error_ = *error.what() != '\0' ? error.what() : "unknown error";
  }
  if (!error_.empty()) trial_.reset();
}

void CaseTimer::release() {
  guarded([&] { trial_.reset(); });
}

void CaseTimer::prepare(double warm_up_seconds) {
  if (trial_) return;
  guarded([&] {
    trial_ = prepare_trial(*entry_, id_, device_);
    restores_ = trial_->needs_restoring();
    cycle_ = trial_->runs_in_cycle();
    trial_->check();
    // Twice, so that one interruption cannot spoil the estimate.
    warm_up(warm_up_seconds);
    if (call_seconds_ < too_long_to_cool_seconds) warm_up(0);
    // A sample that is not several times the clock's cost says little about the call.
    if (id_.pace_us == 0 && !restores_)
      burst_ = 1 + static_cast<int>(8 * clock_cost_seconds() / call_seconds_);
    cpu_clock_.find_threads();
    trial_counters_ = trial_->counters();
    trial_->rest();
  });
}

// Other cases have cooled the caches, and a thread pool or a persistent kernel may have gone to
// sleep. It takes 0.2 ms, and up to 4 ms to make four calls.
void CaseTimer::warm_up(double least_seconds) {
  const auto start = CallClock::now();
  auto last = start;
  // Calls that are shorter than a reading of the clock are timed several together.
  for (int round = 1, calls = cycle_;; ++round) {
    for (int i = 0; i < calls; ++i) {
      if (restores_) trial_->restore();
      trial_->run();
    }
    const auto now = CallClock::now();
    const double taken = seconds_between(last, now);
    if (taken > 0) call_seconds_ = std::min(call_seconds_, taken / calls);
    if (taken < 20e-6) calls *= 2;
    last = now;
    if (seconds_between(start, now) > std::max(least_seconds, round < 4 ? 4e-3 : 0.2e-3)) return;
  }
}

void CaseTimer::time_hot(benchmark::State& state) {
  Trial& trial = *trial_;
  // Single calls are timed inside the loop only where the clock adds under a quarter of a percent.
  const bool inside = call_seconds_ > 400 * clock_cost_seconds();
  const auto calls = static_cast<std::size_t>(state.max_iterations);
  const std::size_t most_outside = tails_ == Tails::pooled ? 200 : 1000;
  const std::size_t samples =
      inside
          ? calls
          : std::clamp<std::size_t>(calls / burst_, 1, std::max<std::size_t>(most_outside, cycle_));
  std::vector<CallClock::time_point> stamps(samples + 1);
  auto stamp = stamps.begin();

  const double cpu_before = cpu_clock_.seconds();
  const auto start = CallClock::now();
  if (inside) {
    for ([[maybe_unused]] auto call : state) {
      if (stamp == stamps.begin()) *stamp = CallClock::now();
      trial.run();
      *++stamp = CallClock::now();
    }
  } else {
    for ([[maybe_unused]] auto call : state) trial.run();
  }
  const auto end = CallClock::now();
  const double cpu_used = cpu_clock_.seconds() - cpu_before;
  wall_seconds_ += seconds_between(start, end);
  // Threads also ran while the CPU clock was read.
  cpu_seconds_ += cpu_used * seconds_between(start, end) / seconds_between(start, CallClock::now());

  if (!inside) {
    for (*stamp = CallClock::now(); ++stamp != stamps.end(); *stamp = CallClock::now()) {
      for (int i = 0; i < burst_; ++i) trial.run();
    }
  }
  for (std::size_t i = 0; i < samples; ++i) {
    sample_seconds_.push_back(seconds_between(stamps[i], stamps[i + 1]) * (inside ? burst_ : 1));
  }
  if (inside && cycle_ == 1)
    call_seconds_ = std::min(call_seconds_, sample_seconds_.back() / burst_);
}

void CaseTimer::time_paced(benchmark::State& state) {
  const auto other_threads_seconds = [&] { return cpu_clock_.seconds() - thread_cpu_seconds(); };
  const double others_before = other_threads_seconds();
  auto start = CallClock::now();
  for ([[maybe_unused]] auto call : state) {
    wait_until(start + std::chrono::microseconds(id_.pace_us));
    const double cpu_before = thread_cpu_seconds();
    start = CallClock::now();
    trial_->run();
    const double taken = seconds_between(start, CallClock::now());
    // Reading the CPU clock is a system call, which when cold takes longer than many a product.
    cpu_seconds_ += std::min(taken, thread_cpu_seconds() - cpu_before);
    sample_seconds_.push_back(taken);
    state.SetIterationTime(std::max(taken - clock_cost_seconds(), call_seconds_ / 2));
  }
  cpu_seconds_ += std::max(0.0, other_threads_seconds() - others_before);
}

void CaseTimer::time_restored(benchmark::State& state) {
  const double cpu_before = cpu_clock_.seconds();
  const auto first = CallClock::now();
  double timed = 0;
  for ([[maybe_unused]] auto call : state) {
    trial_->restore();
    const auto start = CallClock::now();
    trial_->run();
    const double taken = seconds_between(start, CallClock::now());
    timed += taken;
    sample_seconds_.push_back(taken);
    state.SetIterationTime(std::max(taken - clock_cost_seconds(), taken / 4));
  }
  const double cpu_used = cpu_clock_.seconds() - cpu_before;
  wall_seconds_ += timed;
  cpu_seconds_ += cpu_used * timed / seconds_between(first, CallClock::now());
}

void CaseTimer::set_counters(benchmark::State& state) const {
  const auto rate = [&](const char* name, double each_call) {
    if (each_call == 0) return;
    state.counters[name] = {each_call, benchmark::Counter::kIsIterationInvariantRate};
  };
  const Work work = work_of(id_);
  rate("flops", 2 * work.multiply_adds);
  rate("bytes_per_second", work.bytes);
  rate("real_time_factor", work.real_time_seconds);

  // All that a slow burst took more than a usual one is laid on one of its calls.
  const double usual = median(sample_seconds_);
  const double p50 = std::max((usual - clock_cost_seconds()) / burst_,
                              std::min(usual / burst_, call_seconds_) / 2);
  state.counters["p50_us"] = p50 * 1e6;
  state.counters["p99_us"] = (p50 + quantile(sample_seconds_, 0.99) - usual) * 1e6;
  state.counters["host_cpu_us"] = std::max(0.0, cpu_seconds_) / static_cast<double>(calls_) * 1e6;
  // Both times are of the same calls, so one thread never counts as more, however slow it was.
  if (id_.operation == Operation::user && !is_offload(id_.path) && wall_seconds_ > 0)
    state.counters["cpu_threads"] = std::max(1.0, std::round(cpu_seconds_ / wall_seconds_));
  for (const auto& [name, value] : trial_counters_) state.counters[name] = value;
}

void CaseTimer::repeat(benchmark::State& state) {
  bool in_loop = false;
  guarded([&] {
    if (tails_ == Tails::each_repetition) {
      sample_seconds_.clear();
      cpu_seconds_ = wall_seconds_ = 0;
      calls_ = 0;
    }
    constexpr double waking_threads_seconds =
        std::chrono::duration<double>(pool_waking_time).count();
    if (call_seconds_ < too_long_to_cool_seconds)
      warm_up(entry_->traits().threaded ? waking_threads_seconds : 0);
    in_loop = true;
    id_.pace_us != 0 ? time_paced(state) : restores_ ? time_restored(state) : time_hot(state);
    trial_->rest();
    calls_ += state.max_iterations;
    set_counters(state);
  });
  if (error_.empty()) return;
  state.SkipWithError(error_.c_str());
  // Google Benchmark 1.7 aborts where repetitions differ in their count of iterations, as one that
  // never started its loop does.
  if (!in_loop) static_cast<void>(state.KeepRunning());
}

void CaseTimer::register_case(std::int64_t calls, int repetitions) {
  std::string name = case_name(id_);
  name.resize(name.rfind('/'));  // The library adds "/real_time".
  auto* registered = benchmark::RegisterBenchmark(
      name.c_str(), [this](benchmark::State& state) { repeat(state); });
  registered->Repetitions(repetitions);
  registered->Iterations((calls + cycle_ - 1) / cycle_ * cycle_);
  times_single_calls() ? registered->UseManualTime() : registered->UseRealTime();
}

void CaseTimer::mend_cpu_time(benchmark::BenchmarkReporter::Run& row) const {
  if (!times_single_calls()) return;
  const double value = row.counters.at("host_cpu_us");
  const bool relative = row.run_type == benchmark::BenchmarkReporter::Run::RT_Aggregate &&
                        row.aggregate_unit == benchmark::kPercentage;
  row.cpu_accumulated_time = relative ? value : value * 1e-6 * static_cast<double>(row.iterations);
}

// The library's own search for this number starts at one call and stops at the first try that is
// long enough, so one interruption leaves it timing single calls of 20 ns.
std::int64_t CaseTimer::calls_in(double seconds) const {
  constexpr double most_calls = 1e9;
  const double least_calls = id_.pace_us != 0 ? 5 : 1;
  const double calls = std::ceil(seconds / std::max(call_seconds_, id_.pace_us * 1e-6));
  return static_cast<std::int64_t>(std::clamp(calls, least_calls, most_calls));
}

void ProblemHolder::hold_for(const Case& id) try {
  if (data_ && id.shape == last_.shape && id.network == last_.network) return;
  data_.reset();
  last_ = id;
  const auto no_executor = [](const Matrix&, const Case&, const DevicePtr&) { return nullptr; };
  if (id.shape) data_ = make_matvec_trial(no_executor, matvec_case("", *id.shape), nullptr);
  if (const auto& workload = id.network.workload)
    data_ = shared_network(divided_by(*workload, common_batch(*workload)));
} catch (const std::bad_alloc&) {
  // The case itself will fail, and say so.
}

}  // namespace breakeven
