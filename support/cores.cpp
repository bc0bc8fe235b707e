#include "support/cores.h"
#include "support/lists.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <string>

namespace breakeven {
namespace {

// A list such as "0-3,8".
std::set<int> read_processor_list(const std::filesystem::path& file) {
  std::set<int> numbers;
  std::ifstream list(file);
  for (int first = 0; list >> first; list.ignore()) {
    int last = first;
    if (list.peek() == '-') list.ignore() >> last;
    for (int number = first; number <= last; ++number) numbers.insert(number);
  }
  return numbers;
}

}  // namespace

std::vector<Processor> read_processors(const std::vector<int>& numbers,
                                       const std::filesystem::path& root) {
  // The cores of one kind differ by a few percent in their top clocks.
  constexpr double slow_below = 0.85;
  const std::set<int> intel_efficient = read_processor_list(root / "sys/devices/cpu_atom/cpus");
  const auto folder_of = [&](int number) {
    return root / ("sys/devices/system/cpu/cpu" + std::to_string(number));
  };
  std::vector<Processor> processors;
  for (const int number : numbers) {
    const auto siblings = read_processor_list(folder_of(number) / "topology/thread_siblings_list");
    processors.push_back(
        {number, siblings.empty() ? number : *siblings.begin(), intel_efficient.contains(number)});
  }
  // Arm tells its cores apart by their capacity, and AMD by their clocks alone.
  for (const char* file : {"cpu_capacity", "cpufreq/cpuinfo_max_freq"}) {
    std::vector<double> speeds(numbers.size());
    double fastest = 0;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      std::ifstream(folder_of(numbers[i]) / file) >> speeds[i];
      fastest = std::max(fastest, speeds[i]);
    }
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      processors[i].is_slow |= speeds[i] > 0 && speeds[i] < slow_below * fastest;
    }
  }
  return processors;
}

std::vector<int> thread_places(const std::vector<Processor>& processors, int callers) {
  std::set<int> cores;
  std::multimap<int, int> by_tier;  // Fast cores, slow cores, and further hyper-threads of either.
  for (const Processor& each : processors)
    by_tier.emplace(!cores.insert(each.core).second ? 2 : each.is_slow ? 1 : 0, each.number);
  std::vector<int> places = transformed(by_tier, [](const auto& each) { return each.second; });
  const auto caller = std::ranges::find(processors, callers, &Processor::number);
  if (caller == processors.end()) return places;
  // Swaps, so that a caller that moves displaces few workers. First it stands for its whole core.
  const int first_of_core = std::ranges::find(processors, caller->core, &Processor::core)->number;
  std::iter_swap(std::ranges::find(places, first_of_core), std::ranges::find(places, callers));
  std::iter_swap(places.begin(), std::ranges::find(places, callers));
  return places;
}

}  // namespace breakeven
