// A page of plain text or of Markdown. Text stays text, whatever characters it holds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace breakeven {

class Page {
 public:
  enum class Format { terminal, markdown };
  using Row = std::vector<std::string>;
  using Rows = std::vector<Row>;

  explicit Page(Format format = Format::terminal) : markdown_(format == Format::markdown) {}

  void heading(int level, std::string_view text);
  /// `lead` comes first: in bold, or on a line of its own.
  void paragraph(std::string_view text, std::string_view lead = {});
  void bullets(const std::vector<std::string>& items);
  /// The first row is the header. A column with nothing below it is left out, and so is a table
  /// with no other row, together with its caption.
  void table(const Rows& rows, std::string_view caption = {});
  void image(std::string_view description, std::string_view file);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void start_block();
  /// For a terminal it is wrapped, and `indent` starts each further line.
  void add_line(std::string_view text, std::string_view indent = "");

  bool markdown_;
  std::string text_;
};

}  // namespace breakeven
