// A peer's own threads, which run only from one of its calls to the next rest.
#pragma once

#include <sched.h>

#include <vector>

#include "breakeven/executor.h"
#include "kernels/cpu/thread_pool.h"

namespace breakeven {

/// Idle threads of these libraries spin for many milliseconds, which would slow the next case, so
/// they are ended. `Library` has `start_threads(places)` and `end_threads()`.
template <typename Library>
class PeerExecutor : public Executor {
 public:
  explicit PeerExecutor(int threads) : threads_(threads) {}
  ~PeerExecutor() override { PeerExecutor::rest(); }

  void rest() final {
    if (running > 1) Library::end_threads();
    running = 1;
  }

 protected:
  /// It comes before each use of the library. The threads get the cores that ours would.
  void wake() {
    if (running == threads_) return;
    rest();
    if (threads_ == 1) return;
    const std::vector<int> numbers = pool_places();
    std::vector<cpu_set_t> places(threads_);
    for (std::size_t i = 0; i < places.size() && i < numbers.size(); ++i) {
      CPU_SET(numbers[i], &places[i]);
    }
    Library::start_threads(places);
    running = threads_;
  }

 private:
  static inline int running = 1;
  int threads_;
};

}  // namespace breakeven
