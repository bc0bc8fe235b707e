// Arithmetic on the size, as in --length x=n+63.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "breakeven/error.h"
#include "kernels/user/description.h"
#include "support/input/text.h"
#include "support/require.h"

namespace breakeven::user {
namespace {

// It bounds the depth of the recursion.
constexpr std::size_t longest_expression = 200;

std::int64_t combined(std::int64_t left, char operation, std::int64_t right) {
  std::int64_t result = 0;
  if (operation == '/' || operation == '%') {
    require(right != 0, "it divides by zero");
    if (right == -1) return operation == '/' ? combined(0, '-', left) : 0;
    return operation == '/' ? left / right : left % right;
  }
  const bool overflows = operation == '+'   ? __builtin_add_overflow(left, right, &result)
                         : operation == '-' ? __builtin_sub_overflow(left, right, &result)
                                            : __builtin_mul_overflow(left, right, &result);
  require(!overflows, "the result does not fit in 64 bits");
  return result;
}

double combined(double left, char operation, double right) {
  if (operation == '+' || operation == '-') return operation == '+' ? left + right : left - right;
  if (operation == '*') return left * right;
  require(right != 0, "it divides by zero");
  return operation == '/' ? left / right : std::fmod(left, right);
}

template <typename Number>
class Evaluator {
 public:
  Evaluator(std::string_view text, const Variables& variables)
      : rest_(text), variables_(&variables) {}

  Number whole() {
    require(rest_.size() <= longest_expression, "it is over the limit of {} characters",
            longest_expression);
    const Number value = sum();
    if (!rest_.empty()) expected("one of + - * / %");
    return value;
  }

 private:
  // The next character where it is one of these, and otherwise 0.
  char take(std::string_view characters) {
    rest_ = trimmed(rest_);
    if (rest_.empty() || characters.find(rest_[0]) == std::string_view::npos) return 0;
    const char taken = rest_[0];
    rest_.remove_prefix(1);
    return taken;
  }

  [[noreturn]] void expected(std::string_view what) const {
    throw InputError(
        fmt::format("expected {} at {}", what, rest_.empty() ? "the end" : excerpt(rest_)));
  }

  Number sum() {
    Number value = product();
    while (const char operation = take("+-")) value = combined(value, operation, product());
    return value;
  }

  Number product() {
    Number value = factor();
    while (const char operation = take("*/%")) value = combined(value, operation, factor());
    return value;
  }

  Number factor() {
    if (const char sign = take("+-")) return combined(Number{0}, sign, factor());
    if (take("(") != 0) {
      const Number value = sum();
      if (take(")") == 0) expected("')'");
      return value;
    }
    const auto in_word = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; };
    if constexpr (std::is_floating_point_v<Number>) {
      double value = 0;
      const auto read = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
      std::string_view after = rest_.substr(read.ptr - rest_.data());
      if (after.starts_with('f')) after.remove_prefix(1);
      if (read.ec == std::errc{} && (after.empty() || !in_word(after[0]))) {
        rest_ = after;
        return value;
      }
    }
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, in_word));
    if (word.empty()) expected("a number or a name");
    rest_.remove_prefix(word.size());
    return static_cast<Number>(is_digit(word[0]) ? number(word) : variable(word));
  }

  static std::int64_t number(std::string_view word) {
    const bool hexadecimal = word.starts_with("0x");
    const char* end = word.data() + word.size();
    std::int64_t value = 0;
    const auto read =
        std::from_chars(word.data() + (hexadecimal ? 2 : 0), end, value, hexadecimal ? 16 : 10);
    const std::string unit = letters_and_digits({read.ptr, end});
    require(read.ec == std::errc{} &&
                (read.ptr == end || (*read.ptr != '.' && is_among(unit, {"k", "m", "g"}))),
            "{} is not a whole number such as 4096 or 4K", excerpt(word));
    if (unit.empty()) return value;
    return combined(value, '*', std::int64_t{1024} << (10 * std::string_view("kmg").find(unit)));
  }

  [[nodiscard]] std::int64_t variable(std::string_view name) const {
    if (const auto found = variables_->find(name); found != variables_->end()) return found->second;
    require(!variables_->empty(), "{} is not a number", excerpt(name));
    std::vector<std::string> names;
    for (const auto& known : *variables_) names.push_back(known.first);
    throw InputError(fmt::format("the name {} is unknown; it may use {}", excerpt(name),
                                 fmt::join(names, ", ")));
  }

  std::string_view rest_;
  const Variables* variables_;
};

}  // namespace

std::int64_t evaluate(std::string_view expression, const Variables& variables) {
  return Evaluator<std::int64_t>(expression, variables).whole();
}

double evaluate_real(std::string_view expression, const Variables& variables) {
  return Evaluator<double>(expression, variables).whole();
}

}  // namespace breakeven::user
