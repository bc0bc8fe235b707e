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
#include "support/require.h"
#include "support/words.h"
#include "workloads/files/layer_reader.h"

namespace breakeven {
namespace {

using FieldColumns = std::map<const Field*, std::optional<std::size_t>>;

// Comments that start so are passed on to the answer.
constexpr std::string_view assumed_comment = "# Assumed: ";
constexpr std::string_view left_out_comment = "# Left out: ";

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
  for (const Field* each : field::all) {
    for (const std::string_view key : each->keys) {
      if (!columns[each] && !key.empty()) columns[each] = table.column(letters_and_digits(key));
    }
  }
  return columns;
}

// A misspelt "density" would otherwise turn sparse layers into dense ones without a word.
std::string ignored_columns(const CsvTable& table, const FieldColumns& columns) {
  std::string names;
  for (std::size_t i = 0; i < table.header().cells.size() && names.size() < 200; ++i) {
    const auto is_here = [&](const auto& known) { return known.second == i; };
    if (table.header().cells[i].empty() || std::ranges::any_of(columns, is_here)) continue;
    names += (names.empty() ? "" : ", ") + excerpt(table.header().cells[i]);
  }
  return names;
}

// A comment, a Markdown fence, a sum below the table, or the header again where two files were
// joined.
bool is_annotation(const CsvRow& row, const FieldColumns& columns) {
  const std::string_view rows = row.cell(columns.at(&field::rows));
  const auto first = std::find_if(row.cells.begin(), row.cells.end(),
                                  [](const std::string& cell) { return !cell.empty(); });
  if (is_comment(*first) || letters_and_digits(rows) == "rows") return true;
  if (read_number(rows).prefer('.') ||
      read_number(row.cell(columns.at(&field::cols))).prefer('.')) {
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
    require(!row.open_quote, "{}: row {}: a quote is never closed", source, row.line);
    if (is_annotation(row, columns)) continue;
    for (std::size_t i = width; i < row.cells.size(); ++i) {
      if (row.cells[i].empty()) continue;
      throw InputError(fmt::format(
          "{}: row {}: the cell {} is past the header's {} columns; put a name or number that "
          "holds {} in quotes",
          source, row.line, excerpt(row.cells[i]), width,
          excerpt(std::string(1, table.delimiter()))));
    }
    require(rows.size() < max_workload_rows, "{}: the workload is over the limit of {} rows",
            source, count_text(max_workload_rows));
    rows.push_back({.line = row.line});
    for (const auto& [each, place] : columns) {
      const std::string_view cell = row.cell(place);
      if (each == &field::name || !is_placeholder(cell)) rows.back().cells[each] = cell;
    }
  }
  return rows;
}

[[noreturn]] void throw_no_header(std::string_view text, const std::string& source) {
  require(!trimmed(text).empty(), "{}: the file is empty", source);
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
    if (!is_total(row[field::name])) return false;
    const auto found = std::ranges::find_if(sums_, [&](const Sum& sum) {
      return reader.size(row, field::rows) == sum.rows &&
             reader.size(row, field::cols, sum.cols) == sum.cols;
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
  require(!rows.empty(), "{}: there is no layer below the header", source);

  const bool percent =
      table->header().cell(columns.at(&field::density)).find('%') != std::string::npos;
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
      const auto copies = reader.size(row, field::copies, 1);
      require(std::ssize(workload.steps) + copies <= max_workload_rows,
              "the counts add up to more than the limit of {} layers",
              count_text(max_workload_rows));
      workload.steps.insert(workload.steps.end(), copies, layer);
      any_rate = any_rate || row.has(field::rate);
      if (!row.has(field::rate) && line_without_rate == 0) line_without_rate = row.line;
      any_bytes = any_bytes || row.has(field::upload) || row.has(field::download);
      if (!row.has(field::period)) continue;
      const double row_period_us = 1e3 * reader.positive(row, field::period);
      require(own_period_us == 0 || row_period_us == own_period_us,
              "period_ms differs from an earlier row's; a workload has one period");
      own_period_us = row_period_us;
    } catch (const InputError& error) {
      const std::string name = row[field::name];
      throw InputError(fmt::format("{}: row {}{}: {}", source, row.line,
                                   name.empty() ? "" : " (" + excerpt(name) + ")", error.what()));
    }
  }
  require(!any_bytes || workload.upload_bytes() + workload.download_bytes() > 0,
          "{}: upload_bytes and download_bytes are all 0, but an offload must move something; "
          "leave them empty for the default",
          source);
  if (!any_bytes) {
    workload.assumed.emplace_back(
        "Each rate uploads its first row's input and downloads its last row's output, since no row "
        "has upload_bytes or download_bytes.");
  }
  const bool has_rates = line_without_rate == 0;
  if (period_us == 0) period_us = own_period_us;
  require(!any_rate || has_rates || period_us <= 0,
          "{}: row {} has no calls_per_second, so its calls in a period are not known", source,
          line_without_rate);
  workload = in_periods(with_transfers(std::move(workload)), has_rates, period_us);
  if (warnings == nullptr) return workload;
  const auto hashed = std::ranges::find_if(
      rows, [](const LayerRow& row) { return row[field::name].starts_with('#'); });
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

std::string layers_csv(const Workload& pass, std::optional<double> passes_per_second) {
  std::string text =
      fmt::format("name,op,rows,cols,batch,dtype,tensor_bytes,upload_bytes,download_bytes,{}\n",
                  passes_per_second ? "calls_per_second,period_ms" : "calls_per_pass");
  const auto amount = [](double bytes) { return bytes > 0 ? fmt::format("{:.0f}", bytes) : ""; };
  for (const Step& step : pass.steps) {
    const Shape& shape = step.shape;
    const double calls = step.calls * passes_per_second.value_or(1);
    require(calls >= min_calls_per_second && calls <= max_calls_per_second,
            "{} would have {:g} calls a second; the limits are {:g} to {:g}", excerpt(step.name),
            calls, min_calls_per_second, max_calls_per_second);
    const std::string dtype = step.weight_bits > 0 ? fmt::format("int{}", step.weight_bits)
                                                   : std::string(shape.format().name);
    text += fmt::format("{},{},{},{},{},{},{},{},{},{:.12g}", name_cell(step.name),
                        name_of(step.op), shape.rows(), shape.cols(), shape.batch(),
                        step.weight_bytes() > 0 ? dtype : "", amount(step.tensor_bytes),
                        amount(step.upload_bytes), amount(step.download_bytes), calls);
    text += passes_per_second ? fmt::format(",{:.12g}\n", 1e3 / *passes_per_second) : "\n";
  }
  const auto add_comment = [&](std::string_view start, std::string sentence) {
    std::ranges::replace(sentence, '"', '\'');
    text += fmt::format("{}{}\n", start, sentence);
  };
  for (const std::string& sentence : pass.assumed) add_comment(assumed_comment, sentence);
  for (const std::string& sentence : pass.left_out) add_comment(left_out_comment, sentence);
  return text;
}

}  // namespace breakeven
