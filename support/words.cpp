#include "support/words.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "support/files.h"

namespace breakeven {
namespace {

std::string three_digits(double value) {
  return fmt::format("{:.{}f}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

}  // namespace

std::string time_text(double time_us) {
  if (time_us == 0) return "0";
  if (time_us < 0.9995) return three_digits(time_us * 1e3) + " ns";
  if (time_us < 999.5) return three_digits(time_us) + " µs";
  if (time_us < 999.5e3) return three_digits(time_us / 1e3) + " ms";
  return three_digits(time_us / 1e6) + " s";
}

std::string interval_text(double low_us, double high_us) {
  return time_text(low_us) + " to " + time_text(high_us);
}

std::string percent_text(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

std::string bytes_text(double bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.3g} {}", bytes, units.at(unit));
}

std::string count_text(double count) {
  if (count != std::floor(count) && count < 1000) return fmt::format("{:.3g}", count);
  std::string text = fmt::format("{:.0f}", count);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(text.begin() + at, ',');
  return text;
}

std::string counted_text(double count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string shortened(std::string_view name, int characters) {
  const std::string text = printable(name);
  std::size_t end = 0;
  for (int i = 1; i < characters && end < text.size(); ++i) {
    end += utf8_length(std::string_view(text).substr(end));
  }
  const bool fits = end == text.size() || end + utf8_length(text.substr(end, 4)) == text.size();
  return fits ? text : text.substr(0, end) + "…";
}

std::string list_text(const std::vector<std::string>& names, int characters) {
  constexpr std::size_t most = 5;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i) {
    text += (i == 0                  ? ""
             : i + 1 == names.size() ? " and "
                                     : ", ") +
            shortened(names[i], characters);
  }
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

}  // namespace breakeven
