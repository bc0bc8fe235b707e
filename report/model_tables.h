// Tables about the model itself: its parameters and its accuracy.
#pragma once

#include "breakeven/profile.h"
#include "model/fit/validate.h"
#include "report/page.h"

namespace breakeven {

/// In units that a person can check against a data sheet.
void write_parameter_tables(const Profile& profile, Page& page);

void write_accuracy_table(const Validation& validation, Page& page);

/// Each path's accuracy, and the widest misses.
void write_accuracy_details(const Validation& validation, Page& page);

}  // namespace breakeven
