// Compiling a run's kernels on many cores, before anything is timed.
#include <atomic>
#include <chrono>
#include <cmath>
#include <deque>
#include <future>

#include "bench/supervise/worker.h"

namespace breakeven {

int prebuild(const Cases& cases, const std::string& device, bool persistent, int children,
             const std::function<bool()>& call_off) {
  std::atomic<bool> is_over = call_off();
  const Patience patience{.idle_seconds = HUGE_VAL, .busy_seconds = HUGE_VAL, .call_off = [&] {
                            return is_over.load();
                          }};
  std::atomic<std::size_t> next = 0;
  const auto take_cases = [&](Worker& worker) {
    int done = 0;
    if (worker.greeting(patience).kind != Reply::Kind::done) return done;
    for (std::size_t i = next++; i < cases.size() && !is_over; i = next++) {
      const Reply::Kind outcome = worker.prepare(cases[i], patience).kind;
      if (outcome == Reply::Kind::refused) continue;
      if (outcome != Reply::Kind::done || worker.release(patience).kind != outcome) break;
      ++done;
    }
    return done;
  };
  // All are forked before there is a second thread.
  std::deque<Worker> workers;
  for (int i = 0; i < children; ++i) workers.emplace_back(bench_command(device, persistent, ""));
  std::vector<std::future<int>> counts;
  counts.reserve(workers.size());
  for (Worker& worker : workers) {
    counts.push_back(std::async(std::launch::async, take_cases, std::ref(worker)));
  }
  int done = 0;
  for (std::future<int>& count : counts) {
    while (count.wait_for(std::chrono::duration<double>(poll_seconds)) ==
           std::future_status::timeout) {
      if (call_off()) is_over = true;
    }
    done += count.get();
  }
  return done;
}

}  // namespace breakeven
