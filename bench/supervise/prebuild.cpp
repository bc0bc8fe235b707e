// Compiling a run's kernels on many cores, before anything is timed.
#include <atomic>
#include <deque>
#include <future>

#include "bench/supervise/supervisor.h"
#include "support/host.h"
#include "support/process/clock.h"

namespace breakeven {

int prebuild(const Cases& cases, const std::string& device, bool persistent, int children,
             const std::function<bool()>& call_off) {
  std::atomic<bool> is_over = call_off();
  const Patience patience{.call_off = [&] { return is_over.load(); }};
  std::atomic<std::size_t> next = 0;
  const auto take_cases = [&](Worker& worker) {
    int done = 0;
    if (worker.await(patience).kind != Reply::Kind::done) return done;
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
  std::deque<std::future<int>> counts;
  for (Worker& worker : workers)
    counts.push_back(std::async(std::launch::async, take_cases, std::ref(worker)));
  int done = 0;
  for (std::future<int>& count : counts) {
    constexpr std::chrono::duration<double> poll_time(poll_seconds);
    while (count.wait_for(poll_time) == std::future_status::timeout)
      is_over = call_off() || is_over;
    done += count.get();
  }
  return done;
}

void Supervisor::compile_ahead(const Cases& cases, double share) {
  // A child takes up to a third of this, on the host and on the device.
  constexpr std::int64_t child_bytes = std::int64_t{2} << 30;
  constexpr int most_children = 12;
  // Less would hardly repay opening the device again.
  constexpr int least_children = 3;
  constexpr double least_seconds = 4;
  const ContextKeys& context = log_.context();
  if (cases.empty() || context.at("device_type") == "cpu") return;
  const std::int64_t bytes =
      std::min<std::int64_t>(host_memory_bytes(), std::stoll(context.at("device_memory_bytes")));
  const auto children = static_cast<int>(
      std::min<std::int64_t>({allowed_cores(), bytes / child_bytes, most_children}));
  if (children < least_children || share * seconds_left() < least_seconds) return;
  progress_.stage("Compiling the kernels");
  const double end = now_seconds() + share * seconds_left();
  prebuild(cases, options_.device, options_.persistent, children, [&] {
    progress_.tick();
    return stopped() || now_seconds() > end;
  });
}

}  // namespace breakeven
