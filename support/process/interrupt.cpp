#include "support/process/interrupt.h"

#include <array>
#include <csignal>

namespace breakeven {
namespace {

constexpr std::array interrupt_signals = {SIGINT, SIGTERM, SIGHUP};
std::array<struct sigaction, interrupt_signals.size()> earlier_handlers;
int live_catchers = 0;
volatile std::sig_atomic_t interrupt_seen = 0;

void restore_handlers() {
  for (std::size_t i = 0; i < interrupt_signals.size(); ++i) {
    sigaction(interrupt_signals[i], &earlier_handlers[i], nullptr);
  }
}

}  // namespace

InterruptCatcher::InterruptCatcher() {
  if (live_catchers++ > 0) return;
  interrupt_seen = 0;
  struct sigaction handler {};
  handler.sa_handler = [](int) { interrupt_seen = 1; };
  handler.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < interrupt_signals.size(); ++i) {
    sigaction(interrupt_signals[i], &handler, &earlier_handlers[i]);
    const bool under_nohup =
        interrupt_signals[i] == SIGHUP && earlier_handlers[i].sa_handler == SIG_IGN;
    if (under_nohup) std::signal(SIGHUP, SIG_IGN);
  }
}

InterruptCatcher::~InterruptCatcher() {
  if (--live_catchers == 0) restore_handlers();
}

bool InterruptCatcher::caught() const { return interrupt_seen != 0; }

void InterruptCatcher::stop_in_child() {
  if (live_catchers > 0) restore_handlers();
  live_catchers = 0;
}

}  // namespace breakeven
