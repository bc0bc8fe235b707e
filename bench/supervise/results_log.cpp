#include "bench/supervise/results_log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>

#include "cases/files.h"
#include "cases/statistics.h"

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

std::string json_string(std::string_view text) {
  std::string escaped = "\"";
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return escaped + '"';
}

std::string row_start(const Case& id) {
  return fmt::format(R"({{"name":"{}","run_type":"iteration")", case_name(id));
}

std::string timed_row(const Case& id, const CaseRecord& record, std::size_t index) {
  const Repetition& repetition = record.repetitions[index];
  std::string row =
      fmt::format(R"({},"iterations":{},"real_time":{:.5g},"cpu_time":{:.4g},"time_unit":"us")",
                  row_start(id), repetition.calls, repetition.real_us, repetition.cpu_us);
  if (index > 0 && !record.counters_in_every_row) return row + '}';
  for (const auto& [name, own] : repetition.counters) {
    if (is_rate(name) && !record.counters_in_every_row) continue;
    const auto& latest = record.repetitions.back().counters;
    const double value = is_rate(name) || !latest.contains(name) ? own : latest.at(name);
    row += fmt::format(",\"{}\":{:.{}g}", name, value, name == "device_bytes" ? 15 : 4);
  }
  return row + '}';
}

// Returns errno, or 0.
int write_at(int descriptor, std::string_view text, off_t offset) {
  while (!text.empty()) {
    const ssize_t written = pwrite(descriptor, text.data(), text.size(), offset);
    if (written < 0) return errno;
    text.remove_prefix(static_cast<std::size_t>(written));
    offset += written;
  }
  return 0;
}

}  // namespace

bool is_rate(const std::string& counter) {
  return counter == "flops" || counter == "bytes_per_second" || counter == "real_time_factor";
}

double CaseRecord::median_us() const {
  std::vector<double> times(repetitions.size());
  std::transform(repetitions.begin(), repetitions.end(), times.begin(),
                 [](const Repetition& repetition) { return repetition.real_us; });
  return median(times);
}

ResultsLog::~ResultsLog() {
  if (descriptor_ >= 0) close(descriptor_);
}

void ResultsLog::set_context(std::string library, ContextKeys context) {
  library_ = std::move(library);
  context.merge(context_);
  context_ = std::move(context);
}

void ResultsLog::note(const std::string& key, const std::string& sentence) {
  context_["note:" + key] = without_folders(printable(sentence));
  rewrite_mirror();
}

void ResultsLog::add(const Case& id, Repetition repetition, bool counters_in_every_row) {
  CaseRecord& record = records_[id];
  if (record.repetitions.empty()) record.counters_in_every_row = counters_in_every_row;
  record.repetitions.push_back(std::move(repetition));
  const std::string row = timed_row(id, record, record.repetitions.size() - 1);
  row_bytes_ += row.size() + 2;
  append_to_mirror(row);
}

void ResultsLog::fail(const Case& id, const std::string& error) {
  records_[id] = {.error = without_folders(printable(error))};
  rewrite_mirror();
}

const CaseRecord* ResultsLog::timed(const Case& id) const {
  const auto found = records_.find(id);
  return found == records_.end() || found->second.repetitions.empty() ? nullptr : &found->second;
}

std::string ResultsLog::text() const {
  std::string text = "{\"context\":" + library_.substr(0, library_.size() - 1);
  const auto next_line = [&]() -> std::string& {
    return text += text.ends_with('{') || text.ends_with('[') ? "\n" : ",\n";
  };
  for (const auto& [key, value] : context_) {
    next_line() += fmt::format("{}:{}", json_string(key), json_string(value));
  }
  text += "},\n\"benchmarks\":[";
  for (const auto& [id, record] : records_) {
    if (!record.error.empty()) {
      next_line() += fmt::format(R"({},"error_occurred":true,"error_message":{}}})", row_start(id),
                                 json_string(record.error));
    }
    for (std::size_t i = 0; i < record.repetitions.size(); ++i) {
      next_line() += timed_row(id, record, i);
    }
  }
  return text += file_ending;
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
  mirror_has_rows_ = !records_.empty();
}

// The row goes over the file's ending and brings a new one, so that the cost does not grow.
void ResultsLog::append_to_mirror(const std::string& row) {
  if (mirror_.empty() || !write_error_.empty()) return;
  const off_t size = lseek(descriptor_, 0, SEEK_END);
  const off_t ending_at = size - static_cast<off_t>(file_ending.size());
  const int error =
      write_at(descriptor_, fmt::format("{}\n{}{}", mirror_has_rows_ ? "," : "", row, file_ending),
               ending_at);
  mirror_has_rows_ = true;
  if (error == 0) return;
  write_error_ =
      fmt::format("cannot write {}: {}", printable(mirror_.string()), std::strerror(error));
  if (ftruncate(descriptor_, size) == 0) write_at(descriptor_, file_ending, ending_at);
}

}  // namespace breakeven
