// A page of plain text, Markdown or HTML. Text stays text, whatever characters it holds.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace breakeven {

class Page {
 public:
  enum class Format { terminal, markdown, html };
  using Row = std::vector<std::string>;
  using Rows = std::vector<Row>;

  explicit Page(Format format = Format::terminal) : format_(format) {}

  /// In HTML, all from a `folded` heading to the next is hidden until the reader asks.
  void heading(int level, std::string_view text, bool folded = false);
  /// `lead` comes first: in bold, or on a line of its own.
  void paragraph(std::string_view text, std::string_view lead = {});
  void bullets(const std::vector<std::string>& items);
  /// The first row is the header. A column with nothing below it is left out, and so is a table
  /// with no other row, together with its caption.
  void table(const Rows& rows, std::string_view caption = {});
  /// Markdown names a PNG beside it, and HTML holds its bytes.
  void image(std::string_view description, const std::filesystem::path& file);
  /// Only HTML has controls. Empty `answers` give none.
  void explorer(std::string_view answers);

  [[nodiscard]] std::string text() const;

 private:
  void start_block();
  [[nodiscard]] std::string escaped(std::string_view text) const;
  /// For a terminal it is wrapped, and `indent` starts each further line.
  void add_line(std::string_view text, std::string_view indent = "");

  Format format_;
  std::string title_;
  bool is_folded_ = false;
  std::string text_;
};

}  // namespace breakeven
