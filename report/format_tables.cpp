#include "report/format_tables.h"

#include <fmt/format.h>

#include "breakeven/error.h"
#include "report/words.h"
#include "workloads/built_in.h"

namespace breakeven {
namespace {

void write_squares(const Profile& profile, const Usage& usage, Page& page) {
  Page::Rows rows = {{"weights", "256x256: CPU", "offload", "2048x2048: CPU", "offload",
                      "one matrix: " + device_text(profile) + " wins"}};
  const Chooser chooser(profile, usage);
  for (const WeightFormat* format : profile.data().formats()) {
    Page::Row& row = rows.emplace_back(Page::Row{std::string(format->name)});
    for (const int side : {256, 2048}) {
      const Shape shape = Shape::dense(side, side).with_format(*format);
      if (chooser.choose(shape).path.empty()) {
        row.insert(row.end(), {"not measured", ""});
        continue;
      }
      const Advice advice = advise(profile, shape, usage);
      row.insert(row.end(), {time_cell(advice.best_cpu),
                             advice.best_offload ? time_cell(*advice.best_offload) : ""});
    }
    const Crossover side = square_side(profile, usage, *format);
    row.push_back(side.measured ? paying_text(side, rounded_as(side, "about {0}x{0}"), "size")
                                : "");
  }
  page.table(rows, "One call in a hot loop. A time with ~ is predicted:");
}

Page::Row workload_row(const Overview& overview) {
  const Conclusion& conclusion = overview.conclusion;
  const Crossover& streams = conclusion.gpu_wins_from;
  Page::Row row = {overview.question.workload.name, std::string(verdict_text(conclusion.verdict)),
                   overview.has_gpu() && streams.measured
                       ? paying_text(streams, rounded_as(streams, "about {0} streams"), "count")
                       : ""};
  for (const bool offload : {false, true}) {
    const std::optional<StreamCurve> best = overview.best_for_many(offload);
    const bool counts = best && (!offload || overview.has_gpu());
    row.push_back(counts ? held_streams_text(*best->held) : "");
  }
  return row;
}

void write_quantised_workloads(const Profile& profile, const Usage& usage, Page& page) {
  Page::Rows rows = {
      {"workload", "one stream", "the GPU wins", "streams in real time: CPU", "on the GPU"}};
  for (const Workload& workload : quantised_workloads()) {
    try {
      rows.push_back(workload_row(Overview(profile, {workload, usage})));
    } catch (const InputError&) {
      continue;  // Its formats were not measured.
    }
  }
  page.table(rows,
             "The built-in quantised workloads; 'breakeven advise --workload' has more on each. "
             "Their shapes come from the training and export code, and their densities are "
             "training targets:");
}

}  // namespace

void write_format_tables(const Profile& profile, const Usage& usage, Page& page) {
  write_squares(profile, usage, page);
  write_quantised_workloads(profile, usage, page);
}

}  // namespace breakeven
