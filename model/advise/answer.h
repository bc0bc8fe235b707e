// A workload's answer at one count of streams, for a caller that asks at many.
#pragma once

#include "breakeven/answer.h"
#include "model/predict/workload.h"

namespace breakeven {

/// `advise` without the crossover and the capacities, whose searches take most of its time.
Answer answer_at(const Profile& profile, const WorkloadModel& model, const Workload& workload,
                 const Usage& usage, int streams);

}  // namespace breakeven
