#include "bench/supervise/results_log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/lists.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

constexpr std::string_view file_ending = "\n]}\n";

// A driver's build log names its temporary files, which may lie in the user's home.
std::string without_folders(const std::string& text) {
  std::string kept;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(" \"'(=", start), text.size() - 1) + 1;
    const std::string_view word(text.data() + start, end - start);
    kept += word.starts_with('/') ? word.substr(word.rfind('/') + 1) : word;
    start = end;
  }
  return kept;
}

using LoggedJson = nlohmann::ordered_json;

LoggedJson row_of(const Case& id) { return {{"name", case_name(id)}, {"run_type", "iteration"}}; }

// No time is known to more digits than these, and a run has ten thousand rows.
std::string timed_row(const Case& id, const CaseRecord& record, std::size_t index) {
  const Repetition& repetition = record.repetitions[index];
  LoggedJson row = row_of(id);
  row["iterations"] = repetition.calls;
  row["real_time"] = significant(repetition.real_us, 5);
  row["cpu_time"] = significant(repetition.cpu_us, 4);
  row["time_unit"] = "us";
  if (index > 0 && !record.counters_in_every_row) return row.dump();
  for (const auto& [name, own] : repetition.counters) {
    if (is_rate(name) && !record.counters_in_every_row) continue;
    const auto& latest = record.repetitions.back().counters;
    const double value = is_rate(name) || !latest.contains(name) ? own : latest.at(name);
    row[name] = significant(value, name == "device_bytes" ? 15 : 4);
  }
  return row.dump();
}

std::string failed_row(const Case& id, const std::string& error) {
  LoggedJson row = row_of(id);
  row["error_occurred"] = true;
  row["error_message"] = error;
  // As Google Benchmark writes them: its compare.py reads these of every row.
  row["real_time"] = row["cpu_time"] = 0;
  row["time_unit"] = "us";
  return row.dump();
}

}  // namespace

bool is_rate(const std::string& counter) {
  return counter == "flops" || counter == "bytes_per_second" || counter == "real_time_factor";
}

double CaseRecord::median_us() const {
  return median(transformed(repetitions, &Repetition::real_us));
}

ResultsLog::~ResultsLog() {
  if (descriptor_ >= 0) close(descriptor_);
}

void ResultsLog::set_context(std::string library, ContextKeys context) {
  library_ = std::move(library);
  context.merge(context_);
  context_ = std::move(context);
}

void ResultsLog::describe(const ContextKeys& context) {
  for (const auto& [key, value] : context) context_[key] = without_folders(printable(value));
  if (!context.empty()) rewrite_mirror();
}

void ResultsLog::add(const Case& id, Repetition repetition, bool counters_in_every_row) {
  if (describe_case(context_, id)) rewrite_mirror();
  const char* separator = records_.empty() ? "\n" : ",\n";
  CaseRecord& record = records_[id];
  if (record.repetitions.empty()) record.counters_in_every_row = counters_in_every_row;
  record.repetitions.push_back(std::move(repetition));
  const std::string row = timed_row(id, record, record.repetitions.size() - 1);
  row_bytes_ += row.size() + 2;
  append_to_mirror(separator + row);
}

void ResultsLog::fail(const Case& id, const std::string& error) {
  records_[id] = {.error = without_folders(printable(error))};
  rewrite_mirror();
}

const CaseRecord* ResultsLog::timed(const Case& id) const {
  const auto found = records_.find(id);
  return found == records_.end() || found->second.repetitions.empty() ? nullptr : &found->second;
}

// A row to a line, so that the mirror can grow by one.
std::string ResultsLog::text() const {
  LoggedJson context = LoggedJson::parse(library_);
  for (const auto& [key, value] : context_) context[key] = printable(value);
  std::vector<std::string> rows;
  for (const auto& [id, record] : records_) {
    if (!record.error.empty()) rows.push_back('\n' + failed_row(id, record.error));
    for (std::size_t i = 0; i < record.repetitions.size(); ++i)
      rows.push_back('\n' + timed_row(id, record, i));
  }
  return fmt::format("{{\"context\":{},\n\"benchmarks\":[{}{}", context.dump(0),
                     fmt::join(rows, ","), file_ending);
}

void ResultsLog::mirror_to(const std::filesystem::path& file) {
  write_file_atomically(file, text());
  mirror_ = file;
  rewrite_mirror();
}

void ResultsLog::rewrite_mirror() {
  if (mirror_.empty() || !write_error_.empty()) return;
  try {
    write_file_atomically(mirror_, text());
  } catch (const std::exception& error) {
    write_error_ = error.what();
    return;
  }
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = open(mirror_.c_str(), O_WRONLY | O_CLOEXEC);
}

// The row goes over the file's ending and brings a new one, so that the cost does not grow.
void ResultsLog::append_to_mirror(const std::string& row) {
  if (mirror_.empty() || !write_error_.empty()) return;
  const off_t ending_at = lseek(descriptor_, -std::ssize(file_ending), SEEK_END);
  const int error = write_all(descriptor_, row + std::string(file_ending));
  if (error == 0) return;
  write_error_ =
      fmt::format("cannot write {}: {}", printable(mirror_.string()), std::strerror(error));
  lseek(descriptor_, ending_at, SEEK_SET);
  if (ftruncate(descriptor_, ending_at + std::ssize(file_ending)) == 0)
    write_all(descriptor_, file_ending);
}

}  // namespace breakeven
