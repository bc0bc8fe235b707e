// What a run measured, as the model reads it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "breakeven/case.h"
#include "breakeven/workload.h"

namespace breakeven {

/// The context of a results file. A field that the file lacks is empty.
struct Machine {
  std::string cpu;
  std::string instruction_set;
  std::string device;
  std::string device_type;  ///< "gpu", "cpu", "accelerator" or "none"
  std::string driver;
  std::string breakeven_version;
  /// What the run was allowed to use; 0 where the file does not say.
  std::int64_t cores = 0;
  std::int64_t host_memory_bytes = 0;
  std::int64_t device_memory_bytes = 0;
  std::int64_t device_allocation_bytes = 0;  ///< of one buffer
  std::int64_t device_local_bytes = 0;       ///< of one work-group
};

/// Whether a device of this type is known to be no GPU, so that its times give no verdict.
inline bool is_other_than_gpu(std::string_view device_type) {
  return device_type == "cpu" || device_type == "accelerator";
}

struct Measurement {
  Case id;
  /// One finite, positive time for each repetition; never empty.
  std::vector<double> times_us;
  /// Each counter's median over the repetitions, such as "p99_us". Any may be missing.
  std::map<std::string, double> counters;

  [[nodiscard]] double median_us() const;
};

struct Results {
  Machine machine;
  /// One for each case, sorted by case.
  std::vector<Measurement> measurements;
  /// Why a path could not run on this machine, by path: the context's "unsupported:<path>" keys.
  std::map<std::string, std::string> unsupported;
  /// What the run said of itself, such as the cases it left out: the context's "note:<key>" keys.
  std::map<std::string, std::string> notes;
  /// What the reader had to skip or repair, for standard error.
  std::vector<std::string> warnings;
  /// What kind of path each is, by path: the context's "traits:<path>" keys. Older files have none.
  std::map<std::string, std::string> traits;
  /// What the run was made for, where the results tell.
  std::optional<Workload> workload;
};

/// Reads and merges Google Benchmark files, JSON or CSV. Throws InputError for a file that cannot
/// be read, is past a limit, or comes from another machine than the others.
Results read_results(const std::vector<std::filesystem::path>& files);

}  // namespace breakeven
