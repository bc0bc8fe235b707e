#include "kernels/opencl/runtime/build_log.h"

#include <regex>
#include <sstream>

#include "support/files.h"

namespace breakeven::opencl {

void JoinedSource::append(const std::string& file_name, std::string_view text) {
  file_from_line_[1 + std::count(text_.begin(), text_.end(), '\n')] = file_name;
  text_.append(text) += '\n';
}

std::string JoinedSource::tidy_line(std::string line) const {
  // Each rewrite brings one driver's place of a message into the usual form.
  static const std::pair<std::regex, const char*> rewrites[] = {
      // AMD's older compiler: "/tmp/OCL1.cl", line 3: error: ...
      {std::regex(R"re(^"(.*?)", line )re"), "$1:"},
      // PoCL: error: FILE:3:5 <Spelling=FILE:1:9>: ...
      {std::regex(" <Spelling=.*?>:"), ":"},
      {std::regex(R"(^(error: |warning: |note: )(.*?:\d.*?: ))"), "$2$1"}};
  static const std::regex place(R"(^(In file included from )?(.*?):(\d+))");
  // What NVIDIA, Apple, Mesa, Intel, PoCL and AMD call the source that they were handed.
  static const std::regex temporary_name(
      R"(<.*>|input\.cl|\d+|(.*/)?(tempfile|CompileSource)[^/]*|.*/OCL[^/]*)");

  for (const auto& [form, usual] : rewrites) {
    line = std::regex_replace(line, form, usual, std::regex_constants::format_first_only);
  }
  std::smatch found;
  if (!std::regex_search(line, found, place) || !std::regex_match(found.str(2), temporary_name))
    return line;
  const long number = std::max(1L, std::strtol(found.str(3).c_str(), nullptr, 10));
  const auto& [first_line, file_name] = *std::prev(file_from_line_.upper_bound(number));
  return found.str(1) + file_name + ':' + std::to_string(number - first_line + 1) +
         found.suffix().str();
}

std::string JoinedSource::tidy_log(const std::string& log) const {
  std::istringstream lines(log.substr(0, log.find('\0')));
  std::string tidy;
  for (std::string line; std::getline(lines, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    // std::regex recurses for each character, and a log may quote a very long line.
    const std::size_t head = std::min<std::size_t>(line.size(), 1024);
    tidy += printable(tidy_line(line.substr(0, head)) + line.substr(head)) + '\n';
  }
  return tidy;
}

}  // namespace breakeven::opencl
