#include "report/page.h"

#include <fmt/format.h>

#include <algorithm>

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

std::size_t characters_in(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

struct Column {
  std::size_t index;
  std::size_t width = 0;
  bool numbers = true;
};

std::vector<Column> filled_columns(const Page::Rows& rows) {
  constexpr std::size_t widest = 48;  // One long name pushes only its own row out.
  std::vector<Column> columns;
  for (std::size_t i = 0; i < rows[0].size(); ++i) {
    Column column{i};
    for (auto row = rows.begin() + 1; row != rows.end(); ++row) {
      const std::string& cell = row->at(i);
      column.width = std::max(column.width, std::min(characters_in(cell), widest));
      column.numbers = column.numbers && (cell.empty() || is_digit(cell[0]) ||
                                          is_among(cell.substr(0, 1), {"~", "+", "-"}));
    }
    if (column.width == 0) continue;
    column.width = std::max(column.width, characters_in(rows[0][i]));
    columns.push_back(column);
  }
  return columns;
}

}  // namespace

void Page::start_block() {
  if (!text_.empty()) text_ += '\n';
}

void Page::add_line(std::string_view text, std::string_view indent) {
  constexpr std::size_t width = 98;  // With a bullet, 100.
  std::string rest = markdown_ ? escape_markdown(text) : printable(text);
  while (!markdown_ && rest.size() > width) {
    const std::size_t space = rest.rfind(' ', width);
    if (space == std::string::npos || space <= indent.size()) break;
    text_ += rest.substr(0, space) + '\n';
    rest = std::string(indent) + rest.substr(space + 1);
  }
  text_ += rest + '\n';
}

void Page::heading(int level, std::string_view text) {
  start_block();
  if (markdown_) text_.append(level, '#').append(" ");
  add_line(text);
}

void Page::paragraph(std::string_view text, std::string_view lead) {
  start_block();
  if (!lead.empty() && markdown_) text_ += fmt::format("**{}** ", escape_markdown(lead));
  if (!lead.empty() && !markdown_) add_line(lead);
  add_line(text);
}

void Page::bullets(const std::vector<std::string>& items) {
  if (!items.empty()) start_block();
  for (const std::string& item : items) {
    text_ += "- ";
    add_line(item, "  ");
  }
}

void Page::table(const Rows& rows, std::string_view caption) {
  if (rows.size() < 2) return;
  if (!caption.empty()) paragraph(caption);
  if (markdown_ || caption.empty()) start_block();
  const std::vector<Column> columns = filled_columns(rows);
  for (const Row& row : rows) {
    for (const Column& column : columns) {
      const std::string cell =
          markdown_ ? escape_markdown(row[column.index]) : printable(row[column.index]);
      const std::string pad(column.width - std::min(column.width, characters_in(cell)), ' ');
      text_ += markdown_ ? "| " + cell + ' ' : "  " + (column.numbers ? pad + cell : cell + pad);
    }
    if (!markdown_) text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += markdown_ ? "|\n" : "\n";
    if (!markdown_ || &row != &rows.front()) continue;
    for (std::size_t i = 0; i < columns.size(); ++i) text_ += "| --- ";
    text_ += "|\n";
  }
}

void Page::image(std::string_view description, std::string_view file) {
  if (!markdown_) return;
  start_block();
  text_ += fmt::format("![{}]({})\n", escape_markdown(description), file);
}

}  // namespace breakeven
