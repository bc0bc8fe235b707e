// The errors that breakeven throws. Each message says what failed, on what, and what to do next.
#pragma once

#include <stdexcept>

namespace breakeven {

/// Bad usage or input. The programs exit with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A device or its driver failed. The programs exit with status 1.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A path's output is not the reference's. The programs exit with status 1.
class WrongAnswer : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace breakeven
