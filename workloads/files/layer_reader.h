// From the cells of a workload's row to a layer.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/workload.h"
#include "support/input/numbers.h"

namespace breakeven {

namespace field {
enum Index : std::size_t {
  name,
  rows,
  cols,
  stride,
  batch,
  density,
  rate,
  dtype,
  block,
  copies,
  calls,
  upload,
  download,
  period,
  op,
  tensor_bytes,
  count
};
}  // namespace field

/// For each field its name, then other keys that a header may have for it.
inline constexpr std::array<std::array<std::string_view, 4>, field::count> field_names = {{
    {"name", "layer", "layername"},
    {"rows"},
    {"cols", "columns"},
    {"stride", "colstride"},
    {"batch", "batchsize"},
    {"density"},
    {"calls_per_second", "callspersec", "callss", "callssec"},
    {"dtype", "datatype", "weighttype"},
    {"block", "blocksize", "blockshape"},
    {"count"},
    {"calls_per_pass"},
    {"upload_bytes"},
    {"download_bytes"},
    {"period_ms"},
    {"op"},
    {"tensor_bytes"},
}};

inline constexpr double min_calls_per_second = 1e-12;
inline constexpr double max_calls_per_second = 1e12;
inline constexpr double max_step_bytes = 1e12;

/// Comments that start so are passed on to the answer.
inline constexpr std::string_view assumed_comment = "# Assumed: ";
inline constexpr std::string_view left_out_comment = "# Left out: ";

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
  std::array<std::string, field::count> cells;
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
  [[nodiscard]] double positive(const LayerRow& row, field::Index index) const;
  /// A cell that must be a whole number within Shape's limits.
  [[nodiscard]] std::int64_t size(const LayerRow& row, field::Index index, int least = 1) const;

 private:
  [[nodiscard]] Readings density_readings(std::string_view cell) const;
  [[nodiscard]] double number(const LayerRow& row, field::Index index, const Readings& read) const;
  [[nodiscard]] Shape read_shape(const LayerRow& row) const;

  char delimiter_;
  bool percent_column_;
  DecimalMark decimal_;
};

}  // namespace breakeven
