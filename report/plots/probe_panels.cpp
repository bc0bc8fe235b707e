// Plots of the transfers, the whole frame, and the model's own accuracy.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/words.h"
#include "report/plots/panels.h"
#include "workloads/lpcnet.h"

namespace breakeven {
namespace {

// Time against bytes for each path, joined point to point.
std::map<std::string, Series> series_over_bytes(const Results& results, Operation operation,
                                                Direction direction) {
  std::map<std::string, Series> paths;
  for (const Measurement& measurement : results.measurements) {
    const Case& id = measurement.id;
    if (id.operation != operation || id.direction != direction) continue;
    if (id.io != Io::staged || id.pace_us != 0) continue;
    Series& series = paths.try_emplace(id.path, path_series(id.path)).first->second;
    series.points.push_back({static_cast<double>(id.bytes), measurement.median_us()});
    series.curve.push_back(series.points.back());
  }
  return paths;
}

}  // namespace

std::vector<Panel> transfer_panels(const Findings& findings) {
  std::vector<Panel> panels;
  const auto add_panel = [&](const char* title, Operation operation, Direction direction,
                             auto remark) {
    Panel panel{.title = title,
                .x = {.label = "size of the buffer (bytes)", .scale = "bytes"},
                .y = {.label = "time (µs)"}};
    for (auto& [path, series] : series_over_bytes(findings.results, operation, direction)) {
      series.label += remark(path, series.points.back());
      panel.series.push_back(std::move(series));
    }
    if (!panel.series.empty()) panels.push_back(std::move(panel));
  };
  const auto speed = [](const std::string& /*path*/, const PlotPoint& largest) {
    return fmt::format(": {:.3g} GB/s at {}", largest[0] / largest[1] / 1e3,
                       bytes_text(largest[0]));
  };
  add_panel("To the device, every byte used", Operation::transfer, Direction::to_device, speed);
  add_panel("To the host, every byte used", Operation::transfer, Direction::to_host, speed);
  add_panel("Handed over and back in place", Operation::sharing, Direction::to_device,
            [&](const std::string& path, const PlotPoint& /*largest*/) {
              for (const SharingEvidence& mode : findings.sharing) {
                if (mode.path == path) return fmt::format(": {}", name_of(mode.answer));
              }
              return std::string();
            });
  return panels;
}

std::vector<Panel> stream_panels(const Findings& findings) {
  if (!findings.frame) return {};
  Panel panel{
      .title =
          "The whole network, with random weights. The legend gives the streams held in real time.",
      .x = {.label = "streams (count)", .scale = "count"},
      .y = {.label = "time of one frame, 99th percentile (ms)"},
      .rules = {
          {fmt::format("real time: {} ms", lpcnet_frame_us / 1e3), "y", lpcnet_frame_us / 1e3}}};
  for (const FramePath& path : findings.frame->paths) {
    Series series = path_series(path.path);
    series.label += fmt::format(" ({}): {}", frame_approach(path.path), held_streams_text(path));
    for (const FramePoint& point : path.points) {
      series.points.push_back({static_cast<double>(point.streams), point.p99_us / 1e3});
    }
    series.curve = series.points;
    panel.series.push_back(std::move(series));
  }
  return {panel};
}

std::vector<Panel> validation_panels(const Findings& findings) {
  if (!findings.validation || findings.validation->held_out.empty()) return {};
  const std::vector<HeldOut>& cases = findings.validation->held_out;
  std::map<std::string, Series> paths;
  double least_us = cases.front().measured_us;
  double most_us = least_us;
  for (const HeldOut& held : cases) {
    Series& series = paths.try_emplace(held.id.path, path_series(held.id.path)).first->second;
    series.size = 0.5;
    series.points.push_back({held.measured_us, held.predicted.time_us});
    least_us = std::min(least_us, held.measured_us);
    most_us = std::max(most_us, held.measured_us);
  }
  const Accuracy& all = findings.validation->all;
  Panel panel{
      .title = fmt::format("{} cases: median error {:.1f}%, 90th percentile {:.1f}%",
                           count_text(all.cases), 100 * all.median_error, 100 * all.p90_error),
      .x = {.label = "measured time (µs)"},
      .y = {.label = "predicted without this shape (µs)"},
      .series = {{.label = "exact, and ±25%",
                  .colour = "#777777",
                  .curve = {{least_us, least_us}, {most_us, most_us}},
                  .band = {{least_us, 0.75 * least_us, 1.25 * least_us},
                           {most_us, 0.75 * most_us, 1.25 * most_us}}}}};
  for (auto& entry : paths) panel.series.push_back(std::move(entry.second));

  // Over so many decades an error of 10% cannot be seen, so it gets a panel of its own.
  Panel ratios{.title = fmt::format("{:.0f}% lie inside their 90% interval", 100 * all.coverage),
               .x = panel.x,
               .y = {.label = "predicted time / measured time"},
               .series = panel.series};
  for (Series& series : ratios.series) {
    series.label.clear();
    for (PlotPoint& point : series.points) point[1] /= point[0];
    for (PlotPoint& point : series.curve) point[1] /= point[0];
    for (auto& band : series.band) band = {band[0], band[1] / band[0], band[2] / band[0]};
  }
  return {panel, ratios};
}

}  // namespace breakeven
