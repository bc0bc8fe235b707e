#include "support/input/csv.h"

#include <algorithm>

#include "support/input/text.h"
#include "support/lists.h"
#include "support/require.h"

namespace breakeven {
namespace {

// Takes a quoted part, from after its opening quote. False where the quote is never closed.
bool take_quoted(std::string_view& text, std::string& cell) {
  for (;;) {
    const std::size_t quote = text.find('"');
    cell += text.substr(0, quote);
    text.remove_prefix(quote == std::string_view::npos ? text.size() : quote + 1);
    if (quote == std::string_view::npos) return false;
    if (!text.starts_with('"')) return true;
    cell += '"';
    text.remove_prefix(1);
  }
}

// Takes one row from the front of `text`, or stops one cell past `max_csv_columns`.
void take_row(std::string_view& text, char delimiter, CsvRow& row) {
  row.cells.clear();
  row.open_quote = false;
  for (bool more = true; more && row.cells.size() <= max_csv_columns;) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    std::string cell;
    if (text.starts_with('"')) {
      text.remove_prefix(1);
      row.open_quote = !take_quoted(text, cell);
    }
    const auto* end =
        std::find_if(text.begin(), text.end(), [&](char c) { return c == delimiter || c == '\n'; });
    cell.append(text.begin(), end);
    row.cells.emplace_back(trimmed(cell));
    row.unterminated = end == text.end();
    more = !row.unterminated && *end == delimiter;
    text.remove_prefix(end - text.begin() + (row.unterminated ? 0 : 1));
  }
}

// A later quote closes one that was left open, and the file is then valid CSV. What shows the slip
// is a cell of several lines with columns of numbers in it.
bool holds_rows(std::string_view cell, char delimiter) {
  if (cell.find('\n') == cell.npos || cell.find(delimiter) == cell.npos) return false;
  const std::string starts = {delimiter, '\n'};
  int numbers = 0;
  for (auto at = cell.find_first_of(starts); at != std::string_view::npos;
       at = cell.find_first_of(starts, at + 1)) {
    const auto next = cell.find_first_not_of(' ', at + 1);
    numbers += next < cell.size() && is_digit(cell[next]) ? 1 : 0;
  }
  return numbers >= 2;
}

}  // namespace

std::optional<CsvTable> CsvTable::find(std::string_view text, const std::string& source,
                                       const IsHeader& is_header) {
  // Each line is tried by itself, since a title need not close its quotes.
  constexpr std::size_t max_header_bytes = 1 << 16;
  constexpr std::string_view blank = "\n\t ,;";
  CsvTable table;
  table.source_ = source;
  for (const bool in_comments : {false, true}) {
    std::size_t filled = text.find_first_not_of(blank);
    for (int tried = 0; tried <= max_lines_above_header && filled < text.size(); ++tried) {
      const std::size_t start = text.rfind('\n', filled) + 1;
      for (const char delimiter : {',', ';', '\t', '|'}) {
        std::string_view candidate = text.substr(start, max_header_bytes);
        take_row(candidate, delimiter, table.header_);
        table.keys_ = transformed(table.header_.cells, letters_and_digits);
        if (is_comment(text.substr(filled)) != in_comments || !is_header(table.keys_)) continue;
        table.delimiter_ = delimiter;
        table.preamble_ = text.substr(0, start);
        table.rest_ = text.substr(start);
        table.line_ += line_ends(table.preamble_);
        table.next(table.header_);
        return table;
      }
      filled = text.find_first_not_of(blank, text.find('\n', filled));
    }
  }
  return std::nullopt;
}

std::optional<CsvTable> CsvTable::find_another(const IsHeader& is_header) const {
  std::optional<CsvTable> table = find(from_last_row_, source_, is_header);
  if (table) {
    const auto above = line_ - 1 - std::count(from_last_row_.begin(), rest_.begin(), '\n');
    table->line_ += above;
    table->header_.line += above;
  }
  return table;
}

std::optional<std::size_t> CsvTable::column(std::string_view key) const {
  const auto found = std::find(keys_.begin(), keys_.end(), key);
  if (found == keys_.end()) return std::nullopt;
  const auto index = static_cast<std::size_t>(found - keys_.begin());
  require(std::ranges::count(keys_, key) == 1, "{}: row {}: two columns are named {}; remove one",
          source_, header_.line, excerpt(header_.cell(index)));
  return index;
}

bool CsvTable::next(CsvRow& row) {
  for (;;) {
    for (; rest_.starts_with('\n'); ++line_) rest_.remove_prefix(1);
    if (rest_.empty()) return false;
    from_last_row_ = rest_;
    row.line = line_;
    take_row(rest_, delimiter_, row);
    line_ += std::count(from_last_row_.begin(), rest_.begin(), '\n');
    require(row.cells.size() <= max_csv_columns, "{}: row {} is over the limit of {} columns",
            source_, row.line, max_csv_columns);
    const auto swallows = [&](const std::string& cell) { return holds_rows(cell, delimiter_); };
    require(std::ranges::none_of(row.cells, swallows),
            "{}: row {}: a quote is never closed on its line, and would swallow the rows below it",
            source_, row.line);
    const auto filled = [](const std::string& cell) { return !cell.empty(); };
    if (std::any_of(row.cells.begin(), row.cells.end(), filled)) return true;
  }
}

}  // namespace breakeven
