#include "workloads/files/csv_workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "support/files.h"
#include "support/input/csv.h"
#include "support/input/numbers.h"
#include "support/input/text.h"
#include "workloads/files/layer_reader.h"

namespace breakeven {
namespace {

using FieldColumns = std::array<std::optional<std::size_t>, field::count>;

bool is_workload_header(const std::vector<std::string>& keys) {
  const auto has = [&](const char* key) { return std::count(keys.begin(), keys.end(), key) > 0; };
  return has("rows") && (has("cols") || has("columns"));
}

// The ways in which people and data frames write "no value".
bool is_placeholder(std::string_view cell) {
  return cell.find_first_not_of('-') == std::string_view::npos || is_among(cell, {"–", "—"}) ||
         is_among(letters_and_digits(cell), {"na", "nan", "null", "none"});
}

FieldColumns find_fields(const CsvTable& table) {
  FieldColumns columns;
  for (std::size_t i = 0; i < field::count; ++i) {
    for (const std::string_view key : field_names[i]) {
      if (!columns[i] && !key.empty()) columns[i] = table.column(letters_and_digits(key));
    }
  }
  return columns;
}

// A misspelt "density" would otherwise turn sparse layers into dense ones without a word.
std::string ignored_columns(const CsvTable& table, const FieldColumns& columns) {
  std::string names;
  for (std::size_t i = 0; i < table.header().cells.size() && names.size() < 200; ++i) {
    if (table.header().cells[i].empty() || std::count(columns.begin(), columns.end(), i) > 0) {
      continue;
    }
    names += (names.empty() ? "" : ", ") + excerpt(table.header().cells[i]);
  }
  return names;
}

// A comment, a Markdown fence, a sum below the table, or the header again where two files were
// joined.
bool is_annotation(const CsvRow& row, const FieldColumns& columns) {
  const std::string_view rows = row.cell(columns[field::rows]);
  const auto first = std::find_if(row.cells.begin(), row.cells.end(),
                                  [](const std::string& cell) { return !cell.empty(); });
  if (is_comment(*first) || letters_and_digits(rows) == "rows") return true;
  if (read_number(rows).prefer('.') || read_number(row.cell(columns[field::cols])).prefer('.')) {
    return false;
  }
  return first->starts_with('#') || first->starts_with("```") || is_total(*first) ||
         std::all_of(row.cells.begin(), row.cells.end(), is_placeholder);
}

std::vector<LayerRow> take_layer_rows(CsvTable& table, const FieldColumns& columns,
                                      const std::string& source) {
  std::vector<LayerRow> rows;
  const std::size_t width = table.header().cells.size();
  for (CsvRow row; table.next(row);) {
    if (row.open_quote) {
      throw InputError(fmt::format("{}: row {}: a quote is never closed", source, row.line));
    }
    if (is_annotation(row, columns)) continue;
    for (std::size_t i = width; i < row.cells.size(); ++i) {
      if (row.cells[i].empty()) continue;
      throw InputError(fmt::format(
          "{}: row {}: the cell {} is past the header's {} columns; put a name or number that "
          "holds {} in quotes",
          source, row.line, excerpt(row.cells[i]), width,
          excerpt(std::string(1, table.delimiter()))));
    }
    if (rows.size() == max_workload_rows) {
      throw InputError(fmt::format("{}: the workload is over the limit of {},{:03} rows", source,
                                   max_workload_rows / 1000, max_workload_rows % 1000));
    }
    rows.push_back({.line = row.line});
    for (std::size_t i = 0; i < field::count; ++i) {
      const std::string_view cell = row.cell(columns[i]);
      if (i == field::name || !is_placeholder(cell)) rows.back().cells[i] = cell;
    }
  }
  return rows;
}

[[noreturn]] void throw_no_header(std::string_view text, const std::string& source) {
  if (trimmed(text).empty()) throw InputError(source + ": the file is empty");
  for (const auto& [present, missing] : {std::pair("rows", "cols"), std::pair("cols", "rows")}) {
    const auto half = CsvTable::find(text, source, [key = present](const auto& keys) {
      return std::count(keys.begin(), keys.end(), key) > 0;
    });
    if (half) {
      throw InputError(fmt::format("{}: row {}: the header has no column '{}'", source,
                                   half->header().line, missing));
    }
  }
  throw InputError(fmt::format(
      "{}: a workload needs a header such as name,rows,cols,calls_per_second within its first {} "
      "lines",
      source, max_lines_above_header));
}

// A spreadsheet's total sums the sizes too: of all layers, of those since the last total, or of
// every row above. A layer that merely has such a name does not.
class Totals {
 public:
  void add(const Shape& shape) {
    for (Sum& sum : sums_) sum.add({shape.rows(), shape.cols()});
  }

  /// Whether the row is a total, which the next one may then include.
  bool take(const LayerRow& row, const LayerReader& reader) {
    if (!is_total(row.cells[field::name])) return false;
    const auto found = std::ranges::find_if(sums_, [&](const Sum& sum) {
      return reader.size(row, field::rows) == sum.rows &&
             (row.cells[field::cols].empty() || reader.size(row, field::cols) == sum.cols);
    });
    if (found == sums_.end()) return false;
    sums_[every_row].add(*found);
    sums_[since_total] = {};
    return true;
  }

 private:
  struct Sum {
    std::int64_t rows = 0;
    std::int64_t cols = 0;

