// From how many keys does Thrust sort faster? docs/own-program.md has the commands.
#include <benchmark/benchmark.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <algorithm>
#include <random>
#include <vector>

static std::vector<unsigned> random_keys(std::size_t n) {
  std::vector<unsigned> keys(n);
  std::generate(keys.begin(), keys.end(), std::mt19937());
  return keys;
}

static void on_cpu(benchmark::State& state) {
  const std::vector<unsigned> keys = random_keys(state.range(0));
  std::vector<unsigned> sorted(keys.size());
  for (auto _ : state) {
    sorted = keys;
    std::sort(sorted.begin(), sorted.end());
  }
}

// Both copies are inside the loop, and the second one waits for the sort.
static void on_gpu(benchmark::State& state) {
  const std::vector<unsigned> keys = random_keys(state.range(0));
  std::vector<unsigned> sorted(keys.size());
  thrust::device_vector<unsigned> on_device(keys.size());
  for (auto _ : state) {
    thrust::copy(keys.begin(), keys.end(), on_device.begin());
    thrust::sort(on_device.begin(), on_device.end());
    thrust::copy(on_device.begin(), on_device.end(), sorted.begin());
  }
}

BENCHMARK(on_cpu)->Range(64, 1 << 20)->UseRealTime();
BENCHMARK(on_gpu)->Range(64, 1 << 20)->UseRealTime();
BENCHMARK_MAIN();
