// What a supervised run has measured, as a Google Benchmark file that is whole at every moment.
#pragma once

#include <filesystem>

#include "bench/suite/context.h"

namespace breakeven {

struct Repetition {
  std::int64_t calls = 0;
  double real_us = 0;
  double cpu_us = 0;
  /// The rates are this repetition's. The others are over all of the case's repetitions so far.
  std::map<std::string, double> counters;
};

/// Whether a counter is an amount divided by the time of a call.
bool is_rate(const std::string& counter);

struct CaseRecord {
  std::vector<Repetition> repetitions;
  /// A case that failed has no repetitions.
  std::string error;
  /// Otherwise only the first row has counters, and no rates, which keeps a whole grid small enough
  /// to share.
  bool counters_in_every_row = true;

  [[nodiscard]] double median_us() const;
};

class ResultsLog {
 public:
  ResultsLog() = default;
  ResultsLog(const ResultsLog&) = delete;
  ResultsLog& operator=(const ResultsLog&) = delete;
  ~ResultsLog();

  /// `library` is a JSON object: what Google Benchmark says of the machine.
  void set_context(std::string library, ContextKeys context);
  void note(const std::string& key, const std::string& text) { describe({{"note:" + key, text}}); }
  /// Sets these keys, of which any may be a note.
  void describe(const ContextKeys& context);
  void add(const Case& id, Repetition repetition, bool counters_in_every_row);
  void fail(const Case& id, const std::string& error);

  /// From now on, every change goes to this file at once. Where one cannot, the file stays as it
  /// was before it, and `write_error` says why. Throws InputError where the file cannot be created.
  void mirror_to(const std::filesystem::path& file);
  [[nodiscard]] const std::string& write_error() const { return write_error_; }

  [[nodiscard]] const ContextKeys& context() const { return context_; }
  [[nodiscard]] const std::map<Case, CaseRecord>& records() const { return records_; }
  /// Null for a case that has no time.
  [[nodiscard]] const CaseRecord* timed(const Case& id) const;

  /// The results file, one row a line, without host names or local paths.
  [[nodiscard]] std::string text() const;
  /// About the length of `text()`.
  [[nodiscard]] std::size_t bytes() const { return row_bytes_; }

 private:
  void rewrite_mirror();
  void append_to_mirror(const std::string& row);

  std::string library_ = "{}";
  ContextKeys context_;
  std::map<Case, CaseRecord> records_;
  std::size_t row_bytes_ = 0;
  std::filesystem::path mirror_;
  int descriptor_ = -1;
  std::string write_error_;
};

}  // namespace breakeven
