#include "breakeven/case.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "breakeven/error.h"
#include "support/lists.h"
#include "support/require.h"

namespace breakeven {
namespace {

// In the order of `Operation`, and then the two products with int8 weights.
constexpr auto operation_names = std::to_array<std::string_view>(
    {"sgemv_accum16", "sparse_sgemv_accum16", "lpcnet_frame", "transfer", "launch", "sharing",
     "read_memory", "network", "user", "relu", "sigmoid", "multiply_add", "sgemv_accum8x4",
     "sparse_sgemv_accum8x4"});
constexpr std::size_t first_int8_name = operation_names.size() - 2;

bool is_int8(const Case& id) { return id.shape && id.shape->format().name == "int8"; }

// The shortest decimal that reads back the same, never with an exponent.
std::string plain_decimal(double value) {
  std::array<char, 400> digits{};
  const auto written = std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed);
  return {digits.begin(), written.ptr};
}

std::string product_axes(const Case& id) {
  const Shape& shape = *id.shape;
  std::string axes = fmt::format("/rows:{}/cols:{}", shape.rows(), shape.cols());
  if (id.operation == Operation::sparse) axes += "/density:" + plain_decimal(shape.density());
  if (id.operation == Operation::dense && !is_int8(id))
    axes += fmt::format("/stride:{}", shape.stride());
  axes += fmt::format("/batch:{}/weights:{}", shape.batch(),
                      id.weights == Weights::once ? "once" : "each_call");
  if (!shape.is_float32() && !is_int8(id)) axes += fmt::format("/dtype:{}", shape.format().name);
  return axes;
}

std::string size_axes(const Case& id) {
  switch (id.operation) {
    case Operation::dense:
    case Operation::sparse:
      return product_axes(id);
    case Operation::lpcnet_frame:
      return fmt::format("/streams:{}", id.streams);
    case Operation::network:
      return fmt::format("/workload:{}/streams:{}", id.network.name, id.streams);
    case Operation::user:
      return fmt::format("/kernel:{}/n:{}", id.user.kernel, id.user.n);
    case Operation::transfer:
      return fmt::format("/to_{}/bytes:{}", id.direction == Direction::to_host ? "host" : "device",
                         id.bytes);
    case Operation::launch:
      return "";
    default:
      return fmt::format("/bytes:{}", id.bytes);
  }
}

bool is_run_suffix(std::string_view part) {
  constexpr std::array starts = {"min_time:", "min_warmup_time:", "repeats:", "iterations:"};
  constexpr std::array words = {"real_time", "process_time", "manual_time", "threads:1"};
  return std::ranges::count(words, part) > 0 ||
         std::ranges::any_of(starts, [&](const char* start) { return part.starts_with(start); });
}

// The values of a name's "key:value" parts by their keys, which are empty for a bare word.
using NameAxes = std::multimap<std::string, std::string>;

NameAxes axes_in(std::vector<std::string> parts) {
  while (parts.size() > 2 && is_run_suffix(parts.back())) parts.pop_back();
  NameAxes axes;
  for (const std::string& part : std::span(parts).subspan(2))
    axes.emplace(part.substr(0, part.find(':') + 1), part.substr(part.find(':') + 1));
  return axes;
}

// A value that makes no sense is read as one that is written otherwise, or throws InputError.
Case case_of(std::size_t name_index, const std::string& path, const NameAxes& axes) {
  const auto word = [&](const char* key) {
    return axes.contains(key) ? axes.find(key)->second : std::string();
  };
  const auto number = [&]<typename Number>(const char* key, Number value) {
    if (!axes.contains(key)) return value;
    const std::string text = word(key);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    require(error == std::errc{} && *end == '\0' && value > 0, "no positive number");
    return value;
  };
  Case id{.operation = static_cast<Operation>(name_index % first_int8_name),
          .path = path,
          .weights = word("weights:") == "each_call" ? Weights::each_call : Weights::once,
          .io = axes.contains("io:") ? Io::in_place : Io::staged,
          .pace_us = number("pace_us:", 0),
          .streams = number("streams:", 0),
          .direction = word("") == "to_host" ? Direction::to_host : Direction::to_device,
          .bytes = number("bytes:", std::int64_t{0}),
          .network = {word("workload:")},
          .user = {word("kernel:"), number("n:", std::int64_t{0})},
          .working_set = number("working_set:", std::int64_t{0}),
          .cores = number("cores:", 0)};
  if (id.operation > Operation::sparse) return id;
  const int rows = number("rows:", 0);
  const int cols = number("cols:", 0);
  id.shape = (id.operation == Operation::sparse ? Shape::sparse(rows, cols, number("density:", 0.0))
                                                : Shape::dense(rows, cols, number("stride:", rows)))
                 .with_batch(number("batch:", 0));
  const std::string format = name_index >= first_int8_name ? "int8" : word("dtype:");
  if (!format.empty()) id.shape = id.shape->with_format(weight_format(format));
  return id;
}

}  // namespace

Case matvec_case(std::string path, const Shape& shape, Weights weights, Io io) {
  return {.operation = shape.is_sparse() ? Operation::sparse : Operation::dense,
          .path = std::move(path),
          .shape = shape,
          .weights = weights,
          .io = io};
}

std::string_view operation_name(Operation operation) {
  return operation_names.at(static_cast<std::size_t>(operation));
}

std::string_view operation_name(const Case& id) {
  const std::size_t first = is_int8(id) ? first_int8_name : 0;
  return operation_names.at(first + static_cast<std::size_t>(id.operation));
}

std::string case_name(const Case& id) {
  std::string name = fmt::format("{}/{}{}", operation_name(id), id.path, size_axes(id));
  if (id.io == Io::in_place) name += "/io:in_place";
  if (id.pace_us != 0) name += fmt::format("/pace_us:{}", id.pace_us);
  if (id.working_set != 0) name += fmt::format("/working_set:{}", id.working_set);
  if (id.cores != 0) name += fmt::format("/cores:{}", id.cores);
  return name + "/real_time";
}

// A name is ours where the case that it is read as would be written with the same axes.
std::optional<Case> parse_case_name(std::string_view name) try {
  const std::vector<std::string> parts = split_at(name, '/');
  const auto* known = std::ranges::find(operation_names, parts[0]);
  if (known == operation_names.end() || parts.size() < 2 || parts[1].empty() ||
      is_run_suffix(parts[1]) ||
      parts[1].find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
    return {};
  NameAxes axes = axes_in(parts);
  if (std::ranges::count(axes, "", &NameAxes::value_type::second) > 0) return {};
  const Case id = case_of(known - operation_names.begin(), parts[1], axes);
  if (id.operation == Operation::sparse)  // "0.10" and "1e-1" are 0.1 too.
    axes.find("density:")->second = plain_decimal(id.shape->density());
  return axes_in(split_at(case_name(id), '/')) == axes ? std::optional(id) : std::nullopt;
} catch (const InputError&) {
  return {};
}

}  // namespace breakeven
