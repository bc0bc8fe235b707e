// The table of `breakeven ratios`.
#include <fmt/ranges.h>

#include "bench/ratios/scores.h"
#include "report/page.h"
#include "report/words.h"

namespace breakeven {
namespace {

std::string figure_text(double value, const SpeedTarget& target) {
  return target.is_ratio() ? fmt::format("{:.3f}x", value) : time_text(value);
}

const char* figure_name(FigureKind figure) {
  if (figure == FigureKind::p99) return "p99";
  return figure == FigureKind::speed_up ? "speed" : "time";
}

std::string limits_text(const SpeedTarget& target) {
  std::vector<std::string> limits;
  const auto add = [&](const char* statistic, std::optional<double> limit) {
    if (!limit) return;
    limits.push_back(
        fmt::format("{} {} {}", statistic, target.figure == FigureKind::speed_up ? ">=" : "<=",
                    target.is_ratio() ? fmt::format("{:.3g}x", *limit) : time_text(*limit)));
  };
  add("mean", target.mean_limit);
  add("each", target.each_limit);
  return fmt::format("{} {}", figure_name(target.figure), fmt::join(limits, ", "));
}

std::string path_time_text(const std::optional<FastestPath>& time) {
  return time ? fmt::format("{:>8} {}", time_text(time->time_us), time->path) : "-";
}

void write_comparisons(const SpeedTarget& target, const TargetScore& score, Page& page) {
  Page::Rows rows = {{"case", "ours", "against", figure_name(target.figure), "floor", ""}};
  for (const auto& [label, ours, rival, floor, figure, missed] : score.comparisons)
    rows.push_back({label, path_time_text(ours), path_time_text(rival), figure_text(figure, target),
                    floor ? time_text(floor->time_us) : "-", missed ? "MISSED" : ""});
  page.table(rows);
  page.bullets(score.gaps);
}

void write_device_floors(const Results& results, Page& page) {
  Page::Rows rows = {{"the device's floors", ""}};
  for (const Case& id : device_floor_cases()) {
    const auto time = fastest_of({id}, results);
    if (!time) continue;
    rows.push_back(id.operation == Operation::launch
                       ? Page::Row{"an empty round trip, " + id.path, time_text(time->time_us)}
                       : Page::Row{"reading its own memory",
                                   fmt::format("{:.0f} GB/s", static_cast<double>(id.bytes) /
                                                                  time->time_us / 1e3)});
  }
  if (why_no_gpu(results.machine).empty()) page.table(rows);
}

}  // namespace

std::string ratios_text(const Results& results) {
  Page::Rows summary = {{"#", "ours", "against", "target", "mean", "worst", "result"}};
  constexpr std::array standings = {"met", "MISSED", "incomplete", "not measured"};
  Page details;
  for (const SpeedTarget& target : speed_targets()) {
    const TargetScore score = score_target(target, results);
    const auto figure = [&](double value) {
      return score.comparisons.empty() ? "-" : figure_text(value, target);
    };
    const std::string number = std::to_string(summary.size());
    summary.push_back({number, target.ours, target.against, limits_text(target), figure(score.mean),
                       figure(score.worst),
                       standings.at(static_cast<std::size_t>(score.standing))});
    details.paragraph(fmt::format("{}. {}, against {}: {}", number, target.ours, target.against,
                                  summary.back().back()));
    write_comparisons(target, score, details);
  }
  write_device_floors(results, details);
  Page page;
  page.table(machine_rows(results.machine));
  page.table(summary);
  page.paragraph(
      "Times are medians of calls with weights:once and ordinary memory, in float32 unless a row "
      "names another type; means are geometric. A floor is an empty round trip for an offload, and "
      "only reading the weights for the CPU and at 1 GiB.");
  return page.text() + '\n' + details.text();
}

}  // namespace breakeven
