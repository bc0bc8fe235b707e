// The subcommands of breakeven, and what those share that call a driver.
#pragma once

#include "support/process/command.h"
#include "support/process/forked.h"

namespace breakeven {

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

/// A driver that is silent for this long has hung. One kernel can take a minute to compile.
inline constexpr double driver_hang_seconds = 120;

inline constexpr const char* device_option_help =
    "An index or a part of a name from 'breakeven devices' (default: the best GPU)";

/// As `run_forked`, but throws where the child dies, naming its step, and with `advice` at the end.
ForkedOutcome call_driver(const std::function<int(const Parent&)>& work, double seconds,
                          std::string_view advice = "");

}  // namespace breakeven
