// The cases that a soak runs, and calls whose results are checked.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/catalog.h"

namespace breakeven {

struct SoakCase {
  const CatalogEntry* entry;
  Case id;
};

/// A few shapes on each path that this machine can run, with every way to hand over their data.
/// With no `paths`, those are our own. Throws InputError for a path that is unknown or cannot run.
std::vector<SoakCase> soak_cases(const std::vector<std::string>& paths, bool persistent,
                                 const DeviceInfo* device);

/// One case's buffers, which live as long as this does.
class CheckedCalls {
 public:
  CheckedCalls() = default;
  CheckedCalls(const CheckedCalls&) = delete;
  CheckedCalls& operator=(const CheckedCalls&) = delete;
  virtual ~CheckedCalls() = default;

  /// Makes one call and returns its time, without the check's. Throws WrongAnswer and DeviceError.
  virtual double call_us() = 0;
};

std::unique_ptr<CheckedCalls> make_checked_calls(const SoakCase& soaked, const DevicePtr& device);

}  // namespace breakeven
