#include "report/words.h"

#include <fmt/format.h>

#include <climits>
#include <cmath>

#include "support/files.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

std::string ranges_text(const Crossover& crossover, Verdict side, const ValueText& value_text) {
  std::vector<std::string> ranges;
  for (const auto& [verdict, first, last] : crossover.wins) {
    if (verdict != side) continue;
    const bool has_room = two_digits(first, std::ceil) <= two_digits(last, std::floor);
    const std::string from = value_text(has_room ? two_digits(first, std::ceil) : first);
    const std::string to = value_text(has_room ? two_digits(last, std::floor) : last);
    std::string range = first == crossover.searched_from ? "up" : "from " + from;
    range.append(" to ").append(to);
    if (last == crossover.searched_to && side == Verdict::offload) range = "from " + from;
    ranges.push_back(from == to ? "at " + from : range);
  }
  return list_text(ranges, INT_MAX);
}

}  // namespace

double two_digits(double value, double (*round)(double)) {
  const double unit = std::pow(10, std::floor(std::log10(std::max(value, 10.0))) - 1);
  return round(value / unit) * unit;
}

std::string against_text(const PathTime& time, const PathTime& other,
                         std::optional<Verdict> verdict) {
  const bool is_close = verdict.value_or(compare_times(other, time)) == Verdict::too_close;
  const double ratio = time.time_us / other.time_us;
  const double gap = std::max(ratio, 1 / ratio);
  if (is_close && gap <= 1.25) return "about the same";
  const double factor = significant(gap, 2);
  return fmt::format("{}{}x {}", is_close ? "perhaps " : "",
                     factor < 10 ? fmt::format("{:.1f}", factor) : count_text(factor),
                     ratio > 1 ? "slower" : "faster");
}

std::string time_cell(const PathTime& time) {
  return (time.source == Source::measured ? "" : "~") + time_text(time.time_us);
}

std::string workload_name(const Workload& workload) {
  return workload.is_lpcnet ? "LPCNet" : shortened(workload.name, 40);
}

std::string size_name(const SizeAnswer& answer) {
  return shortened(answer.note(size_note::size_name, "n"), 40);
}

std::string period_text(const Workload& workload) {
  return workload.period_us > 0 ? "period of " + time_text(workload.period_us) : "pass";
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

std::string side_text(const Profile& profile) {
  return is_other_than_gpu(profile.device_type()) ? device_text(profile) : "GPU";
}

std::string path_text(const PathTime& time) {
  return time.io == Io::in_place ? time.path + " (in place)" : time.path;
}

std::string explained_path_text(const std::string& path) {
  const std::string_view summary = path_summary(path);
  return summary.empty() ? shortened(path, 24) : fmt::format("{} ({})", path, summary);
}

std::string approach_text(const PathTraits& traits) {
  constexpr std::array texts = {"CPU", "call by call", "chain", "fused"};
  return texts.at(static_cast<std::size_t>(approach_of(traits)));
}

std::string way_text(const Profile& profile, way::Index index) {
  constexpr std::array texts = {"LPCNet's loop", "one core", "all cores", "{}, a launch each call",
                                "{}, persistent kernel"};
  return fmt::format(fmt::runtime(texts.at(index)), side_text(profile));
}

std::string verdict_text(Verdict verdict) {
  constexpr std::array texts = {"stay on the CPU", "offload", "too close to call", "cannot tell",
                                "it depends"};
  return texts.at(static_cast<std::size_t>(verdict));
}

std::string verdict_words(const Advice& advice) {
  if (advice.verdict == Verdict::no_gpu) return "cannot tell, since no GPU was measured for it";
  if (advice.verdict == Verdict::depends) return "it depends on your runtime";
  const bool is_uncertain =
      advice.verdict == Verdict::too_close &&
      against_text(*advice.best_offload, advice.best_cpu, advice.verdict).starts_with("perhaps");
  return is_uncertain ? "uncertain" : verdict_text(advice.verdict);
}

std::string capacity_text(const Capacity& held, bool with_interval) {
  // Rounded down, since a count above the limit does not hold.
  const auto rounded = [](int count) { return count_text(two_digits(count, std::floor)); };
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

std::string square_text(double side) { return fmt::format("{0}x{0}", count_text(side)); }

Crossover in_rows(Crossover scale, const Shape& shape) {
  std::vector<double*> factors = {&scale.searched_from, &scale.searched_to};
  for (Win& win : scale.wins) factors.insert(factors.end(), {&win.first, &win.last});
  if (auto& from = scale.break_even)
    factors.insert(factors.end(), {&from->at, &from->low, &from->high});
  for (double* factor : factors) *factor *= shape.rows();
  return scale;
}

ValueText size_text(const Shape& shape) {
  return [shape](double rows) {
    return fmt::format(
        "{}x{}", count_text(rows),
        count_text(two_digits(std::max(1.0, rows * shape.cols() / shape.rows()), std::round)));
  };
}

std::string break_even_text(const Crossover& crossover, const ValueText& value_text) {
  if (!crossover.was_searched()) return "not measured";
  const std::optional<Crossing>& from = crossover.break_even;
  if (!from) return "never, up to " + value_text(two_digits(crossover.searched_to, std::floor));
  if (from->high == crossover.searched_from) return "from the start";
  return fmt::format(
      "about {} ({} {}{})", value_text(two_digits(from->at, std::round)),
      value_text(two_digits(from->low, std::floor)),
      std::isinf(from->high) ? "or more" : "to " + value_text(two_digits(from->high, std::ceil)),
      crossover.extrapolated ? ", extrapolated" : "");
}

std::string wins_text(const Crossover& crossover, const std::string& device,
                      const ValueText& value_text) {
  const std::string cpu = ranges_text(crossover, Verdict::cpu, value_text);
  const std::string offload = ranges_text(crossover, Verdict::offload, value_text);
  std::string text;
  if (const auto& from = crossover.break_even; from && from->at > crossover.searched_from) {
    text =
        fmt::format("the break-even is about {}{}; ", value_text(two_digits(from->at, std::round)),
                    crossover.extrapolated ? " (extrapolated)" : "");
  }
  if (!cpu.empty()) text += fmt::format("the CPU wins {}, and ", cpu);
  if (!offload.empty())
    return fmt::format("{}{}{} {}", text, device, cpu.empty() ? " wins" : "", offload);
  if (crossover.wins.size() == 1 && crossover.wins[0].last == crossover.searched_to)
    return fmt::format("{}{} nowhere in that range", text, device);
  return fmt::format("{}{} {} up to {}", text, device,
                     crossover.break_even ? "never clearly wins" : "never wins",
                     value_text(two_digits(crossover.searched_to, std::floor)));
}

}  // namespace breakeven
