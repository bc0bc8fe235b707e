// Naming the case in which a driver crashes bench.
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "bench/timing/timer.h"

namespace breakeven {
namespace {

// A signal handler may not allocate, so the message is ready beforehand.
std::array<char, 400> crash_message = {"bench: crashed while it opened the device\n"};

void tell_crash(int /*signal*/) {
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, crash_message.data(), std::strlen(crash_message.data()));
  _exit(1);
}

}  // namespace

void announce_crashes() {
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGABRT}) {
    // A sanitizer's own handler has more to tell.
    struct sigaction earlier {};
    sigaction(signal, nullptr, &earlier);
    if (earlier.sa_handler == SIG_DFL) std::signal(signal, tell_crash);
  }
}

void set_running_case(const Case& id) {
  std::snprintf(crash_message.data(), crash_message.size(),
                "bench: crashed in %s ('breakeven run' goes on after a crash)\n",
                case_name(id).c_str());
}

}  // namespace breakeven
