#include "support/own_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>

#include "breakeven/error.h"
#include "support/files.h"
#include "support/lists.h"

namespace breakeven {
namespace {

constexpr std::string_view seal_words = "Written by breakeven, which replaces it unless edited: ";

// No sealed file is longer than the default.
std::string start_of_file(const std::filesystem::path& file, std::uintmax_t most = 64 << 20) {
  std::error_code not_regular;
  const std::uintmax_t size = file_size(file, not_regular);
  std::string bytes(not_regular ? 0 : std::min(size, most), '\0');
  if (!bytes.empty()) std::ifstream(file).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

std::string with_seal(std::string_view text, FileKind kind) {
  std::uint64_t sum = 0xCBF29CE484222325;  // FNV-1a, since std::hash may change between builds.
  for (const unsigned char byte : text) sum = (sum ^ byte) * 0x100000001B3;
  const char* form = kind == FileKind::report   ? "{}<!-- {}{:x} -->\n"
                     : kind == FileKind::header ? "{}/* {}{:x} */\n"
                                                : "{}# {}{:x}\n";
  return fmt::format(fmt::runtime(form), text, seal_words, sum);
}

// Version 0.1.0 sealed no text and named no plot, so its files are known by their form.
bool is_own(const std::filesystem::path& file, FileKind kind) {
  const std::string text = kind == FileKind::plot ? start_of_file(file, 4096) : start_of_file(file);
  const auto has = [&](std::string_view part) { return text.find(part) != text.npos; };
  if (const std::size_t seal = text.rfind(seal_words); seal != text.npos)
    return text == with_seal(text.substr(0, text.rfind('\n', seal) + 1), kind);
  switch (kind) {
    case FileKind::results:
      return has("\nbreakeven_version: ") ||
             (text.starts_with('{') && has("\"context\":") && has("\"breakeven_version\":"));
    case FileKind::profile:
      return text.starts_with("{\"format_version\":") && has("\"machine\":") && has("\"curves\":");
    case FileKind::report:
      return text.starts_with("# breakeven: ") && has("\n| ");
    case FileKind::header:
      return text.starts_with("/* Whether to offload") && has("Written by `breakeven export`");
    case FileKind::layers:
      return false;
    case FileKind::plot:
      break;
  }
  const std::string name = file.stem();
  if (has(fmt::format("breakeven plot ({})", name))) return true;
  const std::string report = start_of_file(file.parent_path() / "report.md");
  return has("https://matplotlib.org/") && report.starts_with("# breakeven: ") &&
         report.find(seal_words) == report.npos && report.find("](" + name + ".png)") != text.npos;
}

FileKind kind_by_name(const std::filesystem::path& file) {
  if (file.extension() == ".png" || file.extension() == ".svg") return FileKind::plot;
  if (file.stem() == "report") return FileKind::report;
  return file.stem() == "profile" ? FileKind::profile : FileKind::results;
}

}  // namespace

bool is_own_file(const std::filesystem::path& file) { return is_own(file, kind_by_name(file)); }

void require_replaceable(const std::filesystem::path& file, FileKind kind) {
  std::error_code missing;
  if (!exists(symlink_status(file, missing)) || is_other(status(file, missing)) ||
      file_size(file, missing) == 0 || is_own(file, kind))
    return;
  constexpr std::array kinds = {"a results file", "a profile", "a report",
                                "a plot",         "a header",  "a workload"};
  throw InputError(fmt::format(
      "{} is in the way: it is not {} as breakeven wrote it. Move it, or choose another "
      "place for the output",
      printable(file.string()), kinds.at(static_cast<std::size_t>(kind))));
}

void require_replaceable(const std::filesystem::path& folder,
                         const std::vector<std::string>& names) {
  for (const std::string& name : names) require_replaceable(folder / name, kind_by_name(name));
}

void write_own_file(const std::filesystem::path& file, FileKind kind, const std::string& text) {
  if (start_of_file(file) != text) require_replaceable(file, kind);
  write_file_atomically(file, with_seal(text.ends_with('\n') ? text : text + '\n', kind));
}

std::vector<std::filesystem::path> own_plots(const std::filesystem::path& folder) {
  return only(folder_entries(folder), [](const std::filesystem::path& file) {
    return kind_by_name(file) == FileKind::plot && is_own_file(file);
  });
}

}  // namespace breakeven
