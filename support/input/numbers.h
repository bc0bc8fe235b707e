// Numbers as spreadsheets write them in any country. Nothing here depends on the locale.
#pragma once

#include <optional>
#include <string_view>

namespace breakeven {

/// A cell read both ways: "1,152" is 1152 with a decimal point and 1.152 with a decimal comma,
/// while "0,1" has only the second reading. Values are finite.
struct Readings {
  std::optional<double> with_point;
  std::optional<double> with_comma;

  [[nodiscard]] bool ambiguous() const {
    return with_point && with_comma && *with_point != *with_comma;
  }
  /// The reading with this decimal mark, or else the only one.
  [[nodiscard]] std::optional<double> prefer(char mark) const {
    return (mark == ',' && with_comma) || !with_point ? with_comma : with_point;
  }
};

/// `shift` moves the decimal mark to the left, exactly: 2 reads a percentage.
Readings read_number(std::string_view cell, int shift = 0);

/// Learns a file's decimal mark from the cells that can be read in one way only.
class DecimalMark {
 public:
  void learn(const Readings& cell) {
    point_ = point_ || (cell.with_point && !cell.with_comma);
    comma_ = comma_ || (cell.with_comma && !cell.with_point);
  }
  [[nodiscard]] bool seen() const { return point_ || comma_; }
  /// '.' or ','; empty where the file shows neither, or both.
  [[nodiscard]] std::optional<char> mark() const {
    return point_ == comma_ ? std::nullopt : std::optional(point_ ? '.' : ',');
  }

 private:
  bool point_ = false;
  bool comma_ = false;
};

}  // namespace breakeven
