// Writing files so that a failure loses nothing, and names so that they stay text.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace breakeven {

/// Replaces `file` with `content` in one step, or throws std::runtime_error naming the file and the
/// cause and leaves the old file whole. A folder that is missing or not writable is an InputError.
/// A link is followed, and a device or pipe such as /dev/stdout is written directly.
void write_file_atomically(const std::filesystem::path& file, std::string_view content);

/// `given`, or the file `name` in it where it is a folder.
std::filesystem::path file_or_within(const std::filesystem::path& given, std::string_view name);

/// Sorted; empty where the folder cannot be read.
std::vector<std::filesystem::path> folder_entries(const std::filesystem::path& folder);

/// The length of the UTF-8 character at the front of a non-empty text, or 0 where there is none.
std::size_t utf8_length(std::string_view text);

/// A user's or a driver's text on one line of valid UTF-8: control characters become spaces, and
/// bytes that are not UTF-8 become U+FFFD.
std::string printable(std::string_view text);

/// Returns errno, or 0.
int write_all(int descriptor, std::string_view content);

}  // namespace breakeven
