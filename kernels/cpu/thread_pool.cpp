#include "kernels/cpu/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "kernels/cpu/float_mode.h"
#include "support/cores.h"
#include "support/host.h"

namespace breakeven {
namespace {

class ThreadPool {
 public:
  /// It is never destroyed, so that a job may run during exit. But its workers end then, and when a
  /// plugin that holds this code is unloaded.
  static ThreadPool& shared() {
    static const struct Lifetime {
      Lifetime() {
        current = new ThreadPool;
        // A forked child has none of the workers, and perhaps their locks.
        pthread_atfork(nullptr, nullptr, [] { current = new ThreadPool(current); });
      }
      ~Lifetime() { current->end_workers(); }
    } lifetime;
    return *current;
  }

  int fit_to_mask() {
    const std::lock_guard in_use(in_use_);
    const int cores = allowed_cores();
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask) == 0 && !CPU_EQUAL(&mask, &mask_)) {
      mask_ = mask;
      std::vector<int> numbers;
      for (int number = 0; number < CPU_SETSIZE; ++number) {
        if (CPU_ISSET(number, &mask)) numbers.push_back(number);
      }
      processors_ = read_processors(numbers);
      callers_core_ = unknown_core;
    }
    while (static_cast<int>(workers_.size()) < cores - 1 && !ending_ && start_worker()) {
      callers_core_ = unknown_core;
    }
    keep_workers_apart();
    return threads_ = std::min(cores, static_cast<int>(workers_.size()) + 1);
  }

  std::vector<int> places() {
    const std::lock_guard in_use(in_use_);
    return thread_places(processors_, sched_getcpu());
  }

  void run(const PoolJob& job) {
    const std::unique_lock in_use(in_use_, std::try_to_lock);
    const int threads = in_use ? std::min(job.parts, threads_) : 1;
    alignas(128) std::atomic<int> next_part = threads;
    const Share share{job.part, job.context, job.parts > threads ? &next_part : nullptr,
                      0,        job.parts,   float_mode()};
    if (!in_use) return share.run();
    const auto helpers = workers_.begin() + (threads - 1);
    const auto any_asleep = [&] {
      return std::any_of(workers_.begin(), helpers,
                         [](Worker& each) { return each.asleep.load(); });
    };
    if (job.whole != nullptr && any_asleep() && Clock::now() > busy_until_.load(relaxed)) {
      job.whole(job.context);
      busy_until_.store(Clock::now() + spin_time, relaxed);
      return;
    }

    keep_workers_apart();
    helpers_.store(threads - 1, relaxed);
    busy_until_.store(Clock::time_point::max(), relaxed);
    Share offer = share;
    for (auto worker = workers_.begin(); worker != helpers; ++worker) {
      ++offer.first;
      worker->share = offer;
      worker->state.store(State::offered, std::memory_order_release);
    }
    if (any_asleep()) {
      {
        const std::lock_guard lock(sleep_);
        std::for_each(workers_.begin(), helpers, [](Worker& each) { each.asleep = false; });
        wake_the_others_ = true;
      }
      alarm_.notify_one();
    }
    const auto start = Clock::now();
    share.run();
    std::for_each(workers_.begin(), helpers, take_offer);
    std::for_each(workers_.begin(), helpers, wait_until_idle);
    // Fetching a large output from the workers takes the caller about as long as the job did.
    const auto end = Clock::now();
    busy_until_.store(end + spin_time + std::min<Clock::duration>(end - start, 3 * spin_time),
                      relaxed);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::microseconds spin_time{100};
  static constexpr auto relaxed = std::memory_order_relaxed;
  static constexpr int unknown_core = -2;
  static inline ThreadPool* current = nullptr;

  // The parts that one thread runs.
  struct Share {
    decltype(PoolJob::part) function;
    const void* context;
    std::atomic<int>* next;  // the first part that no thread has; null where each has only one
    int first;
    int end;
    std::uint32_t mode;  // the caller's float_mode

    void run() const {
      if (float_mode() != mode) set_float_mode(mode);
      for (int part = first; part < end;
           part = next != nullptr ? next->fetch_add(1, relaxed) : end) {
        function(context, part);
      }
    }
  };

  enum class State { idle, offered, taken };

  // Each group of fields has a pair of cache lines to itself, since lines are fetched in pairs.
  struct Worker {
    alignas(128) std::atomic<State> state{State::idle};
    Share share{};
    alignas(128) std::atomic<bool> asleep{false};
    int index = 0;
    std::thread thread;
    int core = unknown_core;
  };

  explicit ThreadPool(ThreadPool* parents = nullptr) : parents_(parents) {}

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("yield");
#endif
  }

