// What `breakeven run` prints when it has measured.
#pragma once

#include <string>

#include "report/report.h"

namespace breakeven {

/// It ends with a table of the workload's layers, and where offloading starts to pay.
std::string run_summary(const FittedRun& run, const Workload& workload);

}  // namespace breakeven
