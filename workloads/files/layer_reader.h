// From the cells of a workload's row to a layer.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/workload.h"
#include "support/input/numbers.h"

namespace breakeven {

inline constexpr double max_step_bytes = 1e12;
inline constexpr double min_calls_per_second = 1e-12;
inline constexpr double max_calls_per_second = 1e12;

/// A column of a workload file.
struct Field {
  /// Its name, then other keys that a header may have for it.
  std::array<std::string_view, 4> keys;
  /// The limits of a whole number. Other fields have no `most`.
  double most = 0;
  int least = 1;
};

namespace field {
inline constexpr Field name{{"name", "layer", "layername"}};
inline constexpr Field rows{{"rows"}, Shape::max_dimension};
inline constexpr Field cols{{"cols", "columns"}, Shape::max_dimension};
inline constexpr Field stride{{"stride", "colstride"}, Shape::max_dimension};
inline constexpr Field batch{{"batch", "batchsize"}, Shape::max_dimension};
inline constexpr Field density{{"density"}};
inline constexpr Field rate{{"calls_per_second", "callspersec", "callss", "callssec"}};
inline constexpr Field dtype{{"dtype", "datatype", "weighttype"}};
inline constexpr Field block{{"block", "blocksize", "blockshape"}};
inline constexpr Field copies{{"count"}, Shape::max_dimension};
inline constexpr Field calls{{"calls_per_pass"}, Shape::max_dimension};
inline constexpr Field upload{{"upload_bytes"}, max_step_bytes, 0};
inline constexpr Field download{{"download_bytes"}, max_step_bytes, 0};
inline constexpr Field period{{"period_ms"}};
inline constexpr Field op{{"op"}};
inline constexpr Field tensor_bytes{{"tensor_bytes"}, max_step_bytes, 0};
inline constexpr std::array all = {&name,     &rows,   &cols,  &stride,      &batch, &density,
                                   &rate,     &dtype,  &block, &copies,      &calls, &upload,
                                   &download, &period, &op,    &tensor_bytes};
}  // namespace field

/// For a model's step. A type of 8 bits or fewer that is not measured becomes int8, with its own
/// size. Throws InputError for any other.
Step with_weight_type(Step step, std::string_view type);

/// Whether a cell is what a spreadsheet calls a row of sums.
bool is_total(std::string_view label);

/// A layer's name as a cell. It gets an apostrophe, a spreadsheet's mark for text, where it would
/// be taken for a formula, a comment or a total. The reader takes that off again.
std::string name_cell(std::string_view name);

struct LayerRow {
  std::size_t line;
  /// Those that have a value.
  std::map<const Field*, std::string> cells;

  [[nodiscard]] bool has(const Field& column) const { return cells.contains(&column); }
  std::string operator[](const Field& column) const { return has(column) ? cells.at(&column) : ""; }
};

/// Its functions throw InputError, with a message that the caller starts with the row.
class LayerReader {
 public:
  /// It needs all rows, since what a cell such as 16.000 means can depend on the whole file.
  /// `percent_column` says that the header gives the density in percent.
  LayerReader(const std::vector<LayerRow>& rows, char delimiter, bool percent_column);

  /// Its `calls` are those of a second where the row has a rate, and otherwise those of a pass.
  [[nodiscard]] Step layer(const LayerRow& row) const;
  /// A cell that must be a number from 10^-12 to 10^12.
  [[nodiscard]] double positive(const LayerRow& row, const Field& column) const;
  /// A cell that must be a whole number within its field's limits, or empty where there is an
  /// `otherwise`.
  [[nodiscard]] std::int64_t size(const LayerRow& row, const Field& column,
                                  std::optional<std::int64_t> otherwise = {}) const;

 private:
  [[nodiscard]] Readings density_readings(std::string_view cell) const;
  [[nodiscard]] double number(const LayerRow& row, const Field& column, const Readings& read) const;
  [[nodiscard]] Shape read_shape(const LayerRow& row) const;

  char delimiter_;
  bool percent_column_;
  DecimalMark decimal_;
};

}  // namespace breakeven
