// Making a driver's build log point at the user's file.
#pragma once

#include <map>
#include <string>

namespace breakeven::opencl {

/// Source files that were joined for the driver. NVIDIA ignores #line, so lines are mapped here.
class JoinedSource {
 public:
  void append(const std::string& file_name, std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }

  /// Each message starts with FILE:LINE, in place of the driver's temporary name and its line of
  /// the whole. A log of nothing but white space becomes empty.
  [[nodiscard]] std::string tidy_log(const std::string& log) const;

 private:
  [[nodiscard]] std::string tidy_line(std::string line) const;

  std::string text_;
  std::map<long, std::string> file_from_line_;
};

}  // namespace breakeven::opencl
