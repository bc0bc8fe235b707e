#include "report/text_table.h"

#include <algorithm>

namespace breakeven {
namespace {

std::size_t characters_in(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string text_table(const std::vector<TextRow>& rows, std::string_view alignment) {
  constexpr std::size_t widest = 48;  // one long name pushes only its own row out
  std::vector<std::size_t> widths(alignment.size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    std::size_t& width = widths[column];
    for (std::size_t i = 1; i < rows.size(); ++i) {
      width = std::max(width, std::min(characters_in(rows[i].at(column)), widest));
    }
    if (width > 0) width = std::max(width, characters_in(rows[0].at(column)));
  }
  std::string text;
  for (const TextRow& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string& cell = row.at(column);
      const std::string pad(widths[column] - std::min(widths[column], characters_in(cell)), ' ');
      text += "  ";
      text += alignment[column] == '<' ? cell + pad : pad + cell;
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace breakeven
