// bench by itself: Google Benchmark's reporters, joined over several calls of the library and
// mended where it errs.
#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>
#include <utility>

#include "bench/suite/footprint.h"
#include "bench/timing/program.h"
#include "bench/timing/timer.h"
#include "breakeven/error.h"
#include "support/files.h"
#include "support/own_files.h"

namespace breakeven {
namespace {

using Row = benchmark::BenchmarkReporter::Run;

std::string without_line(std::string text, const std::string& mark) {
  const std::size_t at = text.find(mark);
  const std::size_t start = text.rfind('\n', at) + 1;
  return at == text.npos ? text : text.erase(start, text.find('\n', at) + 1 - start);
}

std::unique_ptr<benchmark::BenchmarkReporter> file_reporter(const std::string& format) {
  if (format == "json") return std::make_unique<benchmark::JSONReporter>();
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  if (format == "csv")
    return std::unique_ptr<benchmark::BenchmarkReporter>(new benchmark::CSVReporter);
#pragma GCC diagnostic pop
  return std::make_unique<benchmark::ConsoleReporter>(benchmark::ConsoleReporter::OO_None);
}

// Version 1.8 replaced `error_occurred` with `skipped`.
template <typename AnyRow>
bool has_failed(const AnyRow& row) {
  if constexpr (requires { row.skipped; }) {
    return row.skipped != 0;
  } else {
    return row.error_occurred;
  }
}

// Version 1.7 takes a wrong median of an even number of repetitions.
void mend_median(Row& row, const std::vector<Row>& repetitions) {
  const auto median_of = [&](const auto& value_of) {
    return median(transformed(repetitions, value_of));
  };
  const double scale =
      static_cast<double>(row.iterations) / static_cast<double>(repetitions.front().iterations);
  row.real_accumulated_time = scale * median_of(&Row::real_accumulated_time);
  row.cpu_accumulated_time = scale * median_of(&Row::cpu_accumulated_time);
  for (auto& counter : row.counters) {
    counter.second.value =
        median_of([&](const Row& r) { return r.counters.at(counter.first).value; });
  }
}

// Version 1.7 scales a coefficient of variation in CSV as if it were a time, so it gets one that
// scales back, in any version.
void mend_csv_variation(Row& row) {
  if (row.run_type != Row::RT_Aggregate || row.aggregate_unit != benchmark::kPercentage) return;
  const double scale =
      static_cast<double>(row.iterations) / benchmark::GetTimeUnitMultiplier(row.time_unit);
  row.aggregate_unit = benchmark::kTime;
  row.real_accumulated_time *= scale;
  row.cpu_accumulated_time *= scale;
}

// One destination, in one of the library's formats.
struct Outlet {
  benchmark::BenchmarkReporter* reporter;
  std::string format;
  bool aggregates_only;
  bool has_own_unit;
  std::string name;
  std::ostream* out;
  std::ostream* context_out;
  int write_error = 0;

  void start(const benchmark::BenchmarkReporter::Context& context) const {
    std::ostringstream text;
    reporter->SetOutputStream(out);
    reporter->SetErrorStream(&text);
    reporter->ReportContext(context);
    reporter->SetErrorStream(&std::cerr);
    // Debian's library says this of itself, but none of its code runs inside the timed loop.
    *context_out << without_line(text.str(), "Library was built as DEBUG");
    if (format != "csv") return;
    // The first row decides the columns, and a later one with another counter aborts. So a row
    // with every counter goes first, and only the header is kept of it.
    Row all;
    all.run_name.function_name = "every_counter";
    for (const char* counter :
         {"flops", "bytes_per_second", "p50_us", "p99_us", "host_cpu_us", "upload_us", "kernel_us",
          "download_us", "real_time_factor", "device_bytes"})
      all.counters[counter] = 0;
    std::ostringstream header;
    reporter->SetOutputStream(&header);
    reporter->ReportRuns({all});
    reporter->SetOutputStream(out);
    *out << without_line(header.str(), all.run_name.function_name);
  }

  void report(std::vector<Row> rows, bool aggregates_follow) {
    // compare.py pairs only rows of one unit, and `breakeven run` writes microseconds.
    for (Row& row : rows) {
      if (format != "console" && !has_own_unit) row.time_unit = benchmark::kMicrosecond;
      if (format == "csv") mend_csv_variation(row);
    }
    if (!aggregates_only || !aggregates_follow) reporter->ReportRuns(rows);
    if (!out->flush() && write_error == 0) write_error = errno != 0 ? errno : EIO;
  }

  void finish() {
    reporter->Finalize();
    if (!out->flush() && write_error == 0) write_error = errno != 0 ? errno : EIO;
    if (write_error == 0) return;
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", printable(name), std::strerror(write_error)));
  }
};

class JoinedReporter : public benchmark::BenchmarkReporter {
 public:
  /// `timers` are all that will be reported. Throws InputError where the file cannot be written.
  JoinedReporter(const Flags& flags, const std::vector<CaseTimer>& timers) : timers_(&timers) {
    const std::size_t suffix = flags.repetitions > 1 ? std::strlen("_median") : 0;
    for (std::size_t i = 0; i < timers.size(); ++i) {
      index_[timers[i].id()] = i;
      name_width_ = std::max(name_width_, case_name(timers[i].id()).size() + suffix);
    }
    outlets_.push_back({benchmark::CreateDefaultDisplayReporter(), flags.format,
                        flags.report_aggregates_only || flags.display_aggregates_only,
                        !flags.time_unit.empty(), "the output", &std::cout, &std::cerr});
    if (flags.out.empty()) return;
    require_replaceable(flags.out, FileKind::results);
    file_.open(flags.out);
    if (!file_)
      throw InputError(fmt::format("cannot write {}: {}", flags.out, std::strerror(errno)));
    of_file_ = file_reporter(flags.out_format);
    outlets_.push_back({of_file_.get(), flags.out_format, flags.report_aggregates_only,
                        !flags.time_unit.empty(), flags.out, &file_, &file_});
  }

