// Plots with a row for each layer.
#include <fmt/format.h>

#include <algorithm>

#include "report/report.h"
#include "report/tables.h"
#include "report/words.h"

namespace breakeven {
namespace {

std::string layers_finding(const Overview& overview) {
  if (!overview.has_gpu()) {
    const Layer& heaviest = overview.layers.front();
    return fmt::format("{} takes the most CPU time, with {} a call",
                       shortened(heaviest.names.front(), 40), time_text(heaviest.cpu_us));
  }
  const std::span<const Layer> shown = overview.heaviest_layers(12);
  const auto wins = [&](const Usage& usage) {
    const auto count = std::ranges::count_if(shown, [&](const Layer& layer) {
      return advise(overview.profile, layer.shape, usage).verdict == Verdict::offload;
    });
    return count == 0 ? "none" : count_text(static_cast<double>(count));
  };
  return fmt::format("Call by call, the GPU wins {} of the {}{}", wins(overview.ordinary),
                     counted_text(std::ssize(shown), "shape"),
                     overview.persistent ? fmt::format(" (with a persistent kernel, {})",
                                                       wins(overview.question.usage))
                                         : "");
}

}  // namespace

Plot layers_plot(const ReportedRun& run) {
  if (run.overview->layers.empty()) return {};
  const Overview& overview = *run.overview;
  Panel panel{.x = {.label = "time of one call, copies and waits included (µs)"},
              .y = {.scale = "rows"}};
  for (std::size_t i = 0; i < way::count; ++i)
    panel.series.push_back(way_series(overview.profile, way::Index{i}));
  for (const Layer& layer : overview.heaviest_layers(12)) {
    const WayTimes times = overview.ways(layer.shape);
    for (std::size_t i = 0; i < way::count; ++i) {
      if (!times.at(i)) continue;
      const bool measured = times.at(i)->source == Source::measured;
      // Each way has its own height within a row, since some take nearly the same time.
      const double height = std::ssize(panel.y.rows) + 0.13 * (static_cast<double>(i) - 2);
      (measured ? panel.series[i].points : panel.series[i].hollow_points)
          .push_back({times.at(i)->time_us, height});
      if (!measured) panel.title = "Filled marks are measured, hollow ones predicted.";
    }
    panel.y.rows.push_back(fmt::format("{}\n{}", shortened(layer.names.front(), 24),
                                       shortened(layer.shape.text(), 30)));
  }
  std::erase_if(panel.series, [](const Series& series) {
    return series.points.empty() && series.hollow_points.empty();
  });
  return {layers_finding(overview), {panel}};
}

Plot breakdown_plot(const ReportedRun& run) {
  const std::vector<SplitCall> calls = split_calls(*run.overview);
  if (calls.empty()) return {};
  // Greys and hatches, since every colour stands for a path.
  Panel panel{
      .title = "The split is estimated from the cost model; on the right is the whole call.",
      .x = {.label = "share of the offloaded call (%)", .scale = "percent"},
      .y = {.scale = "rows"},
      .areas = {{"launch and waits", "#D9D9D9"},
                {"upload", "#FFFFFF", "////"},
                {"kernel", "#404040"},
                {"download", "#A0A0A0", "...."}}};
  for (const auto& [call, offload, cpu, parts] : calls) {
    add_bar(
        panel,
        {parts.fixed_us, parts.upload_us + parts.weights_us, parts.kernel_us, parts.download_us},
        offload.time_us, call + '\n' + shortened(offload.path, 24),
        time_text(offload.time_us) + "\nCPU: " + time_text(cpu.time_us));
  }
  const auto width = [](const Area& area) {
    return area.boxes.empty() || area.boxes[0][2] > 0 ? 0 : area.boxes[0][1] - area.boxes[0][0];
  };
  const Area& widest = *std::ranges::max_element(panel.areas, {}, width);
  return {fmt::format("Offloading the heaviest layer, {:.0f}% of the time goes to the {}",
                      width(widest), widest.label),
          {panel}};
}

}  // namespace breakeven
