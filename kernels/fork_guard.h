// Keeping a forked child away from its parent's driver, whose threads it lacks and would wait for.
#pragma once

#include <memory>
#include <utility>

#include "breakeven/executor.h"

namespace breakeven {

/// Comes before a driver's first call. Throws DeviceError in a child of a process that called it.
void claim_driver();

[[nodiscard]] bool driver_is_inherited();

/// Owns something that calls a driver, also as it is destroyed. In a forked child, using it throws
/// DeviceError, and it is left undestroyed.
template <typename Object>
class DriverBound {
 public:
  explicit DriverBound(std::unique_ptr<Object> object) : object_(std::move(object)) {}
  DriverBound(const DriverBound&) = delete;
  DriverBound& operator=(const DriverBound&) = delete;
  ~DriverBound() {
    if (driver_is_inherited()) static_cast<void>(object_.release());
  }

  Object* operator->() const {
    claim_driver();
    return object_.get();
  }

 private:
  std::unique_ptr<Object> object_;
};

/// The same offload, as a DriverBound.
std::unique_ptr<Executor> fork_guarded(std::unique_ptr<Executor> offload);

}  // namespace breakeven
