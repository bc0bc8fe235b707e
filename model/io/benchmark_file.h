// One Google Benchmark file, gathered row by row from either of its formats.
#pragma once

#include <map>
#include <vector>

#include "breakeven/case.h"

namespace breakeven {

struct BenchmarkRow {
  std::string name;
  std::string aggregate_name;
  std::optional<double> real_time;
  std::string time_unit;
  std::optional<double> iterations;
  bool failed = false;  ///< error_occurred or skipped
  std::vector<std::pair<std::string, double>> counters;
};

/// Whether a numeric field of a row is a counter, and not Google Benchmark's own bookkeeping.
bool is_counter(std::string_view key);

/// The repetitions of one case.
struct Repetitions {
  std::vector<double> times_us;
  std::map<std::string, std::vector<double>> counters;
};

/// Gives the case that a row's name stands for, or nothing for a foreign row.
using CaseReader = std::optional<Case> (*)(std::string_view);

class BenchmarkFile {
 public:
  explicit BenchmarkFile(CaseReader case_of) : case_of_(case_of) {}

  /// The context's plain values as text, and "caches" as the list that `add_cache` made.
  [[nodiscard]] const std::map<std::string, std::string>& context() const { return context_; }

  void set_context(std::string_view key, std::string_view value);
  void add_cache(double kibibytes);
  void add_row(const BenchmarkRow& row);
  void mark_cut_off() { cut_off_ = true; }

  /// Moves the usable rows into `cases`, and returns what was skipped or repaired, as phrases.
  std::vector<std::string> move_into(std::map<Case, Repetitions>& cases);

 private:
  /// Of each case only the rows of the best kind that the file has are kept.
  enum class Kind { mean, median, repetition };
  struct Kept {
    Kind kind = Kind::mean;
    Repetitions rows;
  };
  struct Skipped {
    std::size_t count = 0;
    std::string first_name;
  };

  CaseReader case_of_;
  std::map<std::string, std::string> context_;
  std::map<Case, Kept> cases_;
  Skipped foreign_;
  Skipped failed_;
  Skipped timeless_;
  bool cut_off_ = false;
  bool only_single_iterations_ = true;
};

/// The runs in decoded text: several where they were appended, and none in another format.
std::vector<BenchmarkFile> read_benchmark_json(std::string_view text, const std::string& source,
                                               CaseReader case_of = parse_case_name);
std::vector<BenchmarkFile> read_benchmark_csv(std::string_view text, const std::string& source,
                                              CaseReader case_of = parse_case_name);

}  // namespace breakeven