    void add(Sum other) {
      rows += other.rows;
      cols += other.cols;
    }
  };
  enum : std::size_t { all_layers, since_total, every_row, kinds };

  std::array<Sum, kinds> sums_;
};

std::vector<std::string> comments_after(std::string_view start, const std::string& text) {
  std::vector<std::string> comments;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line) && comments.size() < 20;) {
    // A spreadsheet fills the row up with empty cells.
    line.erase(line.find_last_not_of(",;\t") + 1);
    if (line.starts_with(start)) comments.push_back(printable(line.substr(start.size(), 1000)));
  }
  return comments;
}

// `workload` has the calls of a second, or of a pass. `period_us` is 0 where none was given.
Workload in_periods(Workload workload, bool has_rates, double period_us) {
  if (has_rates) workload.period_us = 1e6;
  if (has_rates && period_us == 0) {
    const Step& fastest = *std::ranges::max_element(workload.steps, {}, &Step::calls);
    period_us = std::max(1e6 / fastest.calls, 1e-3);
    workload.assumed.push_back(fmt::format(
        "One round trip serves {:.3g} ms, the interval of the fastest row ({}); give --period "
        "where the program may wait longer.",
        period_us / 1e3, excerpt(fastest.name)));
  }
  return period_us > 0 ? with_period(std::move(workload), period_us) : workload;
}

}  // namespace

Workload parse_workload(std::string_view bytes, const std::string& source,
                        std::vector<std::string>* warnings, double period_us) {
  const std::string text = decode_text(bytes, source, warnings);
  std::optional<CsvTable> table = CsvTable::find(text, source, is_workload_header);
  if (!table) throw_no_header(text, source);
  const FieldColumns columns = find_fields(*table);
  const std::vector<LayerRow> rows = take_layer_rows(*table, columns, source);
  if (rows.empty()) throw InputError(source + ": there is no layer below the header");

  const bool percent = table->header().cell(columns[field::density]).find('%') != std::string::npos;
  const LayerReader reader(rows, table->delimiter(), percent);
  Workload workload{.name = printable(std::filesystem::path(source).stem().string())};
  workload.assumed = comments_after(assumed_comment, text);
  workload.left_out = comments_after(left_out_comment, text);
  Totals totals;
  std::size_t line_without_rate = 0;
  bool any_rate = false;
  bool any_bytes = false;
  double own_period_us = 0;
  for (const LayerRow& row : rows) {
    try {
      if (totals.take(row, reader)) continue;
      const Step layer = reader.layer(row);
      totals.add(layer.shape);
      const auto copies = row.cells[field::copies].empty() ? 1 : reader.size(row, field::copies);
      if (std::ssize(workload.steps) + copies > max_workload_rows) {
        throw InputError(fmt::format("the counts add up to more than the limit of {},{:03} layers",
                                     max_workload_rows / 1000, max_workload_rows % 1000));
      }
      workload.steps.insert(workload.steps.end(), copies, layer);
      const bool has_rate = !row.cells[field::rate].empty();
      any_rate = any_rate || has_rate;
      if (!has_rate && line_without_rate == 0) line_without_rate = row.line;
      any_bytes = any_bytes || !(row.cells[field::upload] + row.cells[field::download]).empty();
      if (row.cells[field::period].empty()) continue;
      const double row_period_us = 1e3 * reader.positive(row, field::period);
      if (own_period_us > 0 && row_period_us != own_period_us)
        throw InputError("period_ms differs from an earlier row's; a workload has one period");
      own_period_us = row_period_us;
    } catch (const InputError& error) {
      const std::string& name = row.cells[field::name];
      throw InputError(fmt::format("{}: row {}{}: {}", source, row.line,
                                   name.empty() ? "" : " (" + excerpt(name) + ")", error.what()));
    }
  }
  if (any_bytes && workload.upload_bytes() + workload.download_bytes() == 0) {
    throw InputError(source +
                     ": upload_bytes and download_bytes are all 0, but an offload must move "
                     "something; leave them empty for the default");
  }
  if (!any_bytes) {
    workload.assumed.emplace_back(
        "Each rate uploads its first row's input and downloads its last row's output, since no row "
        "has upload_bytes or download_bytes.");
  }
  const bool has_rates = line_without_rate == 0;
  if (period_us == 0) period_us = own_period_us;
  if (any_rate && !has_rates && period_us > 0) {
    throw InputError(
        fmt::format("{}: row {} has no calls_per_second, so its calls in a period are not known",
                    source, line_without_rate));
  }
  workload = in_periods(with_transfers(std::move(workload)), has_rates, period_us);
  if (warnings == nullptr) return workload;
  const auto hashed = std::ranges::find_if(
      rows, [](const LayerRow& row) { return row.cells[field::name].starts_with('#'); });
  if (hashed != rows.end()) {
    warnings->push_back(
        fmt::format("{}: row {} counts as a layer; a comment starts with '#' and a space", source,
                    hashed->line));
  }
  if (const std::string ignored = ignored_columns(*table, columns); !ignored.empty()) {
    warnings->push_back(fmt::format("{}: columns that are not used: {}", source, ignored));
  }
  if (!has_rates && any_rate) {
    warnings->push_back(fmt::format(
        "{}: row {} has no calls_per_second; such a layer counts as one call, and real time is not "
        "judged",
        source, line_without_rate));
  }
  return workload;
}

}  // namespace breakeven
