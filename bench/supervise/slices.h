// Taking a repetition in several short slices. A core's speed can flip from one moment to the
// next, as when another virtual machine uses its sibling thread. Short slices that are spread over
// time average that out, and paths that are timed back to back meet the same luck.
#pragma once

#include <random>

#include "bench/suite/selection.h"
#include "bench/supervise/results_log.h"

namespace breakeven {

/// One repetition of all the slices' calls, with the last slice's percentiles. A slice that took
/// over 2.5 times the median one was interrupted, and counts only in the percentiles.
Repetition joined_slices(const std::vector<Repetition>& slices);

/// Whether a case that takes `own` slices has one in this of a repetition's `rounds` rounds.
inline bool has_slice_in(int round, int rounds, int own) { return round * own % rounds < own; }

/// The default cases that are within 1.5 times of their shape's fastest, where there are several.
std::set<Case> close_racers(const std::map<Case, double>& call_seconds);

/// A random order in which each size's host paths follow one another, and then its offloads.
void shuffle_by_size(Cases& cases, std::mt19937& random);

}  // namespace breakeven
