// What only the CPU paths have: the thread pool, the splits over it, and the floor.
#include <gmock/gmock.h>
#include <sched.h>
#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <ctime>
#include <set>
#include <thread>

#include "kernels/catalog.h"
#include "kernels/cpu/float_mode.h"
#include "kernels/cpu/one_core.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/cpu/threads.h"
#include "support/host.h"
#include "tests/matvec/guarded_call.h"

namespace breakeven::test {
namespace {

using namespace std::chrono_literals;

// The threads that ran a job's parts. The caller stays in part 0 until `patience` is over or all
// other parts have run.
std::vector<std::thread::id> threads_of_job(int parts, std::chrono::milliseconds patience) {
  std::vector<std::thread::id> threads(parts);
  std::atomic<int> done = 0;
  const auto give_up = std::chrono::steady_clock::now() + patience;
  const auto part = [&](int number) {
    threads[number] = std::this_thread::get_id();
    for (++done; number == 0 && done < parts && std::chrono::steady_clock::now() < give_up;) {
      std::this_thread::yield();
    }
  };
  run_parts(parts, part);
  return threads;
}

// The workers are asleep once the process has used next to no processor time for a while.
bool workers_fall_asleep() {
  for (int attempt = 0; attempt < 100; ++attempt) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(50ms);
    if (std::clock() - before < CLOCKS_PER_SEC / 1000) return true;
  }
  return false;
}

TEST(cpu_pool, runs_every_part_once_for_many_callers) {
  pool_threads();
  const auto caller = [] {
    for (int job = 0; job < 2000; ++job) {
      std::vector<int> runs(job % 40);
      run_parts(static_cast<int>(runs.size()), [&](int part) { ++runs[part]; });
      ASSERT_THAT(runs, testing::Each(1));
    }
  };
  const std::jthread first(caller);
  const std::jthread second(caller);
}

TEST(cpu_pool, uses_all_allowed_cores_and_then_sleeps) {
  if (allowed_cores() == 1) GTEST_SKIP() << "only one core is allowed";
  const int threads = pool_threads();
  ASSERT_EQ(threads, allowed_cores());
  ASSERT_TRUE(workers_fall_asleep());
  const auto used = threads_of_job(threads, 10s);
  EXPECT_EQ(std::set(used.begin(), used.end()).size(), threads);
  EXPECT_TRUE(workers_fall_asleep());
}

TEST(cpu_pool, leaves_workers_asleep_for_a_lone_short_job) {
  if (allowed_cores() == 1) GTEST_SKIP() << "only one core is allowed";
  const int threads = pool_threads();
  ASSERT_TRUE(workers_fall_asleep());
  std::atomic<int> parts = 0;
  int wholes = 0;
  const auto job = [&] {
    run_parts_if_busy(
        threads, [&](int) { ++parts; }, [&] { ++wholes; });
  };
  job();
  EXPECT_EQ(wholes, 1);
  EXPECT_EQ(parts, 0);
  for (int again = 0; again < 1000 && parts == 0; ++again) job();
  EXPECT_EQ(parts, threads) << "a hot loop must wake them";
}

TEST(cpu_pool, keeps_a_woken_worker_awake_until_the_job_ends) {
  if (allowed_cores() == 1) GTEST_SKIP() << "only one core is allowed";
  pool_threads();
  // How often the worker has slept, from a job in which the caller goes on for `longer` after it.
  const auto sleeps_in_job = [](std::chrono::milliseconds longer) {
    std::atomic<long> sleeps = -1;
    run_parts(2, [&](int part) {
      if (part == 1) {
        rusage usage{};
        getrusage(RUSAGE_THREAD, &usage);
        sleeps = usage.ru_nvcsw;
        return;
      }
      for (int wait = 0; wait < 10000 && sleeps < 0; ++wait) std::this_thread::sleep_for(1ms);
      std::this_thread::sleep_for(longer);
    });
    return sleeps.load();
  };
  // An interruption between the two jobs lets it sleep, so one try without sleep is the proof.
  bool stayed_awake = false;
  for (int attempt = 0; attempt < 50 && !stayed_awake; ++attempt) {
    ASSERT_TRUE(workers_fall_asleep());
    const long before = sleeps_in_job(5ms);
    stayed_awake = sleeps_in_job(0ms) == before;
  }
  EXPECT_TRUE(stayed_awake);
}

TEST(cpu_pool, keeps_splitting_a_hot_loop_whose_shares_are_uneven) {
  if (allowed_cores() == 1) GTEST_SKIP() << "only one core is allowed";
  pool_threads();
  const auto slow_caller = [](int part) {
    if (part == 0) std::this_thread::sleep_for(2ms);
  };
  // An interruption between two jobs is an idle gap, so one unbroken series is the proof.
  int in_a_row = 0;
  for (int job = 0; job < 500 && in_a_row < 8; ++job) {
    ++in_a_row;
    run_parts_if_busy(2, slow_caller, [&] { in_a_row = 0; });
  }
  EXPECT_EQ(in_a_row, 8);
}

TEST(cpu_pool, follows_the_affinity_mask) {
  const int all = pool_threads();
  std::jthread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(pool_threads(), 1);
    EXPECT_THAT(threads_of_job(4, 20ms), testing::Each(std::this_thread::get_id()));
  }).join();
  EXPECT_EQ(pool_threads(), all);
}

