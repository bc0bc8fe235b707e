// Building Markdown out of plain text, which stays text whatever characters it holds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace breakeven {

class Markdown {
 public:
  using Row = std::vector<std::string>;

  void heading(int level, std::string_view text);
  /// `lead` comes first, in bold.
  void paragraph(std::string_view text, std::string_view lead = {});
  void bullets(const std::vector<std::string>& items);
  /// The first row is the header; a table with no other row is left out.
  void table(const std::vector<Row>& rows);
  void image(std::string_view description, std::string_view file);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void start_block();

  std::string text_;
};

}  // namespace breakeven
