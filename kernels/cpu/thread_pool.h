// The process's one pool of worker threads.
#pragma once

#include <chrono>
#include <vector>

namespace breakeven {

/// After this long in a hot loop all workers are awake, even in a virtual machine.
inline constexpr std::chrono::microseconds pool_waking_time{1000};

/// The threads that a job can have, the caller's included: the caller's `allowed_cores`.
/// It starts the workers that are missing and gives each one of those cores, so ask once for each
/// executor. A job of fewer parts gets the fastest cores, and no two hyper-threads of one.
/// `most` is a further limit, or 0.
int pool_threads(int most = 0);

/// The processors of those threads, the caller's first.
std::vector<int> pool_places();

/// What `run_parts` hands to the pool. `whole` may be null.
struct PoolJob {
  int parts;
  void (*part)(const void* context, int part);
  void (*whole)(const void* context);
  const void* context;
};

void run_job(const PoolJob& job);

/// Calls `function(part)` once for each part below `parts`, and returns when all are done. It must
/// not throw. A part runs on the same thread each time, so that its data stays in that core's
/// cache, unless that thread is late: then the caller takes it. So does a caller that finds the
/// pool in use. Parts beyond the number of threads go to whichever is free. All run in the caller's
/// floating-point mode. Workers sleep 0.1 ms after a short job, and up to 0.4 ms after a long one.
template <typename Function>
void run_parts(int parts, const Function& function) {
  run_job({parts,
           [](const void* context, int part) { (*static_cast<const Function*>(context))(part); },
           nullptr, &function});
}

/// The same for a job that is too short to repay waking the workers, unless others follow it
/// closely enough to keep them awake. After an idle gap the caller runs `whole()` instead.
template <typename Function, typename Whole>
void run_parts_if_busy(int parts, const Function& function, const Whole& whole) {
  const struct Both {
    const Function& function;
    const Whole& whole;
  } both{function, whole};
  run_job({parts,
           [](const void* context, int part) { static_cast<const Both*>(context)->function(part); },
           [](const void* context) { static_cast<const Both*>(context)->whole(); }, &both});
}

}  // namespace breakeven
