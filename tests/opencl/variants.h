// How many of a kernel's variants a test can afford.
#pragma once

#include "tests/support/device.h"

namespace breakeven::test {

/// A CPU's driver takes seconds to compile each variant, so a test leaves most of those that only a
/// GPU would choose to a GPU and to Oclgrind, which runs the small tests.
inline bool tries_every_variant() { return test_device()->info().type == "gpu" || small_tests(); }

}  // namespace breakeven::test
