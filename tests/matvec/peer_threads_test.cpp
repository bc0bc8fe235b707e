// A peer's threads must be gone before another case is timed.
#include <gtest/gtest.h>
#include <sched.h>

#include <filesystem>
#include <thread>

#include "kernels/cpu/thread_pool.h"
#include "kernels/peers/peers.h"

namespace breakeven::test {
namespace {

auto threads_of_process() {
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
}

// A thread that has been told to end takes a moment to do so.
bool threads_fall_to(std::ptrdiff_t count) {
  for (int wait = 0; wait < 1000 && threads_of_process() > count; ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return threads_of_process() <= count;
}

class threaded_peer : public testing::TestWithParam<const char*> {};

TEST_P(threaded_peer, has_threads_only_until_it_rests) {
  const CatalogEntry* entry = find_entry(catalog_with_peers(), Operation::dense, GetParam());
  if (entry == nullptr || !path_skip_reason(*entry, nullptr).empty() || pool_threads() == 1) {
    GTEST_SKIP() << "it needs the library and two cores";
  }
  cpu_set_t cores;
  ASSERT_EQ(sched_getaffinity(0, sizeof cores, &cores), 0);
  const Shape shape = Shape::dense(256, 128).with_batch(64);
  const auto trial = prepare_trial(*entry, matvec_case(GetParam(), shape), nullptr);
  for (int round = 0; round < 2; ++round) {
    trial->run();
    const auto busy = threads_of_process();
    trial->rest();
    EXPECT_TRUE(threads_fall_to(busy - (pool_threads() - 1)));
  }
  EXPECT_NO_THROW(trial->check());
  cpu_set_t after;
  ASSERT_EQ(sched_getaffinity(0, sizeof after, &after), 0);
  EXPECT_TRUE(CPU_EQUAL(&cores, &after));
}

INSTANTIATE_TEST_SUITE_P(cpu, threaded_peer,
                         testing::Values("cpu_openblas_threads", "cpu_onednn_threads"));

}  // namespace
}  // namespace breakeven::test
