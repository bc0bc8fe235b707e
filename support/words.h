// Quantities and lists as people read them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace breakeven {

/// Three digits and a unit: "35.2 ns", "5.60 µs", "1.25 ms".
std::string time_text(double time_us);
/// "5.40 µs to 5.90 µs".
std::string interval_text(double low_us, double high_us);
/// "1,152".
std::string count_text(double count);
/// "1 stream", "256 streams".
std::string counted_text(double count, std::string_view noun);
/// "4.2%" for 0.042.
std::string percent_text(double fraction);
/// "512 B", "64 KiB", "1.5 MiB".
std::string bytes_text(double bytes);

/// A name cut to at most `characters`, so that it cannot crowd out the rest.
std::string shortened(std::string_view name, int characters);
/// "a, b and c", or "a, b, c, d, e and 7 more".
std::string list_text(const std::vector<std::string>& names, int characters = 30);

}  // namespace breakeven
