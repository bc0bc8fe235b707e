// Telling the files that breakeven wrote from a user's, by their content.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace breakeven {

/// A file replaces only one of its own kind, so that a profile never takes the place of results.
enum class FileKind { results, profile, report, plot, header, layers };

/// For a file in a run's folder, whose name gives its kind.
bool is_own_file(const std::filesystem::path& file);

/// Throws InputError, naming the file, where writing it would lose what breakeven did not write.
/// An empty file, a device and a pipe have nothing to lose.
void require_replaceable(const std::filesystem::path& file, FileKind kind);
/// The same for these files of a run's folder.
void require_replaceable(const std::filesystem::path& folder,
                         const std::vector<std::string>& names);

/// For a report, a header or layers, which people edit: checks, and writes the text with a checksum
/// in a last line. Once that no longer fits, the file is theirs.
void write_own_file(const std::filesystem::path& file, FileKind kind, const std::string& text);

/// The plots in `folder` that breakeven drew.
std::vector<std::filesystem::path> own_plots(const std::filesystem::path& folder);

}  // namespace breakeven
