// The axes that case names are made of.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>

#include "breakeven/error.h"
#include "cases/operation.h"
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

void require(bool holds) {
  if (!holds) throw InputError("the value does not fit its axis");
}

template <typename Number = int>
Number positive(std::string_view text) {
  Number value{};
  const auto read = std::from_chars(text.data(), text.data() + text.size(), value);
  require(read.ec == std::errc{} && read.ptr == text.data() + text.size() && value > 0);
  return value;
}

// `fields` lead from a case to the value.
template <auto... fields>
constexpr Axis number_axis(std::string_view key, std::string_view usual = {}) {
  return {key, [](const Case& id) { return fmt::to_string((id.*....*fields)); },
          [](std::string_view value, Case& id) {
            auto& number = (id.*....*fields);
            number = positive<std::remove_reference_t<decltype(number)>>(value);
          },
          usual};
}

template <auto... fields>
constexpr Axis name_axis(std::string_view key) {
  return {key, [](const Case& id) { return (id.*....*fields); },
          [](std::string_view value, Case& id) {
            require(!value.empty());
            (id.*....*fields) = value;
          }};
}

// `words` are in the order of the field's enum.
template <auto field, const auto& words>
constexpr Axis word_axis(std::string_view key, std::string_view usual = {}) {
  return {key, [](const Case& id) -> std::string { return words.at(static_cast<int>(id.*field)); },
          [](std::string_view value, Case& id) {
            const auto word = std::ranges::find(words, value);
            require(word != words.end());
            id.*field =
                static_cast<std::remove_reference_t<decltype(id.*field)>>(word - words.begin());
          },
          usual};
}

constexpr std::array weights_words{"once", "each_call"};
constexpr std::array direction_words{"to_device", "to_host"};
constexpr std::array io_words{"staged", "in_place"};

template <auto size>
std::string size_text(const Case& id) {
  return fmt::to_string(std::invoke(size, *id.shape));
}

}  // namespace

namespace axis {

constexpr Axis rows = {"rows:", size_text<&Shape::rows>, [](std::string_view value, Case& id) {
                         id.shape = Shape::dense(positive(value), 1);
                       }};

// Until the next axis comes, a matrix without blocks stands in: it is past no limit.
constexpr Axis cols = {"cols:", size_text<&Shape::cols>, [](std::string_view value, Case& id) {
                         id.shape = Shape::sparse(id.shape->rows(), positive(value), 1e-300);
                       }};

// For a dense matrix that has no stride.
constexpr Axis dense_cols = {cols.key, cols.write, [](std::string_view value, Case& id) {
                               id.shape = Shape::dense(id.shape->rows(), positive(value));
                             }};

constexpr Axis stride = {
    "stride:", size_text<&Shape::stride>, [](std::string_view value, Case& id) {
      id.shape = Shape::dense(id.shape->rows(), id.shape->cols(), positive(value));
    }};

constexpr Axis density = {
    "density:", [](const Case& id) { return plain_decimal(id.shape->density()); },
    [](std::string_view value, Case& id) {
      id.shape = Shape::sparse(id.shape->rows(), id.shape->cols(), positive<double>(value));
    }};

constexpr Axis batch = {"batch:", size_text<&Shape::batch>, [](std::string_view value, Case& id) {
                          id.shape = id.shape->with_batch(positive(value));
                        }};

constexpr Axis weights = word_axis<&Case::weights, weights_words>("weights:");
constexpr Axis streams = number_axis<&Case::streams>("streams:");
constexpr Axis direction = word_axis<&Case::direction, direction_words>("");
constexpr Axis bytes = number_axis<&Case::bytes>("bytes:");
constexpr Axis workload = name_axis<&Case::network, &NetworkId::name>(workload_key_prefix);
constexpr Axis kernel = name_axis<&Case::user, &UserId::kernel>("kernel:");
constexpr Axis n = number_axis<&Case::user, &UserId::n>("n:");

}  // namespace axis

const std::vector<Axis>& calling_axes() {
  static const std::vector<Axis> axes = {
      {"dtype:",
       [](const Case& id) {
         const bool is_said = !id.shape || !traits_of(id).format.empty();
         return std::string(is_said ? "float32" : id.shape->format().name);
       },
       [](std::string_view value, Case& id) {
         require(id.shape && id.shape->is_float32());
         id.shape = id.shape->with_format(weight_format(value));
       },
       "float32"},
      word_axis<&Case::io, io_words>("io:", "staged"),
      number_axis<&Case::pace_us>("pace_us:", "0"),
      number_axis<&Case::working_set>("working_set:", "0"),
      number_axis<&Case::cores>("cores:", "0")};
  return axes;
}

}  // namespace breakeven
