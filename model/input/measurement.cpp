#include "breakeven/results.h"
#include "cases/statistics.h"

namespace breakeven {

double Measurement::median_us() const { return median(times_us); }

}  // namespace breakeven
