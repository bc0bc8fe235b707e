// How many streams a path holds in real time.
#pragma once

#include "breakeven/answer.h"
#include "model/predict/workload.h"

namespace breakeven {

/// p99 / mean of those timings that nearly fill a period; {1} where none does. One
/// timing's p99 is decided by one or two interruptions, so a capacity rests on their median.
std::vector<double> tail_factors(const std::vector<Timing>& timings, double period_us);

/// The largest measured count whose p99 is within the period; 0 without any.
std::int64_t most_streams_measured(const SizeCurve& curve, double period_us);

/// Its interval takes a bad tail (the 80th percentile) with the slow end of the time's interval,
/// and the reverse.
Capacity capacity_of(const ProfileData& data, const WorkloadModel& model, const std::string& path,
                     double period_us);

}  // namespace breakeven
