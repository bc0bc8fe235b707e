// The subcommands of breakeven.
#pragma once

#include "support/process/command.h"

namespace breakeven {

// One file each.
void add_run(Command parent);
void add_fit(Command parent);
void add_advise(Command parent);
void add_validate(Command parent);
void add_report(Command parent);
void add_export(Command parent);
void add_layers(Command parent);
void add_ratios(Command parent);
void add_devices(Command parent);
void add_check_kernel(Command parent);
void add_time_kernel(Command parent);
void add_time_model(Command parent);
void add_time_python(Command parent);
void add_crossover(Command parent);
void add_soak(Command parent);

}  // namespace breakeven