TEST(cpu_pool, gives_a_slow_threads_further_parts_to_the_others) {
  if (allowed_cores() == 1) GTEST_SKIP() << "only one core is allowed";
  const auto used = threads_of_job(4 * pool_threads(), 10s);
  EXPECT_EQ(std::count(used.begin(), used.end(), std::this_thread::get_id()), 1);
}

TEST(cpu_pool, workers_flush_denormals_when_the_caller_does) {
  if (allowed_cores() == 1) GTEST_SKIP() << "only one core is allowed";
  pool_threads();
#if defined(__x86_64__)
  constexpr std::uint32_t flush_to_zero = 0x8040;
#else
  constexpr std::uint32_t flush_to_zero = 1 << 24;
#endif
  const std::uint32_t usual = float_mode();
  for (const bool flushes : {true, false}) {
    std::atomic<int> flushed = -1;
    set_float_mode(flushes ? usual | flush_to_zero : usual);
    run_parts(2, [&](int part) {
      const volatile float tiny = 1e-20F;
      if (part == 1) flushed = tiny * tiny == 0 ? 1 : 0;
      for (int wait = 0; wait < 10000 && flushed < 0; ++wait) std::this_thread::sleep_for(1ms);
    });
    EXPECT_EQ(flushed, flushes ? 1 : 0);
  }
}

TEST(cpu_split, is_right_however_the_product_is_cut) {
  pool_threads();
  const WeightFormat& bytes = weight_format("int8");
  const WeightFormat& halves = weight_format("float16");
  for (const Shape& shape :
       {Shape::dense(1, 1), Shape::dense(100, 37), Shape::dense(35, 50, 9).with_batch(7),
        Shape::dense(2100, 5, 2200).with_batch(2), Shape::sparse(17, 3, 0.2),
        Shape::sparse(300, 20, 0.3).with_batch(5), Shape::dense(100, 37).with_format(bytes),
        Shape::dense(41, 50).with_batch(7).with_format(bytes),
        Shape::sparse(300, 21, 0.3).with_batch(5).with_format(bytes),
        Shape::dense(35, 50, 40).with_batch(7).with_format(halves),
        Shape::dense(4200, 3).with_format(halves)}) {
    const GuardedCall call(shape);
    for (const Split split :
         {Split{2, 1, 1}, {1, 3, 1}, {1, 1, 4}, {16, 1, 1}, {3, 2, 2}, {2, 1, 2, 3, 2}}) {
      for (const Wake wake : {Wake::always, Wake::if_busy}) {
        const auto make = [&](const Matrix& of) { return make_split_executor(of, split, wake); };
        EXPECT_TRUE(call.check(make, {1, 2, 3}));
      }
    }
  }
}

