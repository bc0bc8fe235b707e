#include "report/html/document.h"

#include <fmt/format.h>

#include "page_assets.h"
#include "support/files.h"

namespace breakeven {

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    const bool is_markup = c == '<' || c == '>' || c == '&' || c == '"';
    escaped += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i)
      bits |= unsigned{static_cast<unsigned char>(group[i])} << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? digits[(bits >> (18 - 6 * i)) & 63] : '=';
  }
  return text;
}

std::string explorer_html(std::string_view answers) {
  // Only a '<' can end a script's text, and JSON has one only within a string.
  std::string data;
  for (const char c : answers) c == '<' ? data += "\\u003c" : data += c;
  return fmt::format(R"(<section id="explorer" aria-label="What if" hidden>
<div id="controls"></div>
<div id="view">
<div aria-live="polite"><p id="verdict"></p><div id="times"></div><ul id="notes"></ul></div>
<div id="plot"></div>
</div>
<small>The same answer, in a folder with the files that it names:</small><code id="command"></code>
<small id="grid"></small>
</section>
<script id="answers" type="application/json">{}</script>
<script>{}</script>
)",
                     data, explorer_script);
}

std::string html_document(std::string_view title, std::string_view body) {
  // No request is allowed, and no script but our own.
  const std::string policy = fmt::format(
      "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src "
      "'unsafe-inline'; script-src 'sha256-{}'",
      base64(explorer_script_sha256));
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>{}</style>
<main>
{}</main>
)",
                     policy, title, page_style, body);
}

}  // namespace breakeven
