// What makes HTML one file that loads nothing.
#pragma once

#include <string>
#include <string_view>

namespace breakeven {

/// For an element's text, or an attribute's in double quotes.
std::string escape_html(std::string_view text);

std::string base64(std::string_view bytes);

/// The controls and their script, for the JSON that explorer.cpp makes.
std::string explorer_html(std::string_view answers);

/// Both are HTML already.
std::string html_document(std::string_view title, std::string_view body);

}  // namespace breakeven
