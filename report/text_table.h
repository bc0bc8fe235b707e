// Columns of text for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace breakeven {

using TextRow = std::vector<std::string>;

/// Indented lines, the first row being the header. `alignment` has '<' or '>' for each column. A
/// column with no text below its header is left out.
std::string text_table(const std::vector<TextRow>& rows, std::string_view alignment);

}  // namespace breakeven
