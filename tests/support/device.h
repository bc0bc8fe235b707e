// The device that the tests use, and how much it can take.
#pragma once

#include <cstdlib>
#include <iostream>
#include <memory>
#include <string_view>

#include "breakeven/device.h"

namespace breakeven::test {

/// The device that BREAKEVEN_TEST_DEVICE names, as --device would, or else the default one. Null
/// where there is none. The first call opens it and prints which it is.
inline const std::shared_ptr<Device>& test_device() {
  static const std::shared_ptr<Device> device = [] {
    const char* choice = std::getenv("BREAKEVEN_TEST_DEVICE");
    auto opened = open_device(choice != nullptr ? choice : "");
    std::cout << "Test device: "
              << (opened ? opened->info().name + " (" + opened->info().type + ")" : "none") << '\n'
              << std::flush;
    return opened;
  }();
  return device;
}

/// BREAKEVEN_TEST_SMALL=1 keeps the tests to small shapes, for emulators such as Oclgrind and QEMU.
inline bool small_tests() {
  const char* value = std::getenv("BREAKEVEN_TEST_SMALL");
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace breakeven::test
