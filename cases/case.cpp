#include "breakeven/case.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <deque>
#include <utility>

#include "breakeven/error.h"

namespace breakeven {
namespace {

// In the order of Operation.
constexpr std::array<std::string_view, 7> operation_names = {
    "sgemv_accum16", "sparse_sgemv_accum16", "lpcnet_frame", "transfer", "launch",
    "sharing",       "read_memory"};

// The shortest decimal that reads back the same, never with an exponent.
std::string plain_decimal(double value) {
  std::array<char, 400> digits{};
  const auto end =
      std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::fixed);
  return {digits.data(), end.ptr};
}

bool is_run_suffix(std::string_view part) {
  constexpr std::array<std::string_view, 7> prefixes = {
      "min_time:", "min_warmup_time:", "repeats:",   "iterations:",
      "real_time", "process_time",     "manual_time"};
  return part == "threads:1" || std::any_of(prefixes.begin(), prefixes.end(), [&](auto prefix) {
           return prefix.ends_with(':') ? part.starts_with(prefix) : part == prefix;
         });
}

// The parts of a name, taken from the front. A part that is wrong throws InputError.
class NameParts {
 public:
  explicit NameParts(std::string_view name) {
    for (std::size_t start = 0; start <= name.size();) {
      const std::size_t end = std::min(name.find('/', start), name.size());
      parts_.push_back(name.substr(start, end - start));
      start = end + 1;
    }
    while (!parts_.empty() && is_run_suffix(parts_.back())) parts_.pop_back();
  }

  [[nodiscard]] bool done() const { return parts_.empty(); }
  [[nodiscard]] bool next_is(std::string_view key) const {
    return !done() && parts_.front().starts_with(key);
  }

  std::string_view take() {
    if (done()) throw InputError("a part is missing");
    const std::string_view part = parts_.front();
    parts_.pop_front();
    return part;
  }

  bool take_if(std::string_view part) {
    const bool found = !done() && parts_.front() == part;
    if (found) parts_.pop_front();
    return found;
  }

  template <typename Number>
  Number take_positive(std::string_view key) {
    if (!next_is(key)) throw InputError("an axis is missing");
    const std::string_view digits = take().substr(key.size());
    Number value{};
    const char* end = digits.data() + digits.size();
    const auto read = std::from_chars(digits.data(), end, value);
    if (read.ec != std::errc{} || read.ptr != end || !(value > 0)) throw InputError("bad number");
    return value;
  }

 private:
  std::deque<std::string_view> parts_;
};

void read_matvec_axes(NameParts& parts, Case& id) {
  const int rows = parts.take_positive<int>("rows:");
  const int cols = parts.take_positive<int>("cols:");
  const Shape shape = id.operation == Operation::dense
                          ? Shape::dense(rows, cols, parts.take_positive<int>("stride:"))
                          : Shape::sparse(rows, cols, parts.take_positive<double>("density:"));
  id.shape = shape.with_batch(parts.take_positive<int>("batch:"));
  if (parts.take_if("weights:each_call")) {
    id.weights = Weights::each_call;
  } else if (!parts.take_if("weights:once")) {
    throw InputError("the weights axis is missing");
  }
}

Case read_case(NameParts parts) {
  const auto* name = std::find(operation_names.begin(), operation_names.end(), parts.take());
  if (name == operation_names.end()) throw InputError("unknown operation");
  Case id{.operation = static_cast<Operation>(name - operation_names.begin()),
          .path = std::string(parts.take())};
  if (id.path.empty() ||
      id.path.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    throw InputError("not a path");
  }
  switch (id.operation) {
    case Operation::dense:
    case Operation::sparse:
      read_matvec_axes(parts, id);
      break;
    case Operation::lpcnet_frame:
      id.streams = parts.take_positive<int>("streams:");
      break;
    case Operation::transfer:
      if (parts.take_if("to_host")) {
        id.direction = Direction::to_host;
      } else if (!parts.take_if("to_device")) {
        throw InputError("the direction is missing");
      }
      [[fallthrough]];
    case Operation::sharing:
    case Operation::read_memory:
      id.bytes = parts.take_positive<std::int64_t>("bytes:");
      break;
    case Operation::launch:
      break;
  }
  while (!parts.done()) {
    if (parts.take_if("io:in_place")) {
      id.io = Io::in_place;
    } else {
      id.pace_us = parts.take_positive<int>("pace_us:");
    }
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

std::string_view operation_name(Operation operation) {
  return operation_names.at(static_cast<std::size_t>(operation));
}

std::string case_name(const Case& id) {
  std::string name = fmt::format("{}/{}", operation_name(id.operation), id.path);
  if (id.shape) {
    name +=
        fmt::format("/rows:{}/cols:{}/{}/batch:{}/weights:{}", id.shape->rows(), id.shape->cols(),
                    id.shape->is_sparse() ? "density:" + plain_decimal(id.shape->density())
                                          : fmt::format("stride:{}", id.shape->stride()),
                    id.shape->batch(), id.weights == Weights::once ? "once" : "each_call");
  }
  if (id.operation == Operation::transfer) {
    name += id.direction == Direction::to_device ? "/to_device" : "/to_host";
  }
  if (id.streams != 0) name += fmt::format("/streams:{}", id.streams);
  if (id.bytes != 0) name += fmt::format("/bytes:{}", id.bytes);
  if (id.io == Io::in_place) name += "/io:in_place";
  if (id.pace_us != 0) name += fmt::format("/pace_us:{}", id.pace_us);
  return name + "/real_time";
}

std::optional<Case> parse_case_name(std::string_view name) {
  try {
    return read_case(NameParts(name));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace breakeven
