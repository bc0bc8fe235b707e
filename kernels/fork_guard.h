// Keeping a forked child away from its parent's driver, whose threads it lacks and would wait for.
#pragma once

#include "breakeven/network.h"

namespace breakeven {

/// Comes before a driver's first call. Throws DeviceError in a child of a process that called it.
void claim_driver();

/// The same offload. In a forked child, using it throws DeviceError, and it is left undestroyed.
std::unique_ptr<Executor> fork_guarded(std::unique_ptr<Executor> offload);
std::unique_ptr<NetworkExecutor> fork_guarded(std::unique_ptr<NetworkExecutor> offload);

}  // namespace breakeven
