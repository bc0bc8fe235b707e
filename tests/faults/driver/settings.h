// The faults that were asked for, as words in the environment variable BREAKEVEN_FAULTS:
//
//   call=clFinish    the function to act on; "any" is every function that can fail
//   kernel=PREFIX    only its calls on a kernel whose name starts so
//   at=N, from=N     only its Nth call, or the Nth and all later ones (default: every call)
//   error=-5         return this error, and null where the function returns an object
//   hang, crash      never return; die of SIGSEGV
//   ignore           do nothing and report success: wrong results, or null with no error
//   leak=BYTES       lose this much memory
//
//   broken_compiler  every build fails with a real log    no_log    build logs are empty
//   empty_platform   the first platform has no device     no_device no platform has one
//   opencl_1_2       the device and platform are 1.2      no_svm    a 3.0 device without SVM
//   max_allocation=BYTES                                  nv_buffers  offer cl_nv_create_buffer
//   only_pocl        hide the other platforms where PoCL is installed
//   built_in, arc    make the devices act as these Intel GPUs, in this order (imitation.h)
//   first_type=N     the CL_DEVICE_TYPE of a platform's first device
//   ledger=FILE      keep the Ledger in this file
#pragma once

#include <cstdint>
#include <string>

#include "tests/faults/driver/ledger.h"

namespace breakeven::test {

struct Settings {
  std::string call;
  std::string kernel;
  std::int64_t at = 0;
  std::int64_t from = 0;
  std::int64_t error = 0;
  std::int64_t leak = 0;
  std::int64_t max_allocation = 0;
  std::int64_t first_type = 0;
  bool hang = false;
  bool crash = false;
  bool ignore = false;
  bool broken_compiler = false;
  bool no_log = false;
  bool empty_platform = false;
  bool no_device = false;
  bool opencl_1_2 = false;
  bool no_svm = false;
  bool nv_buffers = false;
  bool only_pocl = false;
  bool built_in = false;
  bool arc = false;
  Ledger* ledger = nullptr;
};

/// Aborts on an unknown word, so that a misspelt fault cannot pass as a survived one.
const Settings& settings();

}  // namespace breakeven::test
