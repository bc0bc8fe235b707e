#include "breakeven/case.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "breakeven/error.h"
#include "cases/operation.h"

namespace breakeven {
namespace {

bool is_run_suffix(std::string_view part) {
  constexpr std::array<std::string_view, 7> prefixes = {
      "min_time:", "min_warmup_time:", "repeats:",   "iterations:",
      "real_time", "process_time",     "manual_time"};
  return part == "threads:1" || std::any_of(prefixes.begin(), prefixes.end(), [&](auto prefix) {
           return prefix.ends_with(':') ? part.starts_with(prefix) : part == prefix;
         });
}

std::vector<std::string_view> name_parts(std::string_view name) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= name.size(); start += parts.back().size() + 1) {
    parts.push_back(name.substr(start, name.find('/', start) - start));
  }
  while (!parts.empty() && is_run_suffix(parts.back())) parts.pop_back();
  return parts;
}

bool read_axis(const Axis& axis, std::string_view part, Case& id) {
  if (!part.starts_with(axis.key)) return false;
  axis.read(part.substr(axis.key.size()), id);
  return axis.usual.empty() || axis.write(id) != axis.usual;
}

std::optional<Case> read_case(const std::vector<std::string_view>& parts) {
  if (parts.size() < 2 || parts[1].empty() ||
      parts[1].find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    return {};
  }
  const auto traits = std::ranges::find(operations(), parts[0], &OperationTraits::name);
  if (traits == operations().end()) return {};
  Case id{.operation = traits->operation, .path = std::string(parts[1])};
  auto part = parts.begin() + 2;
  for (const Axis& own : traits->axes) {
    if (part == parts.end() || !read_axis(own, *part, id)) return {};
    ++part;
  }
  if (!traits->format.empty()) id.shape = id.shape->with_format(weight_format(traits->format));
  for (; part != parts.end(); ++part) {
    const auto reads = [&](const Axis& calling) { return read_axis(calling, *part, id); };
    if (std::ranges::none_of(calling_axes(), reads)) return {};
  }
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

std::string_view operation_name(Operation operation) { return traits_of(operation).name; }

std::string_view operation_name(const Case& id) { return traits_of(id).name; }

std::string case_name(const Case& id) {
  std::string name = fmt::format("{}/{}", operation_name(id), id.path);
  for (const auto* axes : {&traits_of(id).axes, &calling_axes()}) {
    for (const Axis& each : *axes) {
      const std::string value = each.write(id);
      if (each.usual.empty() || value != each.usual) name += fmt::format("/{}{}", each.key, value);
    }
  }
  return name + "/real_time";
}

std::optional<Case> parse_case_name(std::string_view name) {
  try {
    return read_case(name_parts(name));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace breakeven
