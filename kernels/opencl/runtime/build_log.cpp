#include "kernels/opencl/runtime/build_log.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <sstream>

#include "support/files.h"

namespace breakeven::opencl {
namespace {

constexpr std::size_t nowhere = std::string::npos;

// What NVIDIA, Apple, Mesa, Intel, PoCL and AMD call the source that they were handed.
bool is_temporary_name(const std::string& name) {
  if (name.empty()) return false;
  const std::string last = name.substr(name.rfind('/') + 1);
  return (name.front() == '<' && name.back() == '>') || name == "input.cl" ||
         name.find_first_not_of("0123456789") == nowhere || last.starts_with("tempfile") ||
         last.starts_with("CompileSource") || (last.starts_with("OCL") && last != name);
}

// The colon before the first line number, or `nowhere`.
std::size_t line_number_at(const std::string& line) {
  std::size_t colon = line.find(':');
  while (colon != nowhere && std::isdigit(static_cast<unsigned char>(line[colon + 1])) == 0) {
    colon = line.find(':', colon + 1);
  }
  return colon;
}

}  // namespace

void JoinedSource::append(const std::string& file_name, std::string_view text) {
  file_from_line_[1 + std::count(text_.begin(), text_.end(), '\n')] = file_name;
  text_.append(text) += '\n';
}

std::string JoinedSource::tidy_line(std::string line) const {
  // AMD's older compiler: "/tmp/OCL1.cl", line 3: error: ...
  const std::string amd_marker = "\", line ";
  if (const std::size_t at = line.find(amd_marker); line.starts_with('"') && at != nowhere) {
    line = line.substr(1, at - 1) + ':' + line.substr(at + amd_marker.size());
  }
  // PoCL: error: FILE:3:5 <Spelling=FILE:1:9>: ...
  if (const std::size_t at = line.find(" <Spelling="); at != nowhere) {
    line.erase(at, line.find(">:", at) + 1 - at);
  }
  for (const std::string severity : {"error: ", "warning: ", "note: "}) {
    const std::size_t place_end = line.find(": ", line_number_at(line));
    if (!line.starts_with(severity) || place_end == nowhere) continue;
    line.insert(place_end + 2, severity).erase(0, severity.size());
  }
  const std::string inclusion = "In file included from ";
  const std::size_t start = line.starts_with(inclusion) ? inclusion.size() : 0;
  const std::size_t colon = line_number_at(line);
  if (colon == nowhere || !is_temporary_name(line.substr(start, colon - start))) return line;
  char* rest = nullptr;
  const long number = std::max(1L, std::strtol(&line[colon + 1], &rest, 10));
  const auto& [first_line, file_name] = *std::prev(file_from_line_.upper_bound(number));
  return line.substr(0, start) + file_name + ':' + std::to_string(number - first_line + 1) + rest;
}

std::string JoinedSource::tidy_log(const std::string& log) const {
  std::istringstream lines(log.substr(0, log.find('\0')));
  std::string tidy;
  for (std::string line; std::getline(lines, line);) {
    if (line.find_first_not_of(" \t\r") == nowhere) continue;
    tidy += printable(tidy_line(line)) + '\n';
  }
  return tidy;
}

}  // namespace breakeven::opencl
