#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "bench/ratios/scores.h"
#include "report/words.h"
#include "support/files.h"

namespace breakeven {
namespace {

using RatioRows = std::vector<std::vector<std::string>>;

std::string ratio_table(const RatioRows& rows, std::string_view indent) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    text += indent;
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("{:{}}  ", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string figure_text(double value, FigureKind figure) {
  return figure == FigureKind::microseconds ? time_text(value) : fmt::format("{:.3f}x", value);
}

std::string limits_text(const SpeedTarget& target) {
  std::vector<std::string> limits;
  const auto add = [&](const char* statistic, std::optional<double> limit) {
    if (!limit) return;
    limits.push_back(fmt::format("{} {} {:.3g}{}", statistic,
                                 target.figure == FigureKind::speed_up ? ">=" : "<=", *limit,
                                 target.figure == FigureKind::microseconds ? " µs" : "x"));
  };
  add("mean", target.mean_limit);
  add("each", target.each_limit);
  return fmt::format("{} {}", target.figure == FigureKind::speed_up ? "speed" : "time",
                     fmt::join(limits, ", "));
}

const char* standing_text(Standing standing) {
  if (standing == Standing::met) return "met";
  if (standing == Standing::missed) return "MISSED";
  return standing == Standing::incomplete ? "incomplete" : "not measured";
}

std::string path_time_text(const std::optional<FastestPath>& time) {
  return time ? fmt::format("{:>8} {}", time_text(time->median_us), time->path) : "-";
}

std::string comparisons_text(const SpeedTarget& target, const TargetScore& score) {
  RatioRows rows = {{"case", "ours", "against",
                     target.figure == FigureKind::speed_up ? "speed" : "time", "floor", ""}};
  for (const ComparisonScore& one : score.comparisons) {
    rows.push_back({one.label, path_time_text(one.ours), path_time_text(one.rival),
                    figure_text(one.figure, target.figure),
                    one.floor ? time_text(one.floor->median_us) : "-",
                    one.past_each_limit ? "MISSED" : ""});
  }
  std::string text = score.comparisons.empty() ? "" : ratio_table(rows, "  ");
  for (const std::string& gap : score.gaps) text += fmt::format("  {}\n", gap);
  return text;
}

std::string device_floors_text(const Results& results) {
  if (!why_no_gpu(results.machine).empty()) return "";
  RatioRows rows;
  for (const Case& id : device_floor_cases()) {
    const auto time = fastest_of({id}, results);
    const bool launch = id.operation == Operation::launch;
    std::string value = "not measured";
    if (time && launch) value = time_text(time->median_us);
    if (time && !launch) {
      value = fmt::format("{:.0f} GB/s", static_cast<double>(id.bytes) / time->median_us / 1e3);
    }
    rows.push_back({launch ? "an empty round trip, " + id.path : "reading its own memory", value});
  }
  return "\nThe device's floors\n" + ratio_table(rows, "  ");
}

std::string ratio_machine_text(const Results& results) {
  const auto known = [](const std::string& text) {
    return text.empty() ? "not recorded" : printable(text);
  };
  const Machine& machine = results.machine;
  std::string text = fmt::format("CPU:    {} (instruction set {})\nDevice: ", known(machine.cpu),
                                 known(machine.instruction_set));
  if (machine.device_type == "none") return text + "none\n";
  return text + fmt::format("{} (type {}, driver {})\n", known(machine.device),
                            known(machine.device_type), known(machine.driver));
}

}  // namespace

std::string ratios_text(const Results& results) {
  RatioRows summary = {{"#", "ours", "against", "target", "mean", "worst", "result"}};
  std::string details;
  for (const SpeedTarget& target : speed_targets()) {
    const TargetScore score = score_target(target, results);
    const auto figure = [&](double value) {
      return score.comparisons.empty() ? "-" : figure_text(value, target.figure);
    };
    const std::string number = std::to_string(summary.size());
    summary.push_back({number, target.ours, target.against, limits_text(target), figure(score.mean),
                       figure(score.worst), standing_text(score.standing)});
    details += fmt::format("\n{}. {}, against {}: {}\n{}", number, target.ours, target.against,
                           standing_text(score.standing), comparisons_text(target, score));
  }
  return fmt::format(
      "{}\n{}\n"
      "Times are medians of float32 calls with weights:once and ordinary memory; means are "
      "geometric.\nA floor is an empty round trip for an offload, and only reading the weights for "
      "the CPU and at 1 GiB.\n{}{}",
      ratio_machine_text(results), ratio_table(summary, ""), details, device_floors_text(results));
}

}  // namespace breakeven
