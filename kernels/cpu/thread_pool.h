// The process's one pool of worker threads.
#pragma once

namespace breakeven {

/// The threads that a job can have, the caller's included: the cores in the caller's affinity mask.
/// It starts the workers that are missing and gives them that mask, so ask once for each executor.
int pool_threads();

/// When a job is worth waking workers that have gone to sleep, which takes tens of microseconds.
enum class Wake {
  always,
  /// Only where jobs follow each other closely enough to keep them awake. After an idle gap the
  /// caller runs every part itself.
  if_busy,
};

using PartFunction = void(const void* context, int part);
void run_parts(int parts, PartFunction* function, const void* context, Wake wake);

/// Calls `function(part)` once for each part below `parts`, and returns when all are done. It must
/// not throw. A part runs on the same thread each time, so that its data stays in that core's
/// cache, unless that thread is late: then the caller takes it. So does a caller that finds the
/// pool in use. Workers sleep once they have had no job for a tenth of a millisecond.
template <typename Function>
void run_parts(int parts, const Function& function, Wake wake = Wake::always) {
  run_parts(
      parts, [](const void* context, int part) { (*static_cast<const Function*>(context))(part); },
      &function, wake);
}

}  // namespace breakeven
