// A progress bar with the time left, on standard error.
#pragma once

#include <string>

namespace breakeven {

/// Where standard error is no terminal, it prints one line for each stage instead.
class Progress {
 public:
  /// The work ends within `seconds` from now.
  explicit Progress(double seconds);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void stage(const std::string& name);
  /// Draws the bar, unless it has just been drawn.
  void tick();
  /// Takes the bar away, so that other text can be printed.
  void clear();

 private:
  double start_;
  double seconds_;
  bool terminal_;
  std::string stage_;
  double drawn_at_ = 0;
  bool visible_ = false;
};

}  // namespace breakeven
