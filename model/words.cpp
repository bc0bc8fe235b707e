#include "model/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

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

std::string path_text(const PathTime& time) {
  return time.io == Io::in_place ? time.path + " (in place)" : time.path;
}

std::string_view verdict_text(Verdict verdict) {
  constexpr std::array texts = {"stay on the CPU", "offload", "too close to call",
                                "no GPU measured"};
  return texts.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array names = {"cpu", "offload", "too_close", "no_gpu"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Source source) {
  constexpr std::array names = {"measured", "model", "extrapolated"};
  return names.at(static_cast<std::size_t>(source));
}

std::string held_streams_text(const FramePath& path) {
  // A first count that is too slow says nothing of the counts below it.
  const int fewest = path.points.empty() ? 1 : path.points.front().streams;
  if (path.most_streams == 0) return fewest > 1 ? "fewer than " + count_text(fewest) : "none";
  const std::string count = count_text(path.most_streams);
  if (path.most_streams != path.most_streams_measured) return "about " + count;
  return path.most_streams == path.points.back().streams ? count + " or more" : count;
}

std::string count_text(double count) {
  if (count != std::floor(count) && count < 1000) return fmt::format("{:.3g}", count);
  std::string text = fmt::format("{:.0f}", count);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(text.begin() + at, ',');
  return text;
}

std::string paying_ranges_text(const Crossover& crossover, const ValueText& value_text) {
  // The break-even pays, and each crossing before it changes the winner.
  const std::vector<double>& crossings = crossover.crossings;
  const auto before = std::count_if(crossings.begin(), crossings.end(),
                                    [&](double value) { return value <= crossover.break_even; });
  bool pays = before % 2 == 0;
  std::string text = crossings.empty() ? "at every value tried" : "";
  for (const double value : crossings) {
    if (pays) {
      text += text.empty() ? "below " : " until ";
    } else {
      text += text.empty() ? "from " : ", and from ";
    }
    text += value_text(value);
    pays = !pays;
  }
  return text;
}

}  // namespace breakeven
