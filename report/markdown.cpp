#include "report/markdown.h"

#include <fmt/format.h>

#include "support/files.h"
#include "support/input/text.h"

namespace breakeven {
namespace {

std::string escape_markdown(std::string_view raw) {
  const std::string text = printable(trimmed(raw));
  const auto in_word = [&](std::size_t i) {
    return i < text.size() && (is_letter(text[i]) || is_digit(text[i]));
  };
  const std::size_t after_number = text.find_first_not_of("0123456789");
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '<' || c == '>' || c == '&') {
      escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    const bool markup = std::string_view("\\`*[]|~#$").find(c) != std::string_view::npos;
    const bool emphasis = c == '_' && !(in_word(i - 1) && in_word(i + 1));
    const bool link = text.compare(i, 3, "://") == 0 || (c == '@' && in_word(i + 1)) ||
                      (c == '.' && i >= 3 && text.compare(i - 3, 3, "www") == 0);
    const bool list = i == after_number && text[i + 1] == ' ' &&
                      (i == 0 ? c == '-' || c == '+' : c == '.' || c == ')');
    if (markup || emphasis || link || list) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

void Markdown::start_block() {
  if (!text_.empty()) text_ += '\n';
}

void Markdown::heading(int level, std::string_view text) {
  start_block();
  text_ += fmt::format("{} {}\n", std::string(level, '#'), escape_markdown(text));
}

void Markdown::paragraph(std::string_view text, std::string_view lead) {
  start_block();
  if (!lead.empty()) text_ += fmt::format("**{}** ", escape_markdown(lead));
  text_ += escape_markdown(text) + '\n';
}

void Markdown::bullets(const std::vector<std::string>& items) {
  if (items.empty()) return;
  start_block();
  for (const std::string& item : items) text_ += fmt::format("- {}\n", escape_markdown(item));
}

void Markdown::table(const std::vector<Row>& rows) {
  if (rows.size() < 2) return;
  start_block();
  for (const Row& row : rows) {
    for (const std::string& cell : row) text_ += fmt::format("| {} ", escape_markdown(cell));
    text_ += "|\n";
    if (&row != &rows.front()) continue;
    for (std::size_t i = 0; i < row.size(); ++i) text_ += "| --- ";
    text_ += "|\n";
  }
}

void Markdown::image(std::string_view description, std::string_view file) {
  start_block();
  text_ += fmt::format("![{}]({})\n", escape_markdown(description), file);
}

}  // namespace breakeven
