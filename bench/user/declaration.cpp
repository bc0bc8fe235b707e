#include "bench/user/declaration.h"

#include "support/input/text.h"

namespace breakeven {

bool is_in_name(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

namespace {

// Empty unless `text` starts with a list of parameters and a body follows it.
std::vector<std::string> names_before_body(std::string_view text) {
  if (!text.starts_with('(')) return {};
  std::vector<std::string> names(1);
  int round_depth = 1;
  int other_depth = 0;
  std::size_t at = 1;
  for (; at < text.size() && round_depth > 0; ++at) {
    const char c = text[at];
    if (c == '(' || c == ')') round_depth += c == '(' ? 1 : -1;
    if (c == '[' || c == '<') ++other_depth;
    if (c == ']' || c == '>') --other_depth;
    if (other_depth != 0) continue;
    if (c == ',' && round_depth == 1) names.emplace_back();
    if (!is_in_name(c)) continue;
    if (!is_in_name(text[at - 1])) names.back().clear();
    names.back() += c;
  }
  const std::string_view rest = trimmed(text.substr(at));
  const bool has_body =
      rest.starts_with('{') || rest.starts_with("noexcept") || rest.starts_with("->");
  return has_body ? names : std::vector<std::string>();
}

}  // namespace

std::vector<std::string> parameter_names(std::string_view source, const std::string& function) {
  for (std::size_t at = source.size(); at > 0;) {
    at = source.rfind(function, at - 1);
    if (at == std::string_view::npos) break;
    if (at > 0 && is_in_name(source[at - 1])) continue;
    auto names = names_before_body(trimmed(source.substr(at + function.size())));
    if (!names.empty()) return names;
  }
  return {};
}

}  // namespace breakeven
