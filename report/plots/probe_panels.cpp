// Plots of the transfers, the whole frame, and the model's own accuracy.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/report.h"
#include "report/words.h"

namespace breakeven {
namespace {

// The fastest copy, the fastest mode that shares, and one that only promises to.
std::map<std::pair<bool, Sharing>, SharingEvidence> modes_worth_a_curve(const Overview& overview) {
  std::map<std::pair<bool, Sharing>, SharingEvidence> fastest;
  for (const SharingEvidence& mode : overview.sharing) {
    if (mode.bytes == 0) continue;
    SharingEvidence& best = fastest[{!mode.copies_by_design, mode.answer}];
    if (best.bytes == 0 || mode.time_us < best.time_us) best = mode;
  }
  return fastest;
}

// The measured ones, and powers of two for as far as the model has something to say.
std::set<int> plotted_counts(const Overview& overview, const std::string& path) {
  std::set<int> counts;
  if (const SizeCurve* curve = overview.model.measured(path)) {
    for (const auto& point : curve->points) counts.insert(static_cast<int>(point.first));
  }
  const auto held = std::ranges::find(overview.answer.capacities, path, &Capacity::path);
  const int most =
      held != overview.answer.capacities.end() ? std::max(2 * held->streams, 16) : 1024;
  for (int streams = 1; streams <= most && !overview.model.has_frames(); streams *= 2)
    counts.insert(streams);
  return counts;
}

}  // namespace

Plot transfer_plot(const ReportedRun& run) {
  const Overview& overview = *run.overview;
  const std::string sentence = memory_sentence(overview);
  Plot plot{overview.has_gpu()
                ? sentence.substr(0, sentence.find(". "))
                : "These times are of OpenCL on the CPU, where all memory is the host's"};
  for (const auto& [title, operation] :
       {std::pair("To the device and back, a few words touched", Operation::sharing),
        std::pair("To the device, every byte used", Operation::transfer)}) {
    Panel panel{.title = title,
                .x = {.label = "size of the buffer (bytes)", .scale = "bytes"},
                .y = {.label = "time (µs)"}};
    for (const auto& [kind, mode] : modes_worth_a_curve(overview)) {
      const auto probes = overview.profile.data().probes(operation, mode.path);
      if (probes.empty()) continue;
      Series& series = add_path_series(panel, overview.traits(mode.path), mode.path);
      for (const auto& [bytes, time_us] : probes) series.points.push_back({bytes, time_us});
      series.curve = series.points;
      const auto [bytes, time_us] = probes.back();
      series.label +=
          operation == Operation::sharing
              ? fmt::format(": {}", name_of(mode.answer))
              : fmt::format(": {:.3g} GB/s at {}", bytes / time_us / 1e3, bytes_text(bytes));
    }
    if (!panel.series.empty()) plot.panels.push_back(std::move(panel));
  }
  return plot;
}

Plot streams_plot(const ReportedRun& run) {
  const Overview& overview = *run.overview;
  const Answer& answer = overview.answer;
  const double period_us = overview.question.workload.period_us;
  Panel panel{
      .title = fmt::format("The whole network, with random weights. Only marks are measured.{}",
                           period_us > 0 ? " The legend gives the streams held in real time." : ""),
      .x = {.label = "streams (count)", .scale = "count"},
      .y = {.label = fmt::format("mean time of one {} (ms)", period_us > 0 ? "period" : "pass")}};
  if (period_us > 0) panel.rules = {{"real time: " + time_text(period_us), "y", period_us / 1e3}};
  // Of the paths that differ only in their library or memory mode, the fastest.
  std::set<std::tuple<Approach, bool, bool>> kinds;
  for (const PathTime& asked : answer.paths) {
    const std::string& path = asked.path;
    const PathTraits traits = overview.traits(path);
    if (!kinds.emplace(approach_of(traits), traits.threaded, traits.upstream).second) continue;
    Series& series = add_path_series(panel, traits, path);
    if (traits.memory_mode) series.label = path + " (call by call)";
    const auto held = std::ranges::find(answer.capacities, path, &Capacity::path);
    if (held != answer.capacities.end()) series.label += ": " + capacity_text(*held, false);
    for (const int streams : plotted_counts(overview, path)) {
      const std::optional<PathTime> time = overview.model.time(path, streams);
      if (!time) break;
      series.curve.push_back({static_cast<double>(streams), time->time_us / 1e3});
      if (time->source == Source::measured) series.points.push_back(series.curve.back());
    }
  }
  if (panel.series.empty()) return {};
  for (const std::string& finding : {capacity_sentence(overview), streams_sentence(overview)}) {
    if (!finding.empty()) return {finding, {panel}};
  }
  return {run.answer.conclusion, {panel}};
}

Plot validation_plot(const ReportedRun& run) {
  const std::optional<Validation>& validation = run.fitted.validation;
  if (!validation || validation->held_out.empty()) return {};
  std::array sides = {way_series(run.fitted.profile, way::one_core),
                      way_series(run.fitted.profile, way::launch)};
  sides[0].label = "CPU paths";
  sides[1].label = "offloads";
  const auto [least, most] = std::ranges::minmax(validation->held_out, {}, &HeldOut::measured_us);
  for (const HeldOut& held : validation->held_out) {
    sides.at(is_offload(held.id.path) ? 1 : 0)
        .points.push_back({held.measured_us, held.predicted.time_us / held.measured_us});
  }
  const Accuracy& all = validation->all;
  Panel panel{
      .title = fmt::format("{} cases, of which {:.0f}% lie inside their 90% interval.",
                           count_text(all.cases), 100 * all.coverage),
      .x = {.label = "measured time (µs)"},
      .y = {.label = "predicted time / measured time"},
      .series = {{.label = "exact, and ±25%",
                  .colour = "#777777",
                  .curve = {{least.measured_us, 1}, {most.measured_us, 1}},
                  .band = {{least.measured_us, 0.75, 1.25}, {most.measured_us, 0.75, 1.25}}}}};
  for (Series& side : sides) {
    side.size = 0.35;
    if (!side.points.empty()) panel.series.push_back(std::move(side));
  }
  return {fmt::format("The model predicts half of the shapes that it never saw within {:.0f}%, and "
                      "nine in ten within {:.0f}%",
                      100 * all.median_error, 100 * all.p90_error),
          {panel}};
}

}  // namespace breakeven
