// A child process, and the messages that pass between it and its parent.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace breakeven {

/// Waiting is counted in polls of this length, not by the clock, so that the time for which a user
/// suspends the program does not make a hang.
inline constexpr double poll_seconds = 0.1;

/// `usual`, or the environment's BREAKEVEN_HANG_SECONDS where that is set.
double hang_seconds(double usual);

/// Replaces this process, without a shell. It returns only where that fails, with the reason.
std::string exec_command(std::vector<std::string> command);

/// One end of a socket, which it owns.
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// Any text, line breaks included, arrives as one piece. It is dropped where nobody listens.
  void send(std::string_view text) const;
  /// Empty where nothing came within `poll_seconds`, or the other side has gone.
  std::optional<std::string> poll();
  /// Waits this long for the other side without sleeping.
  void spin_until_readable(double seconds) const;
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  bool closed_ = false;
  std::string received_;
};

/// A forked child. It is killed with this object, and when the thread that made it ends.
class Child {
 public:
  /// `work` runs in the child and gives its exit status. No exit handler runs after it, since a
  /// driver's may hang.
  explicit Child(const std::function<int(Channel&)>& work);
  ~Child();

  void send(std::string_view text) const { channel_->send(text); }
  /// Empty where nothing came within `poll_seconds`.
  std::optional<std::string> poll();
  /// Whether it has gone, and `poll` has given all that it sent.
  [[nodiscard]] bool ended() const { return ended_; }
  /// Once it has ended: its exit status, or nothing where a signal ended it.
  [[nodiscard]] std::optional<int> exit_status() const;
  /// Once it has ended: "crashed (Segmentation fault)", "exited with status 3".
  [[nodiscard]] std::string cause_of_end() const;
  [[nodiscard]] double cpu_seconds() const;

 private:
  bool reap();

  std::optional<Channel> channel_;
  pid_t pid_ = 0;
  std::optional<int> wait_status_;
  bool ended_ = false;
};

}  // namespace breakeven
