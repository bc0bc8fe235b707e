// Calling a driver in a forked child, so that its crash or hang can be told by name.
#pragma once

#include "support/process/child.h"

namespace breakeven {

/// How the child speaks to its parent. Each call also shows that the child is alive.
struct Parent {
  /// The first character of a message.
  enum class Tag : char { step, output, returned, input_error, other_error };
  const Channel& channel;

  /// Names what comes next, to be blamed for a crash or a hang.
  void step(const std::string& name) const { tell(Tag::step, name); }
  /// Gives the text to the parent's `receive`, or else appends it to the outcome's `output`.
  void send(const std::string& text) const { tell(Tag::output, text); }
  void tell(Tag tag, const std::string& text) const { channel.send(static_cast<char>(tag) + text); }
};

struct ForkedOutcome {
  /// Empty where the work returned. Otherwise "crashed (Segmentation fault)", "hung (no answer for
  /// 30 s)" or "exited with status 3".
  std::string death;
  bool interrupted = false;        ///< by Ctrl-C or SIGTERM; `death` is then "was interrupted"
  int status = 1;                  ///< what the work returned
  std::optional<int> exit_status;  ///< where it exited instead, as after an exec
  std::string step;                ///< the last one named
  std::string output;              ///< all that was sent, also before a death
};

/// Runs `work` in a child, and kills it once it has been silent for
/// `hang_seconds(usual_hang_seconds)`. What it prints goes to standard error, since drivers print
/// too. What it throws is thrown here: an InputError as such, anything else as a DeviceError. The
/// caller must have one thread, and no driver loaded.
ForkedOutcome run_forked(const std::function<int(const Parent&)>& work, double usual_hang_seconds,
                         const std::function<void(const std::string&)>& receive = {});

}  // namespace breakeven
