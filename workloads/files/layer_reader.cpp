#include "workloads/files/layer_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "support/files.h"
#include "support/input/text.h"
#include "support/require.h"

namespace breakeven {
namespace {

// Keeps the readings that `fits` allows, unless that leaves none: the value is then refused later.
template <typename Fits>
Readings sensible(const Readings& readings, Fits fits) {
  if (!readings.ambiguous() || fits(*readings.with_point) == fits(*readings.with_comma)) {
    return readings;
  }
  return fits(*readings.with_point) ? Readings{.with_point = readings.with_point}
                                    : Readings{.with_comma = readings.with_comma};
}

bool is_whole(double value) { return value == std::floor(value); }

[[noreturn]] void refuse(const LayerRow& row, const Field& column, std::string_view why) {
  throw InputError(fmt::format("{} {} {}", column.keys[0], excerpt(row[column]), why));
}

bool has_total_word(std::string_view label) {
  return is_among(letters_and_digits(label),
                  {"total", "totals", "subtotal", "grandtotal", "sum", "summe", "gesamt"});
}

bool needs_mark(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('\''), name.size()));
  return name.find_first_of("=+-@#") == 0 || has_total_word(name);
}

bool is_marked(std::string_view cell) { return cell.starts_with('\'') && needs_mark(cell); }

// From what frameworks and people write, such as "torch.qint8", "FP16" or "half", to numpy's name.
std::string type_name(std::string_view cell) {
  std::string name = letters_and_digits(cell);
  for (const std::string_view library : {"numpy", "np", "jnp", "torch", "tf"}) {
    // TF32 is a type of its own.
    if (name.starts_with(library) && is_letter(name[library.size()])) name.erase(0, library.size());
  }
  if (is_among(name, {"float", "single"})) return "float32";
  if (name == "half") return "float16";
  const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
  const std::string kind = name.substr(0, digits);
  std::string bits = name.substr(digits);
  if (bits.ends_with('t')) bits.pop_back();
  if (is_among(kind, {"f", "fp"})) return "float" + bits;
  if (is_among(kind, {"i", "s", "qint"})) return "int" + bits;
  return (kind == "bf" ? "bfloat" : kind) + bits;
}

const WeightFormat& read_format(const LayerRow& row) {
  if (!row.has(field::dtype)) return float32_format();
  const std::string name = type_name(row[field::dtype]);
  for (const WeightFormat& format : weight_formats()) {
    if (format.name == name) return format;
  }
  refuse(row, field::dtype, "is not measured; the types that are: " + format_names());
}

bool names_block(const std::string& cell, const WeightFormat& format) {
  const std::string key = letters_and_digits(cell);
  if (read_number(cell).with_point) {
    return format.block_cols == 1 && read_number(cell).with_point == format.block_rows;
  }
  // A sign other than x, as in 16×1, is not among the letters.
  return key == block_text(format) ||
         key == fmt::format("{}{}", format.block_rows, format.block_cols);
}

void check_block(const LayerRow& row, const Shape& shape) {
  const std::string cell = row[field::block];
  if (cell.empty() || names_block(cell, shape.format())) return;
  if (!shape.is_sparse() && is_among(letters_and_digits(cell), {"dense", "1x1", "1"})) return;
  std::string why = fmt::format("is not measured with {} weights, whose blocks are {}",
                                shape.format().name, block_text(shape.format()));
  const auto fitting = std::ranges::find_if(
      weight_formats(), [&](const WeightFormat& format) { return names_block(cell, format); });
  if (fitting != weight_formats().end())
    why += fmt::format("; it goes with dtype {}", fitting->name);
  refuse(row, field::block, why);
}

}  // namespace

Step with_weight_type(Step step, std::string_view type) {
  const std::size_t digits = std::min(type.find_first_of("0123456789"), type.size());
  const auto bits =
      static_cast<int>(std::strtol(std::string(type.substr(digits, 2)).c_str(), nullptr, 10));
  const bool is_narrow = bits > 0 && bits <= 8;
  require(is_narrow || std::ranges::count(weight_formats(), type, &WeightFormat::name) > 0,
          "weights of {} are not measured; give --dtype, such as float32", excerpt(type));
  step.shape = step.shape.with_format(weight_format(is_narrow ? "int8" : type));
  step.weight_bits = bits < 8 ? bits : 0;
  return step;
}

bool is_total(std::string_view label) { return has_total_word(label) && !is_marked(label); }

