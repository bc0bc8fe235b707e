// Watching this process's resident memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>

namespace breakeven {

inline double mebibytes(std::int64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

/// Free memory is handed back first, so that what remains is memory that somebody still holds.
std::int64_t held_rss_bytes();

/// A thread that looks every few milliseconds, since one frame makes thousands of driver calls and
/// a fast leak could use up the machine's memory before it returns.
class MemoryGuard {
 public:
  /// `on_excess` gets a message, on the guard's thread, once the limit or half of the machine's
  /// memory is passed.
  MemoryGuard(std::int64_t limit_bytes, std::function<void(const std::string&)> on_excess);

  void lower_limit(std::int64_t bytes);

 private:
  std::atomic<std::int64_t> limit_bytes_;
  std::jthread thread_;
};

}  // namespace breakeven