  static void pin(Worker& worker, int core) {
    if (std::exchange(worker.core, core) == core) return;
    cpu_set_t one{};
    CPU_SET(core, &one);
    pthread_setaffinity_np(worker.thread.native_handle(), sizeof one, &one);
  }

  // Each worker gets a core of the mask other than the caller's. Left to itself, Linux in a virtual
  // machine may wake a worker on the caller's own core, since a halted core does not count as idle.
  void keep_workers_apart() {
    const int here = sched_getcpu();
    if (std::exchange(callers_core_, here) == here) return;
    const std::vector<int> places = thread_places(processors_, here);
    if (places.empty()) return;
    for (std::size_t i = 0; i < workers_.size(); ++i) {
      pin(workers_[i], places[(i + 1) % places.size()]);
    }
  }

  // Later jobs run on their callers alone. A job under way means that the process is exiting.
  void end_workers() {
    const std::unique_lock in_use(in_use_, std::try_to_lock);
    if (!in_use) return;
    {
      const std::lock_guard lock(sleep_);
      ending_ = true;
    }
    alarm_.notify_all();
    for (Worker& worker : workers_) worker.thread.join();
    workers_.clear();
    threads_ = 1;
  }

  // The worker and the caller both try; one of them runs the share.
  static bool take_offer(Worker& worker) {
    State expected = State::offered;
    if (worker.state.load(relaxed) != expected ||
        !worker.state.compare_exchange_strong(expected, State::taken, std::memory_order_acquire)) {
      return false;
    }
    worker.share.run();
    worker.state.store(State::idle, std::memory_order_release);
    return true;
  }

  static void wait_until_idle(const Worker& worker) {
    for (unsigned spins = 1; worker.state.load(std::memory_order_acquire) != State::idle; ++spins) {
      relax();
      if (spins % 2048 == 0) std::this_thread::yield();  // It may be waiting for this very core.
    }
  }

  // The wait counts from the end of the worker's last job, and not of its share. Otherwise one slow
  // share would put the other workers to sleep, and they would be late for the next job.
  bool offer_comes_soon(const Worker& worker) const {
    Clock::time_point give_up{};
    for (unsigned spins = 1; worker.state.load(relaxed) != State::offered; ++spins) {
      relax();
      if (spins % 128 != 0) continue;
      const auto now = Clock::now();
      if (spins == 128) give_up = now + spin_time;
      if (now <= give_up) continue;
      if (worker.index >= helpers_.load(relaxed)) return false;
      give_up = std::min(busy_until_.load(relaxed), now + spin_time);
      if (now > give_up) return false;
    }
    return true;
  }

  // An offer that comes just as its worker falls asleep is not lost: the caller takes it back.
  void serve(Worker& worker) {
    for (;;) {
      while (offer_comes_soon(worker)) take_offer(worker);
      std::unique_lock lock(sleep_);
      worker.asleep = true;
      while (worker.asleep && worker.state != State::offered) {
        if (ending_) return;
        alarm_.wait(lock);
        if (!std::exchange(wake_the_others_, false)) continue;
        lock.unlock();
        alarm_.notify_all();
        lock.lock();
      }
      worker.asleep = false;
    }
  }

  // False where the system allows no more threads. Signals are left to the program's own threads.
  bool start_worker() {
    Worker& worker = workers_.emplace_back();
    worker.index = static_cast<int>(workers_.size()) - 1;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = true;
    try {
      worker.thread = std::thread([this, &worker] { serve(worker); });
    } catch (const std::system_error&) {
      workers_.pop_back();
      started = false;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return started;
  }

  [[maybe_unused]] ThreadPool* parents_;  // kept reachable, for leak checkers
  std::mutex in_use_;
  std::deque<Worker> workers_;
  int threads_ = 1;
  cpu_set_t mask_{};
  std::vector<Processor> processors_;  // of the mask
  int callers_core_ = unknown_core;
  // A spin past the last job's end, and how many workers it had. Those look here only when they are
  // about to sleep, so in a hot loop the line stays with the caller.
  alignas(128) std::atomic<Clock::time_point> busy_until_{};
  std::atomic<int> helpers_{0};
  alignas(128) std::mutex sleep_;
  std::condition_variable alarm_;
  // Waking a thread can cost ten microseconds, so the caller wakes one, and that one the others.
  bool wake_the_others_ = false;
  bool ending_ = false;
};

}  // namespace

int pool_threads(int most) {
  return std::min(ThreadPool::shared().fit_to_mask(), most > 0 ? most : CPU_SETSIZE);
}

std::vector<int> pool_places() { return ThreadPool::shared().places(); }

void run_job(const PoolJob& job) {
  if (job.parts > 1) return ThreadPool::shared().run(job);
  if (job.parts == 1) job.part(job.context, 0);
}

}  // namespace breakeven
