// Turning Ctrl-C into a request to stop, so that what is finished can be saved.
#pragma once

namespace breakeven {

/// While one lives, SIGINT, SIGTERM and SIGHUP do not end the process. They may nest.
class InterruptCatcher {
 public:
  InterruptCatcher();
  InterruptCatcher(const InterruptCatcher&) = delete;
  InterruptCatcher& operator=(const InterruptCatcher&) = delete;
  ~InterruptCatcher();

  /// Whether one of them has come since the outermost catcher was made.
  [[nodiscard]] bool caught() const;

  /// Gives a forked child the handlers that the process started with.
  static void stop_in_child();
};

}  // namespace breakeven
