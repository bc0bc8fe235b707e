#include "support/process/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "support/process/clock.h"

namespace breakeven {

Progress::Progress(double seconds)
    : start_(now_seconds()), seconds_(seconds), terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::stage(const std::string& name) {
  if (name == stage_) return;
  stage_ = name;
  if (!terminal_) std::fprintf(stderr, "[%3.0f s] %s\n", now_seconds() - start_, name.c_str());
  clear();
  tick();
}

void Progress::tick() {
  const double now = now_seconds();
  if (!terminal_ || (visible_ && now - drawn_at_ < 0.25)) return;
  drawn_at_ = now;
  visible_ = true;
  constexpr int bar_width = 20;
  const double done = std::min(0.99, (now - start_) / seconds_);
  const auto left = std::max(1L, std::lround(start_ + seconds_ - now));
  std::string line = fmt::format("[{:<{}}] {:2.0f}%  at most {}:{:02} left  {}",
                                 std::string(static_cast<int>(done * bar_width), '#'), bar_width,
                                 done * 100, left / 60, left % 60, stage_);
  // A line that wraps could not be drawn over.
  winsize window{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  line.resize(std::min<std::size_t>(line.size(), (known ? window.ws_col : 80) - 1));
  std::fprintf(stderr, "\r%s\033[K", line.c_str());
}

void Progress::clear() {
  if (visible_) std::fputs("\r\033[K", stderr);
  visible_ = false;
}

}  // namespace breakeven