  bool ReportContext(const Context& context) override {
    if (std::exchange(started_, true)) return true;
    Context widened = context;
    widened.name_field_width = name_width_;
    for (const Outlet& outlet : outlets_) outlet.start(widened);
    return true;
  }

  void ReportRuns(const std::vector<Run>& reported) override {
    if (reported.empty()) return;
    std::vector<Run> rows = reported;
    const std::size_t index = index_.at(*parse_case_name(rows.front().run_name.function_name));
    const CaseTimer& timer = (*timers_)[index];
    const bool aggregates = rows.front().run_type == Run::RT_Aggregate;
    for (Run& row : rows) {
      // A case keeps its name however it was run.
      row.run_name = {.function_name = row.run_name.function_name, .time_type = "real_time"};
      row.family_index = static_cast<std::int64_t>(index);
      if (const auto factor = row.counters.find("real_time_factor"); factor != row.counters.end()) {
        factor->second.flags = benchmark::Counter::kDefaults;  // A rate would print with "/s".
      }
    }

    // A case that failed in any repetition has no time at all.
    if (!timer.error().empty()) {
      if (aggregates) return;
      Run& failed = *std::find_if(rows.begin(), rows.end(), has_failed<Run>);
      failed.real_accumulated_time = failed.cpu_accumulated_time = 0;
      fmt::print(stderr, "bench: {} failed: {}\n", case_name(timer.id()), timer.error());
      for (Outlet& outlet : outlets_) outlet.report({failed}, false);
      return;
    }
    if (!aggregates) repetitions_ = rows;
    for (Run& row : rows) {
      if (aggregates && row.aggregate_name == "median") mend_median(row, repetitions_);
      timer.mend_cpu_time(row);
    }
    for (Outlet& outlet : outlets_) outlet.report(rows, !aggregates && rows.size() > 1);
  }

  /// Ends the output after the last group. Throws where some of it could not be written.
  void finish() {
    // The file comes first, so that it is whole even where the display has failed.
    std::for_each(outlets_.rbegin(), outlets_.rend(), std::mem_fn(&Outlet::finish));
  }

 private:
  const std::vector<CaseTimer>* timers_;
  std::map<Case, std::size_t> index_;
  std::size_t name_width_ = 0;
  std::ofstream file_;
  std::unique_ptr<benchmark::BenchmarkReporter> of_file_;
  std::vector<Outlet> outlets_;
  bool started_ = false;
  /// The repetitions that the next aggregates are of.
  std::vector<Run> repetitions_;
};

void time_cases(const Flags& flags, const Cases& cases, std::span<CaseTimer> waiting,
                JoinedReporter& reporter) {
  // Cases that are not interleaved need not be set up together.
  const auto group_sizes =
      flags.interleave ? memory_groups(cases) : std::vector<std::size_t>(cases.size(), 1);
  ProblemHolder problem;
  for (const std::size_t size : group_sizes) {
    const std::span<CaseTimer> group = waiting.first(size);
    waiting = waiting.subspan(size);
    for (CaseTimer& timer : group) {
      problem.hold_for(timer.id());
      timer.prepare(flags.warm_up_seconds);
      timer.register_case(flags.iterations.value_or(timer.calls_in(flags.min_seconds)),
                          flags.repetitions);
    }
    benchmark::RunSpecifiedBenchmarks(&reporter, ".");
    benchmark::ClearRegisteredBenchmarks();
    for (CaseTimer& timer : group) timer.release();
  }
  reporter.finish();
}

}  // namespace

int run_standalone(const Flags& flags, const Catalog& entries) {
  announce_crashes();
  Setup setup = open_setup(flags, entries);
  Refusals refusals;
  const Cases cases = chosen_cases(flags, setup, refusals);
  std::vector<CaseTimer> timers;
  for (const Case& id : cases) {
    timers.emplace_back(*find_entry(setup.paths, id.operation, id.path), id, setup.device,
                        CaseTimer::Tails::each_repetition);
  }
  std::optional<JoinedReporter> reporter;
  if (!flags.list) reporter.emplace(flags, timers);
  print_skip_reasons(setup.context);
  refusals.print();
  if (!reporter) {
    for (const Case& id : cases) fmt::print("{}\n", case_name(id));
    return 0;
  }
  for (const Case& id : cases) describe_case(setup.context, id);
  for (const auto& [key, value] : setup.context) benchmark::AddCustomContext(key, value);
  time_cases(flags, cases, timers, *reporter);
  const auto failed =
      std::ranges::count_if(timers, [](const CaseTimer& timer) { return !timer.error().empty(); });
  if (failed > 0) fmt::print(stderr, "bench: {} of {} cases failed\n", failed, cases.size());
  return failed > 0 ? 1 : 0;
}

}  // namespace breakeven
