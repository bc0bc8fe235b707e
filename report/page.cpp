#include "report/page.h"

#include <fmt/format.h>

#include "report/html/document.h"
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

// It scrolls by itself where it is too wide, also by the keyboard.
std::string html_table(const Page::Rows& rows) {
  const std::vector<Column> columns = filled_columns(rows);
  std::string text = "<div class=\"table\" tabindex=\"0\"><table><thead>\n";
  for (const Page::Row& row : rows) {
    const bool is_header = &row == &rows.front();
    text += "<tr>";
    for (const Column& column : columns)
      text +=
          fmt::format("<{}{}>{}", is_header ? "th" : "td",
                      column.numbers ? " class=\"number\"" : "", escape_html(row[column.index]));
    text += is_header ? "<tbody>\n" : "\n";
  }
  return text + "</table></div>\n";
}

}  // namespace

using enum Page::Format;

void Page::start_block() {
  if (!text_.empty()) text_ += '\n';
}

std::string Page::escaped(std::string_view text) const {
  return format_ == terminal ? printable(text)
                             : (format_ == html ? escape_html : escape_markdown)(text);
}

void Page::add_line(std::string_view text, std::string_view indent) {
  constexpr std::size_t width = 98;  // With a bullet, 100.
  std::string rest = escaped(text);
  while (format_ == terminal && rest.size() > width) {
    const std::size_t space = rest.rfind(' ', width);
    if (space == std::string::npos || space <= indent.size()) break;
    text_ += rest.substr(0, space) + '\n';
    rest = std::string(indent) + rest.substr(space + 1);
  }
  text_ += rest + '\n';
}

void Page::heading(int level, std::string_view text, bool folded) {
  start_block();
  if (format_ != html) {
    if (format_ == markdown) text_.append(level, '#').append(" ");
    return add_line(text);
  }
  if (level == 1) title_ = escaped(text);
  if (is_folded_) text_ += "</details>";
  is_folded_ = folded;
  const std::string element = fmt::format("<h{0}>{1}</h{0}>", level, escaped(text));
  text_ += folded ? "<details><summary>" + element + "</summary>" : element;
}

void Page::paragraph(std::string_view text, std::string_view lead) {
  start_block();
  if (format_ == html) text_ += "<p>";
  if (!lead.empty() && format_ == html) text_ += "<strong>" + escaped(lead) + "</strong> ";
  if (!lead.empty() && format_ == markdown) text_ += "**" + escaped(lead) + "** ";
  if (!lead.empty() && format_ == terminal) add_line(lead);
  add_line(text);
  if (format_ == html) text_ += "</p>";
}

void Page::bullets(const std::vector<std::string>& items) {
  if (items.empty()) return;
  start_block();
  if (format_ == html) text_ += "<ul>";
  for (const std::string& item : items) {
    text_ += format_ == html ? "<li>" : "- ";
    add_line(item, "  ");
  }
  if (format_ == html) text_ += "</ul>";
}

void Page::table(const Rows& rows, std::string_view caption) {
  if (rows.size() < 2) return;
  if (!caption.empty()) paragraph(caption);
  if (format_ != terminal || caption.empty()) start_block();
  if (format_ == html) {
    text_ += html_table(rows);
    return;
  }
  const bool has_bars = format_ == markdown;
  const std::vector<Column> columns = filled_columns(rows);
  for (const Row& row : rows) {
    for (const Column& column : columns) {
      const std::string cell = escaped(row[column.index]);
      const std::string pad(column.width - std::min(column.width, characters_in(cell)), ' ');
      text_ += has_bars ? "| " + cell + ' ' : "  " + (column.numbers ? pad + cell : cell + pad);
    }
    if (!has_bars) text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += has_bars ? "|\n" : "\n";
    if (!has_bars || &row != &rows.front()) continue;
    for (std::size_t i = 0; i < columns.size(); ++i) text_ += "| --- ";
    text_ += "|\n";
  }
}

void Page::image(std::string_view description, const std::filesystem::path& file) {
  if (format_ == markdown)
    text_ += fmt::format("\n![{}]({})\n", escaped(description), file.filename().string());
  if (format_ == html && is_regular_file(file))
    text_ += fmt::format("<img alt=\"{}\" src=\"data:image/png;base64,{}\">\n",
                         escaped(description), base64(read_file(file)));
}

void Page::explorer(std::string_view answers) {
  if (format_ == html && !answers.empty()) text_ += explorer_html(answers);
}

std::string Page::text() const {
  return format_ == html ? html_document(title_, text_ + (is_folded_ ? "</details>" : "")) : text_;
}

}  // namespace breakeven
