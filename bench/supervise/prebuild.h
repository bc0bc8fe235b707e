// Compiling a run's kernels on many cores, before anything is timed.
#pragma once

#include <functional>
#include <string>

#include "bench/suite/selection.h"

namespace breakeven {

/// Sets each case up once, in one of `children` processes that run at the same time, so that the
/// driver's cache on disk has its kernels. A failure is left for the measuring to find and name.
/// `call_off` is asked ten times a second. Returns the number of cases that were set up.
int prebuild(const Cases& cases, const std::string& device, bool persistent, int children,
             const std::function<bool()>& call_off);

}  // namespace breakeven