TEST(cpu_split, cuts_the_long_side) {
  EXPECT_EQ(choose_split(Shape::dense(4096, 64), 8).rows, 8);
  EXPECT_EQ(choose_split(Shape::dense(16, 100'000), 8).cols, 8);
  EXPECT_EQ(choose_split(Shape::dense(48, 16).with_batch(4096), 8).streams, 8);
  EXPECT_EQ(choose_split(Shape::sparse(16, 100'000, 0.5), 8).cols, 1);
}

TEST(cpu_split, gives_whole_streams_of_a_small_matrix_and_whole_rows_of_a_large_one) {
  EXPECT_EQ(choose_split(Shape::dense(512, 16).with_batch(256), 16).streams, 16);
  EXPECT_EQ(choose_split(Shape::dense(64, 768).with_batch(128), 16).streams, 16);
  EXPECT_EQ(choose_split(Shape::dense(2048, 2048).with_batch(32), 16).rows, 16);
}

TEST(cpu_split, cuts_pieces_only_where_each_is_long) {
  const Split large = choose_split(Shape::dense(4096, 4096).with_batch(8), 16);
  EXPECT_EQ(large.rows * large.row_pieces, 4096 / 32);
  EXPECT_GT(choose_split(Shape::dense(64, 576).with_batch(3136), 16).stream_pieces, 1);
  for (const Shape& shape : {Shape::dense(4096, 4096), Shape::dense(1152, 128).with_batch(16)}) {
    const Split split = choose_split(shape, 16);
    EXPECT_EQ(split.row_pieces * split.stream_pieces, 1) << shape.text();
  }
}

TEST(cpu_operator_rates, reach_every_value_on_one_core_and_on_all) {
  for (const Operation operation : {Operation::relu, Operation::sigmoid}) {
    for (const char* path : {"cpu_simd", "cpu_threads"}) {
      const CatalogEntry* entry = find_entry(catalog(), operation, path);
      ASSERT_NE(entry, nullptr);
      const Case id{.operation = operation, .path = path, .bytes = 100'001};
      EXPECT_EQ(parse_case_name(case_name(id)), id);
      EXPECT_NO_THROW(prepare_trial(*entry, id, nullptr)->check()) << case_name(id);
    }
  }
}

TEST(cpu_read_memory, reads_every_float) {
  const CatalogEntry* entry = find_entry(catalog(), Operation::read_memory, "cpu_simd");
  ASSERT_NE(entry, nullptr);
  const Case id{.operation = Operation::read_memory, .path = "cpu_simd", .bytes = 5'000'001};
  EXPECT_NO_THROW(prepare_trial(*entry, id, nullptr)->check());
  for (const InstructionSet set : all_instruction_sets) {
    for (int count = 0; has_set(set) && count < 300; ++count) {
      const std::vector<float> ones(count, 1);
      ASSERT_EQ(table_for<CpuKernels>(set).sum(ones.data(), count), count) << set_name(set);
    }
  }
}

// The tests of all paths are worth only as much as these checks.
TEST(cpu_guarded_call, notices_a_wrong_executor) {
  const GuardedCall call(Shape::dense(17, 3));
  const auto with_fault = [&](void (*fault)(float* out)) {
    return call.check([=](const Matrix& matrix) {
      return executor_of([=, right = make_scalar_executor(matrix)](float* out, const float* x) {
        right->run(out, x);
        fault(out);
      });
    });
  };
  EXPECT_TRUE(with_fault([](float*) {}));
  EXPECT_FALSE(with_fault([](float* out) { out[16] += 1e-3F; }));
  EXPECT_FALSE(with_fault([](float* out) { out[17] += 0.0F; }));
  EXPECT_FALSE(with_fault([](float* out) { out[-1] = 1; }));
}

}  // namespace
}  // namespace breakeven::test
