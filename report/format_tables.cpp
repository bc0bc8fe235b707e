// What a run of several weight formats says of each, whatever workload its report is about.
#include <fmt/format.h>

#include "breakeven/error.h"
#include "report/tables.h"
#include "report/words.h"
#include "workloads/built_in.h"

namespace breakeven {
namespace {

void write_squares(const Profile& profile, const Usage& usage, Page& page) {
  Page::Rows rows = {{"weights", "256x256: CPU", "offload", "2048x2048: CPU", "offload",
                      "break-even of one matrix"}};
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
    row.push_back(side.was_searched() ? break_even_text(side, square_text) : "");
  }
  page.table(rows, "One call in a hot loop. A time with ~ is predicted:");
}

Page::Row workload_row(const Profile& profile, const Workload& workload, const Usage& usage) {
  const Answer answer = advise(profile, workload, usage);
  Page::Row row = {workload.name, std::string(verdict_text(answer.verdict)),
                   has_gpu(profile) && answer.was_searched() ? break_even_text(answer) : ""};
  for (const bool offload : {false, true}) {
    const Capacity* held = answer.capacity(offload);
    row.push_back(held != nullptr && (!offload || has_gpu(profile)) ? capacity_text(*held) : "");
  }
  return row;
}

void write_quantised_workloads(const Profile& profile, const Usage& usage, Page& page) {
  Page::Rows rows = {{"workload", "one stream", "break-even, in streams",
                      "streams in real time: CPU", "on the GPU"}};
  for (const Workload& workload : quantised_workloads()) {
    try {
      rows.push_back(workload_row(profile, workload, usage));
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
