// A user's layers from a CSV file.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "breakeven/error.h"
#include "cases/files.h"
#include "model/input/csv.h"
#include "model/input/numbers.h"
#include "model/input/readers.h"
#include "model/input/text.h"

namespace breakeven {
namespace {

namespace field {
enum Index : std::size_t { name, rows, cols, stride, batch, density, rate, dtype, block, count };
}  // namespace field

// For each field its name, then other keys that a header may have for it.
constexpr std::array<std::array<std::string_view, 4>, field::count> field_names = {{
    {"name", "layer", "layername"},
    {"rows"},
    {"cols", "columns"},
    {"stride", "colstride"},
    {"batch", "batchsize"},
    {"density"},
    {"calls_per_second", "callspersec", "callss", "callssec"},
    {"dtype", "datatype"},
    {"block", "blocksize", "blockshape"},
}};
constexpr std::array whole_fields = {field::rows, field::cols, field::stride, field::batch};
constexpr double min_calls_per_second = 1e-12;
constexpr double max_calls_per_second = 1e12;

using FieldColumns = std::array<std::optional<std::size_t>, field::count>;

struct LayerRow {
  std::size_t line;
  std::array<std::string, field::count> cells;
};

bool is_among(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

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

// A comment, a sum below the table, or the header again where two files were joined.
bool is_annotation(const CsvRow& row, const FieldColumns& columns) {
  const std::string_view rows = row.cell(columns[field::rows]);
  const auto first = std::find_if(row.cells.begin(), row.cells.end(),
                                  [](const std::string& cell) { return !cell.empty(); });
  if (letters_and_digits(rows) == "rows") return true;
  if (read_number(rows).prefer('.') || read_number(row.cell(columns[field::cols])).prefer('.')) {
    return false;
  }
  return first->starts_with('#') ||
         is_among(letters_and_digits(*first), {"total", "totals", "sum"}) ||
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

// Turns rows into layers. What a cell such as 16.000 means can depend on the whole file.
class LayerReader {
 public:
  LayerReader(const std::vector<LayerRow>& rows, char delimiter, bool percent_column)
      : delimiter_(delimiter), percent_column_(percent_column) {
    DecimalMark by_sense;  // A size of 1.152 is 1152, but 1.152 beside 0.1 is more likely a slip.
    for (const LayerRow& row : rows) {
      for (const auto index : whole_fields) {
        const Readings size = read_number(row.cells[index]);
        decimal_.learn(size);
        by_sense.learn(sensible(size, is_whole));
      }
      decimal_.learn(density_readings(row.cells[field::density]));
      decimal_.learn(read_number(row.cells[field::rate]));
    }
    if (!decimal_.seen()) decimal_ = by_sense;
  }

  // Throws InputError, with a message that the caller starts with the row.
  [[nodiscard]] Layer layer(const LayerRow& row) const {
    const Shape shape = read_shape(row);
    const std::string dtype = letters_and_digits(row.cells[field::dtype]);
    if (!row.cells[field::dtype].empty() && !is_among(dtype, {"f32", "fp32", "float", "single"}) &&
        !is_among(dtype, {"float32", "npfloat32", "numpyfloat32", "torchfloat32", "tffloat32"})) {
      refuse(row, field::dtype, "is not measured: breakeven measures float32 only");
    }
    const std::string block = letters_and_digits(row.cells[field::block]);
    const bool ours = is_among(block, {"16x1", "16"}) ||
                      (block == "161" && !read_number(row.cells[field::block]).with_point);
    if (!row.cells[field::block].empty() && !ours &&
        (shape.is_sparse() || !is_among(block, {"dense", "1x1", "1"}))) {
      refuse(row, field::block, "is not measured: breakeven measures sparse blocks of 16x1 only");
    }
    Layer layer{printable(row.cells[field::name]), shape};
    if (layer.name.empty()) layer.name = shape.text();
    if (!row.cells[field::rate].empty()) {
      layer.calls_per_second = number(row, field::rate, read_number(row.cells[field::rate]));
      if (layer.calls_per_second <= 0) refuse(row, field::rate, "must be above 0");
      if (layer.calls_per_second < min_calls_per_second ||
          layer.calls_per_second > max_calls_per_second) {
        refuse(row, field::rate,
               fmt::format("is outside the limits of {:g} to {:g}", min_calls_per_second,
                           max_calls_per_second));
      }
    }
    return layer;
  }

 private:
  [[noreturn]] static void refuse(const LayerRow& row, field::Index index, std::string_view why) {
    throw InputError(
        fmt::format("{} {} {}", field_names[index][0], excerpt(row.cells[index]), why));
  }

  [[nodiscard]] Readings density_readings(std::string_view cell) const {
    const bool percent = cell.ends_with('%');
    if (percent) cell = trimmed(cell.substr(0, cell.size() - 1));
    return sensible(read_number(cell, percent || percent_column_ ? 2 : 0),
                    [](double value) { return value <= 1; });
  }

  [[nodiscard]] double number(const LayerRow& row, field::Index index, const Readings& read) const {
    if (!read.prefer('.')) refuse(row, index, "is not a number");
    if (!read.ambiguous() || decimal_.mark()) return *read.prefer(decimal_.mark().value_or('.'));
    // Between commas the point is the decimal mark, but few people write 16.000 for 16.
    const std::string& cell = row.cells[index];
    const bool padded = cell.find('.') != std::string::npos && cell.ends_with('0');
    if (delimiter_ == ',' && !decimal_.seen() && !padded) return *read.with_point;
    const auto [small, large] = std::minmax(*read.with_point, *read.with_comma);
    refuse(row, index,
           fmt::format("is ambiguous: it could be {0} or {1}; write {0}{2} or {1}", small, large,
                       is_whole(small) ? "" : "00"));
  }

  [[nodiscard]] std::int64_t size(const LayerRow& row, field::Index index) const {
    if (row.cells[index].empty()) {
      throw InputError(fmt::format("{} has no value", field_names[index][0]));
    }
    const Readings read = read_number(row.cells[index]);
    // In a file with decimal points, 1.152 is a fraction; 1,152 can only be a size anywhere.
    const bool fraction = decimal_.mark() == '.' && read.with_point;
    const double value = number(row, index, fraction ? read : sensible(read, is_whole));
    if (!is_whole(value)) refuse(row, index, "is not a whole number");
    if (value < 1) refuse(row, index, "must be at least 1");
    if (value > Shape::max_dimension) {
      refuse(row, index, fmt::format("is over the limit of {}", Shape::max_dimension));
    }
    return static_cast<std::int64_t>(value);
  }

  [[nodiscard]] Shape read_shape(const LayerRow& row) const {
    const std::int64_t rows = size(row, field::rows);
    const std::int64_t cols = size(row, field::cols);
    const auto size_or = [&](field::Index index, std::int64_t otherwise) {
      return row.cells[index].empty() ? otherwise : size(row, index);
    };
    const std::string& cell = row.cells[field::density];
    const double density = cell.empty() || letters_and_digits(cell) == "dense"
                               ? 1
                               : number(row, field::density, density_readings(cell));
    if (density <= 0 || density > 1) {
      refuse(row, field::density, "must be above 0 and at most 1; a tenth is 0.1 or 10%");
    }
    const std::int64_t stride = size_or(field::stride, rows);
    if (density < 1 && stride != rows) {
      refuse(row, field::stride, "stands beside a density, but a sparse layer has no stride");
    }
    return (density < 1 ? Shape::sparse(rows, cols, density) : Shape::dense(rows, cols, stride))
        .with_batch(size_or(field::batch, 1));
  }

  char delimiter_;
  bool percent_column_;
  DecimalMark decimal_;
};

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

}  // namespace

Workload parse_workload(std::string_view bytes, const std::string& source,
                        std::vector<std::string>* warnings) {
  const std::string text = decode_text(bytes, source);
  std::optional<CsvTable> table = CsvTable::find(text, source, is_workload_header);
  if (!table) throw_no_header(text, source);
  const FieldColumns columns = find_fields(*table);
  const std::vector<LayerRow> rows = take_layer_rows(*table, columns, source);
  if (rows.empty()) throw InputError(source + ": there is no layer below the header");

  const bool percent = table->header().cell(columns[field::density]).find('%') != std::string::npos;
  const LayerReader reader(rows, table->delimiter(), percent);
  Workload workload{.name = printable(std::filesystem::path(source).stem().string())};
  for (const LayerRow& row : rows) {
    try {
      workload.layers.push_back(reader.layer(row));
    } catch (const InputError& error) {
      const std::string& name = row.cells[field::name];
      throw InputError(fmt::format("{}: row {}{}: {}", source, row.line,
                                   name.empty() ? "" : " (" + excerpt(name) + ")", error.what()));
    }
  }
  const auto no_rate = [](const LayerRow& row) { return row.cells[field::rate].empty(); };
  const auto first_without = std::find_if(rows.begin(), rows.end(), no_rate);
  workload.has_rates = first_without == rows.end();
  if (warnings == nullptr) return workload;
  if (const std::string ignored = ignored_columns(*table, columns); !ignored.empty()) {
    warnings->push_back(fmt::format("{}: columns that are not used: {}", source, ignored));
  }
  if (!workload.has_rates && !std::all_of(rows.begin(), rows.end(), no_rate)) {
    warnings->push_back(fmt::format(
        "{}: row {} has no calls_per_second; such a layer counts as one call, and real time is not "
        "judged",
        source, first_without->line));
  }
  return workload;
}

Workload load_workload(const std::string& name_or_file) {
  std::error_code ignored;
  const bool spelt_so = name_or_file.size() == 6 && letters_and_digits(name_or_file) == "lpcnet";
  if (name_or_file == "lpcnet" ||
      (spelt_so && !std::filesystem::is_regular_file(name_or_file, ignored))) {
    return lpcnet_workload();
  }
  if (!std::filesystem::exists(name_or_file, ignored) && !ignored) {
    throw InputError(
        fmt::format("{}: no such file; a workload is 'lpcnet' or a CSV file", name_or_file));
  }
  std::vector<std::string> warnings;
  Workload workload = parse_workload(read_file(name_or_file), name_or_file, &warnings);
  for (const std::string& warning : warnings) {
    fmt::print(stderr, "warning: {}\n", printable(warning));
  }
  return workload;
}

}  // namespace breakeven
