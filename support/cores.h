// Which logical processors are hyper-threads of one core, and which cores are slow.
#pragma once

#include <filesystem>
#include <vector>

namespace breakeven {

struct Processor {
  int number;  ///< as an affinity mask has it
  int core;    ///< the lowest number among the hyper-threads of its core
  bool is_slow = false;
};

/// What /sys under `root` says of these processors. Where it says nothing, each is a fast core.
std::vector<Processor> read_processors(const std::vector<int>& numbers,
                                       const std::filesystem::path& root = "/");

/// Where the threads of a job go, the first ones first: one on each fast core, one on each slow
/// core, and only then on further hyper-threads. The first is `callers`, if that is among them.
std::vector<int> thread_places(const std::vector<Processor>& processors, int callers);

}  // namespace breakeven
