#include "bench/timing/reporter.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iostream>
#include <sstream>
#include <utility>

#include "breakeven/error.h"
#include "support/files.h"
#include "support/own_files.h"
#include "support/statistics.h"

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
    std::vector<double> values(repetitions.size());
    std::transform(repetitions.begin(), repetitions.end(), values.begin(), value_of);
    return median(values);
  };
  const double scale =
      static_cast<double>(row.iterations) / static_cast<double>(repetitions.front().iterations);
  row.real_accumulated_time =
      scale * median_of([](const Row& r) { return r.real_accumulated_time; });
  row.cpu_accumulated_time = scale * median_of([](const Row& r) { return r.cpu_accumulated_time; });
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

}  // namespace

void mend_paced_cpu_time(Row& row) {
  const double value = row.counters.at("host_cpu_us");
  const bool relative =
      row.run_type == Row::RT_Aggregate && row.aggregate_unit == benchmark::kPercentage;
  row.cpu_accumulated_time = relative ? value : value * 1e-6 * static_cast<double>(row.iterations);
}

class Outlet {
 public:
  /// The library's own reporter for the display.
  explicit Outlet(const Flags& flags)
      : reporter_(benchmark::CreateDefaultDisplayReporter()),
        format_(flags.format),
        aggregates_only_(flags.report_aggregates_only || flags.display_aggregates_only),
        has_own_unit_(flags.has_time_unit),
        name_("the output"),
        out_(&std::cout),
        context_out_(&std::cerr) {}

  Outlet(const Flags& flags, std::ostream& file)
      : owned_(file_reporter(flags.out_format)),
        reporter_(owned_.get()),
        format_(flags.out_format),
        aggregates_only_(flags.report_aggregates_only),
        has_own_unit_(flags.has_time_unit),
        name_(flags.out),
        out_(&file),
        context_out_(&file) {}

  void start(const benchmark::BenchmarkReporter::Context& context) {
    std::ostringstream text;
    reporter_->SetOutputStream(out_);
    reporter_->SetErrorStream(&text);
    reporter_->ReportContext(context);
    reporter_->SetErrorStream(&std::cerr);
    // Debian's library says this of itself, but none of its code runs inside the timed loop.
    *context_out_ << without_line(text.str(), "Library was built as DEBUG");
    if (format_ != "csv") return;
    // The first row decides the columns, and a later one with another counter aborts. So a row
    // with every counter goes first, and only the header is kept of it.
    Row all;
    all.run_name.function_name = "every_counter";
    for (const std::string& name : counter_names()) all.counters[name] = 0;
    std::ostringstream header;
    reporter_->SetOutputStream(&header);
    reporter_->ReportRuns({all});
    reporter_->SetOutputStream(out_);
    *out_ << without_line(header.str(), all.run_name.function_name);
  }

  void report(std::vector<Row> rows, bool aggregates_follow) {
    // compare.py pairs only rows of one unit, and `breakeven run` writes microseconds.
    for (Row& row : rows) {
      if (format_ != "console" && !has_own_unit_) row.time_unit = benchmark::kMicrosecond;
      if (format_ == "csv") mend_csv_variation(row);
    }
    if (!aggregates_only_ || !aggregates_follow) reporter_->ReportRuns(rows);
    flush();
  }

  void finish() {
    reporter_->Finalize();
    flush();
    if (write_error_ == 0) return;
    throw std::runtime_error(
        fmt::format("cannot write {}: {}", printable(name_), std::strerror(write_error_)));
  }

 private:
  void flush() {
    if (!out_->flush() && write_error_ == 0) write_error_ = errno != 0 ? errno : EIO;
  }

  std::unique_ptr<benchmark::BenchmarkReporter> owned_;
  benchmark::BenchmarkReporter* reporter_;
  std::string format_;
  bool aggregates_only_;
  bool has_own_unit_;
  std::string name_;
  std::ostream* out_;
  std::ostream* context_out_;
  int write_error_ = 0;
};

JoinedReporter::JoinedReporter(const Flags& flags, const std::vector<CaseTimer>& timers)
    : timers_(&timers) {
  const std::size_t suffix = flags.repetitions > 1 ? std::strlen("_median") : 0;
  for (std::size_t i = 0; i < timers.size(); ++i) {
    index_[timers[i].id()] = i;
    name_width_ = std::max(name_width_, case_name(timers[i].id()).size() + suffix);
  }
  outlets_.push_back(std::make_unique<Outlet>(flags));
  if (flags.out.empty()) return;
  require_replaceable(flags.out, FileKind::results);
  file_.open(flags.out);
  if (!file_) throw InputError(fmt::format("cannot write {}: {}", flags.out, std::strerror(errno)));
  outlets_.push_back(std::make_unique<Outlet>(flags, file_));
}

JoinedReporter::~JoinedReporter() = default;

bool JoinedReporter::ReportContext(const Context& context) {
  if (std::exchange(started_, true)) return true;
  Context widened = context;
  widened.name_field_width = name_width_;
  for (const auto& outlet : outlets_) outlet->start(widened);
  return true;
}

void JoinedReporter::ReportRuns(const std::vector<Run>& reported) {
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
    for (const auto& outlet : outlets_) outlet->report({failed}, false);
    return;
  }
  if (!aggregates) repetitions_ = rows;
  for (Run& row : rows) {
    if (aggregates && row.aggregate_name == "median") mend_median(row, repetitions_);
    if (timer.times_single_calls()) mend_paced_cpu_time(row);
  }
  for (const auto& outlet : outlets_) outlet->report(rows, !aggregates && rows.size() > 1);
}

void JoinedReporter::finish() {
  // The file comes first, so that it is whole even where the display has failed.
  std::for_each(outlets_.rbegin(), outlets_.rend(), [](const auto& outlet) { outlet->finish(); });
}

}  // namespace breakeven
