#include "bench/soak/memory.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <stdexcept>

#include "support/host.h"

namespace breakeven {
namespace {

// 0 where it cannot be read. It allocates nothing, so that looking does not change what is seen.
std::int64_t resident_bytes() {
  std::array<char, 128> pages{};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const bool was_read = read(file, pages.data(), pages.size() - 1) > 0;
  close(file);
  const char* second = std::find(pages.data(), &pages.back(), ' ');
  return was_read ? std::strtoll(second, nullptr, 10) * sysconf(_SC_PAGESIZE) : 0;
}

}  // namespace

std::int64_t held_rss_bytes() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  const std::int64_t bytes = resident_bytes();
  if (bytes == 0) throw std::runtime_error("cannot watch memory: /proc/self/statm cannot be read");
  return bytes;
}

MemoryGuard::MemoryGuard(std::int64_t limit_bytes,
                         std::function<void(const std::string&)> on_excess)
    : limit_bytes_(std::min(limit_bytes, host_memory_bytes() / 2)),
      thread_([this, on_excess = std::move(on_excess)](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          if (resident_bytes() > limit_bytes_) {
            return on_excess(fmt::format("memory leaks: the process passed its limit of {:.0f} MiB",
                                         mebibytes(limit_bytes_)));
          }
          std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
      }) {}

void MemoryGuard::lower_limit(std::int64_t bytes) {
  limit_bytes_ = std::min(limit_bytes_.load(), bytes);
}

}  // namespace breakeven
