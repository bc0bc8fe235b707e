// JSON as tools and editors leave it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace breakeven {

inline constexpr int max_json_depth = 64;

/// One whole JSON value from a file's bytes. Throws InputError, starting with `source`.
nlohmann::json parse_json(std::string_view bytes, const std::string& source);

/// Takes the first object or array off `text`, or all of a text that never closes one, with null
/// for each bare NaN and Infinity. Throws InputError where it is deeper than `max_json_depth`.
std::string take_json_value(std::string_view& text, const std::string& source);

/// The parser's own words, without its code and position, and without the text that it last read.
std::string json_complaint(const nlohmann::json::exception& error);

}  // namespace breakeven
