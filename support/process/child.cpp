#include "support/process/child.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <system_error>

#include "support/process/clock.h"
#include "support/process/interrupt.h"
#include "support/require.h"

namespace breakeven {

double hang_seconds(double usual) {
  const char* setting = std::getenv("BREAKEVEN_HANG_SECONDS");
  if (setting == nullptr || *setting == '\0') return usual;
  const char* end = setting + std::strlen(setting);
  double seconds = 0;
  require(
      std::from_chars(setting, end, seconds).ptr == end && std::isfinite(seconds) && seconds > 0,
      "BREAKEVEN_HANG_SECONDS: '{}' is not a positive number", setting);
  return seconds;
}

std::string exec_command(std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  execvp(words[0], words.data());
  return fmt::format("cannot run {}: {}", command[0], std::strerror(errno));
}

Channel::~Channel() { close(descriptor_); }

void Channel::send(std::string_view text) const {
  const std::string whole = fmt::format("{}\n{}", text.size(), text);
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t sent = ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::optional<std::string> Channel::poll() {
  while (true) {
    if (const std::size_t header = received_.find('\n'); header != std::string::npos) {
      const std::size_t length = std::strtoull(received_.c_str(), nullptr, 10);
      if (received_.size() - header > length) {
        std::string text = received_.substr(header + 1, length);
        received_.erase(0, header + 1 + length);
        return text;
      }
    }
    pollfd readable{.fd = descriptor_, .events = POLLIN};
    if (closed_ || ::poll(&readable, 1, static_cast<int>(poll_seconds * 1000)) <= 0) return {};
    std::array<char, 4096> bytes{};
    const ssize_t count = read(descriptor_, bytes.data(), bytes.size());
    if (count > 0) received_.append(bytes.data(), static_cast<std::size_t>(count));
    closed_ = count == 0 || (count < 0 && errno != EINTR);
  }
}

void Channel::spin_until_readable(double seconds) const {
  const double end = now_seconds() + seconds;
  pollfd readable{.fd = descriptor_, .events = POLLIN};
  while (now_seconds() < end && ::poll(&readable, 1, 0) == 0) {
  }
}

Child::Child(const std::function<int(Channel&)>& work) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot connect to a child process");
  }
  channel_.emplace(ends[0]);
  Channel childs_end(ends[1]);
  std::signal(SIGCHLD, SIG_DFL);  // Where it is inherited as ignored, no exit status can be read.
  std::fflush(nullptr);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a child process");
  }
  if (pid_ > 0) return;

  channel_.reset();
  InterruptCatcher::stop_in_child();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  // An exception must not unwind into the copy of the parent's stack.
  const int status = [&]() noexcept { return work(childs_end); }();
  std::fflush(nullptr);
  _exit(status);
}

Child::~Child() {
  if (wait_status_) return;
  kill(-pid_, SIGKILL);  // Its own children, where it leads a process group.
  kill(pid_, SIGKILL);
  // A process that is stuck inside a kernel driver cannot be waited for.
  for (int waited_ms = 0; waited_ms < 2000 && !reap(); ++waited_ms) usleep(1000);
}

bool Child::reap() {
  int status = 0;
  if (!wait_status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    wait_status_ = status;
    kill(-pid_, SIGKILL);  // What it has left running, where it led a process group.
  }
  return wait_status_.has_value();
}

std::optional<std::string> Child::poll() {
  const bool was_gone = wait_status_.has_value();
  if (auto text = channel_->poll()) return text;
  if (channel_->closed()) {
    for (int waited_ms = 0; waited_ms < poll_seconds * 1000 && !reap(); ++waited_ms) usleep(1000);
  }
  // A grandchild may hold the socket open, so a child that has gone is only polled once more.
  ended_ = reap() && (was_gone || channel_->closed());
  return {};
}

std::optional<int> Child::exit_status() const {
  const int status = *wait_status_;
  return WIFEXITED(status) ? std::optional(WEXITSTATUS(status)) : std::nullopt;
}

std::string Child::cause_of_end() const {
  if (const auto status = exit_status()) return fmt::format("exited with status {}", *status);
  const int status = *wait_status_;
  if (WTERMSIG(status) == SIGKILL) return "was killed, perhaps for lack of memory";
  return fmt::format("crashed ({})", strsignal(WTERMSIG(status)));
}

double Child::cpu_seconds() const {
  clockid_t clock{};
  return clock_getcpuclockid(pid_, &clock) == 0 ? clock_seconds(clock) : 0;
}

}  // namespace breakeven
