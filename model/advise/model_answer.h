// What the answer for a model has beyond any workload's: its runtime, and a size that it leaves
// open.
#pragma once

#include "breakeven/answer.h"
#include "cases/workload.h"
#include "model/predict/runtime.h"

namespace breakeven {

/// Gives `answer`, which has its times, the verdict of both ways to use the GPU, and its budget.
void judge_runtimes(Answer& answer, const RuntimeModel& model, const Usage& usage, int streams);

/// Its `Crossover` is over the open size.
struct SweepAnswer : Crossover {
  std::string open_size;
  /// That of every size, or else `depends`.
  Verdict verdict = Verdict::depends;
  std::map<std::int64_t, Answer> by_size;
  /// The same with the whole pass in one submission.
  Crossover in_one_submission;
};

/// Throws as `advise` does, where no size has an answer.
SweepAnswer advise_sweep(const Profile& profile, const WorkloadSweep& sweep, const Usage& usage,
                         int streams);

}  // namespace breakeven