std::string name_cell(std::string_view name) {
  std::string text = printable(name);
  // The reader drops a byte order mark wherever it stands, and would see what that uncovers.
  for (std::size_t at = 0; (at = text.find("\uFEFF", at)) != std::string::npos;) text.erase(at, 3);
  text = std::string(trimmed(text));
  if (needs_mark(text)) text.insert(text.begin(), '\'');
  // A spreadsheet may be set to split at semicolons too.
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

LayerReader::LayerReader(const std::vector<LayerRow>& rows, char delimiter, bool percent_column)
    : delimiter_(delimiter), percent_column_(percent_column) {
  DecimalMark by_sense;  // A size of 1.152 is 1152, but 1.152 beside 0.1 is more likely a slip.
  for (const LayerRow& row : rows) {
    for (const auto& [column, cell] : row.cells) {
      if (column == &field::density) decimal_.learn(density_readings(cell));
      if (column->most > 0 || column == &field::rate || column == &field::period)
        decimal_.learn(read_number(cell));
      if (column->most > 0) by_sense.learn(sensible(read_number(cell), is_whole));
    }
  }
  if (!decimal_.seen()) decimal_ = by_sense;
}

Step LayerReader::layer(const LayerRow& row) const {
  Step layer{std::string(trimmed(printable(row[field::name]))), read_shape(row)};
  const Shape& shape = layer.shape;
  const std::string op = letters_and_digits(row[field::op]);
  if (row.has(field::op))
    layer.op = operator_named(std::ranges::count(operator_names, op) > 0 ? op : row[field::op]);
  layer.tensor_bytes = static_cast<double>(size(row, field::tensor_bytes, 0));
  if (layer.tensor_bytes > 0 && row.has(field::dtype)) {
    layer = with_weight_type(layer, type_name(row[field::dtype]));
  } else {
    layer.shape = shape.with_format(read_format(row));
  }
  check_block(row, shape);
  if (is_marked(layer.name)) layer.name.erase(0, 1);
  if (layer.name.empty()) layer.name = shape.text();
  layer.calls = static_cast<double>(size(row, field::calls, 1));
  if (row.has(field::rate)) layer.calls = positive(row, field::rate);
  layer.upload_bytes = static_cast<double>(size(row, field::upload, 0));
  layer.download_bytes = static_cast<double>(size(row, field::download, 0));
  return layer;
}

double LayerReader::positive(const LayerRow& row, const Field& column) const {
  const double value = number(row, column, read_number(row[column]));
  if (value <= 0) refuse(row, column, "must be above 0");
  if (value < min_calls_per_second || value > max_calls_per_second) {
    refuse(row, column,
           fmt::format("is outside the limits of {:g} to {:g}", min_calls_per_second,
                       max_calls_per_second));
  }
  return value;
}

Readings LayerReader::density_readings(std::string_view cell) const {
  const bool percent = cell.ends_with('%');
  if (percent) cell = trimmed(cell.substr(0, cell.size() - 1));
  return sensible(read_number(cell, percent || percent_column_ ? 2 : 0),
                  [](double value) { return value <= 1; });
}

double LayerReader::number(const LayerRow& row, const Field& column, const Readings& read) const {
  if (!read.prefer('.')) refuse(row, column, "is not a number");
  if (!read.ambiguous() || decimal_.mark()) return *read.prefer(decimal_.mark().value_or('.'));
  // Between commas the point is the decimal mark, but few people write 16.000 for 16.
  const std::string cell = row[column];
  const bool padded = cell.find('.') != std::string::npos && cell.ends_with('0');
  if (delimiter_ == ',' && !decimal_.seen() && !padded) return *read.with_point;
  const auto [small, large] = std::minmax(*read.with_point, *read.with_comma);
  std::string spelling = fmt::format("{}", small);
  if (read_number(spelling).ambiguous()) spelling += '0';  // Four digits are no thousands.
  refuse(row, column,
         fmt::format("is ambiguous: it could be {0} or {1}; write {2} or {1}", small, large,
                     spelling));
}

std::int64_t LayerReader::size(const LayerRow& row, const Field& column,
                               std::optional<std::int64_t> otherwise) const {
  if (!row.has(column) && otherwise) return *otherwise;
  require(row.has(column), "{} has no value", column.keys[0]);
  const Readings read = read_number(row[column]);
  // In a file with decimal points, 1.152 is a fraction; 1,152 can only be a size anywhere.
  const bool fraction = decimal_.mark() == '.' && read.with_point;
  const double value = number(row, column, fraction ? read : sensible(read, is_whole));
  if (!is_whole(value)) refuse(row, column, "is not a whole number");
  if (value < column.least) refuse(row, column, fmt::format("must be at least {}", column.least));
  if (value > column.most)
    refuse(row, column, fmt::format("is over the limit of {:.0f}", column.most));
  return static_cast<std::int64_t>(value);
}

Shape LayerReader::read_shape(const LayerRow& row) const {
  const std::int64_t rows = size(row, field::rows);
  const std::int64_t cols = size(row, field::cols);
  const std::string cell = row[field::density];
  const double density = cell.empty() || letters_and_digits(cell) == "dense"
                             ? 1
                             : number(row, field::density, density_readings(cell));
  if (density <= 0 || density > 1) {
    refuse(row, field::density, "must be above 0 and at most 1; a tenth is 0.1 or 10%");
  }
  const std::int64_t stride = size(row, field::stride, rows);
  if (density < 1 && stride != rows) {
    refuse(row, field::stride, "stands beside a density, but a sparse layer has no stride");
  }
  return (density < 1 ? Shape::sparse(rows, cols, density) : Shape::dense(rows, cols, stride))
      .with_batch(size(row, field::batch, 1));
}

}  // namespace breakeven
