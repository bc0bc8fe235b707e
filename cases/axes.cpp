#include "cases/axes.h"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "breakeven/error.h"
#include "cases/workload.h"

namespace breakeven {
namespace {

// The shortest decimal that reads back the same, never with an exponent.
std::string plain_decimal(double value) {
  std::array<char, 400> digits{};
  const auto end =
      std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::fixed);
  return {digits.data(), end.ptr};
}

template <typename Number>
bool read_positive(std::string_view part, std::string_view key, Number& value) {
  if (!part.starts_with(key)) return false;
  const char* end = part.data() + part.size();
  const auto read = std::from_chars(part.data() + key.size(), end, value);
  if (read.ec != std::errc{} || read.ptr != end || !(value > 0)) throw InputError("bad number");
  return true;
}

// `with` makes the case's shape anew from the number.
template <typename Number = int, typename With>
bool read_shape(std::string_view part, std::string_view key, Case& id, With with) {
  Number value{};
  if (!read_positive(part, key, value)) return false;
  id.shape = with(value);
  return true;
}

}  // namespace

namespace axis {

constexpr Axis rows = {[](const Case& id) { return fmt::format("rows:{}", id.shape->rows()); },
                       [](std::string_view part, Case& id) {
                         return read_shape(part, "rows:", id,
                                           [](int count) { return Shape::dense(count, 1); });
                       }};

// Until the next axis comes, a matrix without blocks stands in: it is past no limit.
constexpr Axis cols = {[](const Case& id) { return fmt::format("cols:{}", id.shape->cols()); },
                       [](std::string_view part, Case& id) {
                         return read_shape(part, "cols:", id, [&](int count) {
                           return Shape::sparse(id.shape->rows(), count, 1e-300);
                         });
                       }};

// For a dense matrix that has no stride.
constexpr Axis dense_cols = {cols.write, [](std::string_view part, Case& id) {
                               return read_shape(part, "cols:", id, [&](int count) {
                                 return Shape::dense(id.shape->rows(), count);
                               });
                             }};

constexpr Axis stride = {
    [](const Case& id) { return fmt::format("stride:{}", id.shape->stride()); },
    [](std::string_view part, Case& id) {
      return read_shape(part, "stride:", id, [&](int floats) {
        return Shape::dense(id.shape->rows(), id.shape->cols(), floats);
      });
    }};

constexpr Axis density = {
    [](const Case& id) { return "density:" + plain_decimal(id.shape->density()); },
    [](std::string_view part, Case& id) {
      return read_shape<double>(part, "density:", id, [&](double share) {
        return Shape::sparse(id.shape->rows(), id.shape->cols(), share);
      });
    }};

constexpr Axis batch = {[](const Case& id) { return fmt::format("batch:{}", id.shape->batch()); },
                        [](std::string_view part, Case& id) {
                          return read_shape(part, "batch:", id,
                                            [&](int count) { return id.shape->with_batch(count); });
                        }};

constexpr Axis weights = {
    [](const Case& id) -> std::string {
      return id.weights == Weights::once ? "weights:once" : "weights:each_call";
    },
    [](std::string_view part, Case& id) {
      id.weights = part == "weights:once" ? Weights::once : Weights::each_call;
      return part == weights.write(id);
    }};

constexpr Axis streams = {
    [](const Case& id) { return fmt::format("streams:{}", id.streams); },
    [](std::string_view part, Case& id) { return read_positive(part, "streams:", id.streams); }};

constexpr Axis direction = {[](const Case& id) -> std::string {
                              return id.direction == Direction::to_device ? "to_device" : "to_host";
                            },
                            [](std::string_view part, Case& id) {
                              id.direction =
                                  part == "to_device" ? Direction::to_device : Direction::to_host;
                              return part == direction.write(id);
                            }};

constexpr Axis bytes = {
    [](const Case& id) { return fmt::format("bytes:{}", id.bytes); },
    [](std::string_view part, Case& id) { return read_positive(part, "bytes:", id.bytes); }};

constexpr Axis workload = {
    [](const Case& id) { return fmt::format("{}{}", workload_key_prefix, id.network.name); },
    [](std::string_view part, Case& id) {
      if (!part.starts_with(workload_key_prefix)) return false;
      id.network.name = part.substr(workload_key_prefix.size());
      return !id.network.name.empty();
    }};

constexpr Axis kernel = {[](const Case& id) { return "kernel:" + id.user.kernel; },
                         [](std::string_view part, Case& id) {
                           id.user.kernel = part.substr(part.find(':') + 1);
                           return !id.user.kernel.empty() && part == kernel.write(id);
                         }};

constexpr Axis n = {
    [](const Case& id) { return fmt::format("n:{}", id.user.n); },
    [](std::string_view part, Case& id) { return read_positive(part, "n:", id.user.n); }};

}  // namespace axis

const std::vector<Axis>& calling_axes() {
  static const std::vector<Axis> axes = {
      {[](const Case& id) {
         const bool is_said = !id.shape || id.shape->is_float32() || !traits_of(id).format.empty();
         return is_said ? "" : fmt::format("dtype:{}", id.shape->format().name);
       },
       [](std::string_view part, Case& id) {
         if (!part.starts_with("dtype:") || !id.shape || !id.shape->is_float32()) return false;
         id.shape = id.shape->with_format(weight_format(part.substr(part.find(':') + 1)));
         return part == calling_axes().front().write(id);
       }},
      {[](const Case& id) -> std::string { return id.io == Io::in_place ? "io:in_place" : ""; },
       [](std::string_view part, Case& id) {
         if (part == "io:in_place") id.io = Io::in_place;
         return part == "io:in_place";
       }},
      {[](const Case& id) { return id.pace_us != 0 ? fmt::format("pace_us:{}", id.pace_us) : ""; },
       [](std::string_view part, Case& id) { return read_positive(part, "pace_us:", id.pace_us); }},
      {[](const Case& id) {
         return id.working_set != 0 ? fmt::format("working_set:{}", id.working_set) : "";
       },
       [](std::string_view part, Case& id) {
         return read_positive(part, "working_set:", id.working_set);
       }},
      {[](const Case& id) { return id.cores != 0 ? fmt::format("cores:{}", id.cores) : ""; },
       [](std::string_view part, Case& id) { return read_positive(part, "cores:", id.cores); }}};
  return axes;
}

}  // namespace breakeven
