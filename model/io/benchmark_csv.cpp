// Google Benchmark's CSV, as it writes it or as a spreadsheet saves it again.

#include "model/io/benchmark_file.h"
#include "support/input/csv.h"
#include "support/input/numbers.h"
#include "support/input/text.h"
#include "support/require.h"

namespace breakeven {
namespace {

bool is_benchmark_header(const std::vector<std::string>& keys) {
  const auto has = [&](const char* key) { return std::ranges::count(keys, key) > 0; };
  return has("name") && has("realtime") && has("timeunit");
}

// One line of the context that stands above the header: "Run on (8 X 2600 MHz CPU s)",
// "L1 Data 32 KiB (x4)" or "key: value".
void read_context_line(std::string_view line, char delimiter, BenchmarkFile& file) {
  // A spreadsheet pads the line to the table's width, and may put it in quotes.
  line = trimmed(line.substr(0, line.find_last_not_of(delimiter) + 1));
  if (line.size() > 1 && line.starts_with('"') && line.ends_with('"')) {
    line = trimmed(line.substr(1, line.size() - 2));
  }
  constexpr std::string_view run_on = "Run on (";
  const std::size_t kib = line.find(" KiB");
  if (line.starts_with(run_on)) {
    line.remove_prefix(run_on.size());
    file.set_context("num_cpus", line.substr(0, line.find(' ')));
  } else if (kib != std::string_view::npos && line.starts_with('L') && is_digit(line[1])) {
    line = line.substr(0, kib);
    const auto size = read_number(line.substr(line.rfind(' ') + 1)).with_point;
    if (size) file.add_cache(*size);
  } else if (const std::size_t colon = line.find(": "); colon != std::string_view::npos) {
    file.set_context(line.substr(0, colon), line.substr(colon + 2));
  }
}

struct BenchmarkColumns {
  std::optional<std::size_t> name, real_time, time_unit, iterations, error;
  /// The counter that each column holds, or "".
  std::vector<std::string> counters;

  explicit BenchmarkColumns(const CsvTable& table)
      : name(table.column("name")),
        real_time(table.column("realtime")),
        time_unit(table.column("timeunit")),
        iterations(table.column("iterations")),
        error(table.column("erroroccurred")) {
    for (std::string key : table.header().cells) {
      for (char& c : key) c = c == ' ' ? '_' : is_letter(c) ? static_cast<char>(c | 0x20) : c;
      counters.push_back(is_counter(key) && counters.size() != real_time ? key : "");
    }
  }
};

// Where runs were appended to one file, each has its own context and its own columns.
bool starts_another_run(const CsvRow& row, const BenchmarkColumns& columns) {
  return row.cells.front().starts_with("Run on (") ||
         letters_and_digits(row.cell(columns.name)) == "name";
}

// Takes a copy of the table, to go through its rows ahead of the reader.
std::optional<char> benchmark_decimal_mark(CsvTable table, const BenchmarkColumns& columns) {
  DecimalMark times;
  DecimalMark others;  // A spreadsheet may have left some columns as text, in the old form.
  for (CsvRow row; !times.seen() && table.next(row) && !starts_another_run(row, columns);) {
    if (row.cell(columns.time_unit).empty()) continue;
    times.learn(read_number(row.cell(columns.real_time)));
    for (std::size_t i = 0; i < row.cells.size() && !others.seen(); ++i) {
      if (i != columns.name && !row.cells[i].empty()) others.learn(read_number(row.cells[i]));
    }
  }
  if (times.seen()) return times.mark();
  return !others.seen() && table.delimiter() == ',' ? '.' : others.mark();
}

}  // namespace

std::vector<BenchmarkFile> read_benchmark_csv(std::string_view text, const std::string& source,
                                              CaseReader case_of) {
  std::vector<BenchmarkFile> files;
  for (auto table = CsvTable::find(text, source, is_benchmark_header); table;) {
    BenchmarkFile& file = files.emplace_back(case_of);
    for (std::string_view rest = table->preamble(); !rest.empty();) {
      const std::size_t end = rest.find('\n');  // The preamble ends with a line end.
      if (end > 0) read_context_line(rest.substr(0, end), table->delimiter(), file);
      rest.remove_prefix(end + 1);
    }
    const BenchmarkColumns columns(*table);
    const std::optional<char> mark = benchmark_decimal_mark(*table, columns);
    const auto number = [&](std::string_view cell) {
      return cell.empty() ? std::nullopt : read_number(cell).prefer(mark.value_or('.'));
    };
    std::optional<CsvTable> appended;
    for (CsvRow row; table->next(row);) {
      if (starts_another_run(row, columns)) {
        appended = table->find_another(is_benchmark_header);
        if (!appended) file.mark_cut_off();
        break;
      }
      require(!row.open_quote || row.cells.back().find('\n') == std::string::npos,
              "{}: row {}: a quote is never closed", source, row.line);
      const std::string error = letters_and_digits(row.cell(columns.error));
      const bool short_row = row.cells.size() < columns.counters.size();
      if (row.open_quote || (row.unterminated && short_row && error.empty())) {
        file.mark_cut_off();
        break;
      }
      const std::string_view time = row.cell(columns.real_time);
      require(mark || !read_number(time).ambiguous(),
              "{}: row {}: real_time {} is ambiguous, since no cell shows the decimal mark", source,
              row.line, excerpt(time));
      // Newer versions write a skipped row with "false" and no time.
      BenchmarkRow read{
          .name = std::string(row.cell(columns.name)),
          .real_time = number(time),
          .time_unit = std::string(row.cell(columns.time_unit)),
          .iterations = number(row.cell(columns.iterations)),
          .failed = error == "true" || error == "1" || (error == "false" && time.empty())};
      for (std::size_t i = 0; i < std::min(row.cells.size(), columns.counters.size()); ++i) {
        if (columns.counters[i].empty()) continue;
        if (const auto value = number(row.cells[i]))
          read.counters.emplace_back(columns.counters[i], *value);
      }
      file.add_row(read);
    }
    table = std::move(appended);
  }
  return files;
}

}  // namespace breakeven
