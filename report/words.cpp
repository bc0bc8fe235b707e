#include "report/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "support/files.h"
#include "support/statistics.h"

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

std::string against_text(const PathTime& time, const PathTime& other,
                         std::optional<Verdict> verdict) {
  if (verdict.value_or(compare_times(other, time)) == Verdict::too_close) return "about the same";
  const double ratio = time.time_us / other.time_us;
  const double factor = significant(std::max(ratio, 1 / ratio), 2);
  return fmt::format("{}x {}", factor < 10 ? fmt::format("{:.1f}", factor) : count_text(factor),
                     ratio > 1 ? "slower" : "faster");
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

std::string list_text(const std::vector<std::string>& names) {
  constexpr std::size_t most = 5;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i) {
    text += (i == 0 ? "" : i + 1 == names.size() ? " and " : ", ") + shortened(names[i], 30);
  }
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

std::string time_cell(const PathTime& time) {
  return (time.source == Source::measured ? "" : "~") + time_text(time.time_us);
}

std::string format_suffix(const WeightFormat& format) {
  return &format == &float32_format() ? "" : fmt::format(" {}", format.name);
}

std::string formats_text(const std::vector<const WeightFormat*>& formats) {
  std::vector<std::string> names;
  names.reserve(formats.size());
  for (const WeightFormat* format : formats) names.emplace_back(format->name);
  return list_text(names);
}

std::string machine_text(const Profile& profile) {
  const auto named = [](const std::string& name, const char* kind) {
    return name.empty() ? fmt::format("an unnamed {}", kind) : shortened(name, 60);
  };
  const std::string cpu = named(profile.machine().cpu, "CPU");
  if (!profile.data().has_offload()) return cpu + ", no device measured";
  const std::string device = named(profile.machine().device, "device");
  return profile.device_type() == "cpu" ? fmt::format("{}, OpenCL on the CPU ({})", cpu, device)
                                        : cpu + " with " + device;
}

std::vector<std::vector<std::string>> machine_rows(const Machine& machine) {
  std::vector<std::vector<std::string>> rows = {{"item", "value"},
                                                {"CPU", machine.cpu},
                                                {"instruction set", machine.instruction_set},
                                                {"device", machine.device},
                                                {"type of device", machine.device_type},
                                                {"driver", machine.driver},
                                                {"breakeven", machine.breakeven_version}};
  std::erase_if(rows, [](const auto& row) { return row[1].empty(); });
  return rows;
}

std::string device_text(const Profile& profile) {
  if (profile.device_type() == "accelerator") return "the accelerator";
  return profile.device_type() == "cpu" ? "OpenCL on the CPU" : "the GPU";
}

std::string path_text(const PathTime& time) {
  return time.io == Io::in_place ? time.path + " (in place)" : time.path;
}

std::string explained_path_text(const std::string& path) {
  const std::string_view summary = path_summary(path);
  return summary.empty() ? shortened(path, 24) : fmt::format("{} ({})", path, summary);
}

std::string_view approach_text(const PathTraits& traits) {
  constexpr std::array texts = {"CPU", "call by call", "chain", "fused"};
  return texts.at(static_cast<std::size_t>(approach_of(traits)));
}

std::string way_text(const Profile& profile, way::Index index) {
  constexpr std::array texts = {"LPCNet's loop", "one core", "all cores", "{}, a launch each call",
                                "{}, persistent kernel"};
  return fmt::format(fmt::runtime(texts.at(index)),
                     is_other_than_gpu(profile.device_type()) ? device_text(profile) : "GPU");
}

std::string_view verdict_text(Verdict verdict) {
  constexpr std::array texts = {"stay on the CPU", "offload", "too close to call",
                                "no GPU measured", "it depends"};
  return texts.at(static_cast<std::size_t>(verdict));
}

std::string real_time_text(const Total& total) {
  const bool is_sure =
      Total{total.low_us}.meets_real_time() == Total{total.high_us}.meets_real_time();
  return fmt::format("{}{}", is_sure ? "" : "probably ",
                     total.meets_real_time() ? "met" : "missed");
}

std::string held_streams_text(const HeldStreams& held, bool with_interval) {
  // Two digits, rounded down, since a count above the limit does not hold.
  const auto rounded = [](int count) {
    const auto step =
        static_cast<int>(std::pow(10, std::floor(std::log10(std::max(count, 10))) - 1));
    return count_text(count - count % step);
  };
  if (held.streams == 0) return held.high > 0 ? "at most " + count_text(held.high) : "none";
  if (held.or_more) return rounded(held.streams) + " or more";
  std::string about = "about " + rounded(held.streams);
  if (!with_interval || rounded(held.low) == rounded(held.high)) return about;
  return fmt::format("{} ({} to {})", about, rounded(held.low), rounded(held.high));
}

std::string sharing_evidence_text(const SharingEvidence& mode) {
  if (mode.answer == Sharing::unsupported) return printable(mode.skip_reason);
  if (mode.bytes == 0) return "not measured at two sizes beside a copy";
  const std::string own =
      fmt::format("{} there and back takes {}", bytes_text(static_cast<double>(mode.bytes)),
                  time_text(mode.time_us));
  if (mode.copies_by_design) return own + "; it copies by design";
  return fmt::format("{} (the smallest buffer {}); a copy takes {}", own,
                     time_text(mode.smallest_us), time_text(mode.copy_us));
}

// One digit would turn 140 into 100, so there a last 5 is allowed.
double rounded_crossing(const Crossover& crossover, double value) {
  if (crossover.sharp || value < 10) return significant(value, 2);
  const double decade = std::pow(10, std::floor(std::log10(value)));
  return value < 3 * decade ? std::round(2 * value / decade) * decade / 2 : significant(value, 1);
}

ValueText rounded_as(const Crossover& crossover, std::string_view format) {
  return [&crossover, format](double value) {
    return fmt::format(fmt::runtime(format), count_text(rounded_crossing(crossover, value)));
  };
}

std::string paying_text(const Crossover& crossover, const ValueText& value_text,
                        std::string_view noun) {
  if (!crossover.measured) return "not measured";
  if (!crossover.break_even)
    return fmt::format("at no {} up to {}", noun, value_text(crossover.searched_to));
  // The break-even pays, and each crossing before it changes the winner.
  const auto is_before = [&](double value) { return value <= crossover.break_even; };
  const bool pays_at_first = std::ranges::count_if(crossover.crossings, is_before) % 2 == 0;
  const auto pays_before = [&](std::size_t end) { return pays_at_first == (end % 2 == 0); };
  std::vector<std::string> ends;
  for (const double value : crossover.crossings) {
    // A gap that is narrower than the rounding would read "until 1,000, and from 1,000".
    if (!pays_before(ends.size()) && !ends.empty() && ends.back() == value_text(value)) {
      ends.pop_back();
    } else {
      ends.push_back(value_text(value));
    }
  }
  if (ends.empty()) return fmt::format("at every {} tried", noun);
  std::string text = (pays_at_first ? "below " : "from ") + ends.front();
  for (std::size_t end = 1; end < ends.size(); ++end) {
    text += (pays_before(end) ? " until " : ", and from ") + ends[end];
  }
  return crossover.extrapolated ? text + " (extrapolated)" : text;
}

}  // namespace breakeven
