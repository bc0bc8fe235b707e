// Splitting CSV into cells.
//
// No library fits. The project builds from Debian's packages alone and from conda-forge's alone:
// Debian has only libcsv, which conda-forge lacks, and which every program that links the static
// breakeven::model would then need too.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace breakeven {

inline constexpr std::size_t max_csv_columns = 16384;
inline constexpr int max_lines_above_header = 1000;

struct CsvRow {
  /// Unquoted and trimmed.
  std::vector<std::string> cells;
  /// The line of the file on which it starts, from 1.
  std::size_t line = 0;
  /// The text ended inside quotes.
  bool open_quote = false;
  /// No line end follows it.
  bool unterminated = false;

  /// Empty for a column that the row, or the file, does not have.
  [[nodiscard]] std::string_view cell(std::optional<std::size_t> column) const {
    return column && *column < cells.size() ? cells[*column] : std::string_view();
  }
};

/// For a line or its first cell. "#1" is a name.
inline bool is_comment(std::string_view text) {
  return text == "#" || text.starts_with("# ") || text.starts_with("#\t");
}

/// The rows below a header. It refers to the decoded text, which must outlive it.
class CsvTable {
 public:
  using IsHeader = std::function<bool(const std::vector<std::string>& keys)>;

  /// Finds the first line that `is_header` accepts when split at commas, semicolons, tabs or bars.
  /// It is a comment, as numpy writes a header, only where no other line will do.
  static std::optional<CsvTable> find(std::string_view text, const std::string& source,
                                      const IsHeader& is_header);

  /// The same in the rest of the text, from the start of the row that was read last.
  [[nodiscard]] std::optional<CsvTable> find_another(const IsHeader& is_header) const;

  [[nodiscard]] char delimiter() const { return delimiter_; }
  /// The text above the header.
  [[nodiscard]] std::string_view preamble() const { return preamble_; }
  [[nodiscard]] const CsvRow& header() const { return header_; }
  /// The header's cells as `letters_and_digits` gives them.
  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }
  /// The column with this key. Throws InputError where there are two.
  [[nodiscard]] std::optional<std::size_t> column(std::string_view key) const;

  /// Reads the next row that is not empty; false at the end. Throws InputError where a quote that
  /// was left open has swallowed the rows below it.
  bool next(CsvRow& row);

 private:
  CsvTable() = default;

  std::string source_;
  std::string_view preamble_;
  std::string_view rest_;
  std::string_view from_last_row_;
  char delimiter_ = ',';
  std::size_t line_ = 1;
  CsvRow header_;
  std::vector<std::string> keys_;
};

}  // namespace breakeven
