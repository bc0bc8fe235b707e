#include "report/tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "model/words.h"
#include "report/opening.h"
#include "report/plots/panels.h"

namespace breakeven {
namespace {

using Rows = std::vector<Markdown::Row>;

constexpr const char* not_measured = "not measured";
constexpr std::size_t max_listed_layers = 100;

std::string time_cell(const PathTime& time) {
  return time_text(time.time_us) + (time.source == Source::measured ? ""
                                    : time.source == Source::model  ? " (predicted)"
                                                                    : " (extrapolated)");
}

std::string path_cell(const std::optional<PathTime>& time) {
  return time ? fmt::format("{}, {}", time_cell(*time), path_text(*time)) : not_measured;
}

void write_paced_layers(const WorkloadAdvice& advice, Markdown& page) {
  Rows rows = {{"layer", "a call every", "best CPU path", "best offload"}};
  for (const LayerAdvice* layer : heaviest_layers(advice, max_listed_layers)) {
    if (!layer->paced) continue;
    const PacedTimes& paced = *layer->paced;
    rows.push_back({shortened(layer->layer.name, 100), time_text(paced.pace_us),
                    fmt::format("{}, {}", time_text(paced.cpu_us), paced.cpu_path),
                    fmt::format("{}, {}", time_text(paced.offload_us), paced.offload_path)});
  }
  if (rows.size() == 1) return;
  page.paragraph(
      "Those times are of a hot loop. At their real pace, caches and clocks cool between calls:");
  page.table(rows);
}

void write_layers(const Findings& findings, const WorkloadFinding& workload, Markdown& page) {
  if (!workload.advice) return page.paragraph(fmt::format("Not judged: {}.", workload.why_not));
  const WorkloadAdvice& advice = *workload.advice;
  Rows layers = {{"layer", "shape", advice.has_rates ? "calls a second" : "calls", "LPCNet's loop",
                  "best CPU path", "best offload", "verdict"}};
  for (const LayerAdvice* layer : heaviest_layers(advice, max_listed_layers)) {
    const PathTime* own_loop = time_of(layer->advice, "cpu_lpcnet");
    layers.push_back({shortened(layer->layer.name, 100), layer->layer.shape.text(),
                      count_text(layer->layer.calls_per_second),
                      own_loop != nullptr ? time_cell(*own_loop) : not_measured,
                      path_cell(layer->advice.best_cpu), path_cell(layer->advice.best_offload),
                      std::string(verdict_text(layer->advice.verdict))});
  }
  page.table(layers);
  if (advice.layers.size() > max_listed_layers) {
    page.paragraph(fmt::format("These are the {} layers that take the most CPU time, of {}.",
                               max_listed_layers, count_text(std::ssize(advice.layers))));
  }
  Rows totals = {{"matrix products alone",
                  work_unit(advice, &workload == &findings.lpcnet) + " takes", "90% interval",
                  "real time"}};
  const auto add = [&](const char* how, const Total& total) {
    totals.push_back({how, time_text(total.time_us), interval_text(total.low_us, total.high_us),
                      real_time_text(total)});
  };
  add("all on the CPU", advice.cpu);
  if (advice.offloaded) add("all offloaded", *advice.offloaded);
  if (advice.verdict != Verdict::no_gpu) add("each layer on its best path", advice.mixed);
  if (advice.one_trip_bound_us) {
    totals.push_back({"one round trip a step (a lower bound, not measured)",
                      "at least " + time_text(*advice.one_trip_bound_us), "",
                      Total{*advice.one_trip_bound_us}.meets_real_time() ? "possible" : "missed"});
  }
  for (Markdown::Row& row : totals) row.resize(advice.has_rates ? 4 : 3);
  page.table(totals);
  write_paced_layers(advice, page);
}

// What the benchmark counted itself, beside the fitted split.
void write_single_calls(const Findings& findings, Markdown& page) {
  const Shape shape = largest_lpcnet_shape();
  const std::optional<Advice> advice = findings.advice(shape);
  Rows rows = {
      {"path", "call", "99th percentile", "host CPU time", "upload", "kernel", "download"}};
  for (const Measurement& measured : findings.results.measurements) {
    const std::string& path = measured.id.path;
    if (!advice || measured.id != matvec_case(path, shape)) continue;
    if (!is_offload(path) && path != advice->best_cpu.path) continue;
    Markdown::Row row = {path, time_text(measured.median_us())};
    bool counted = false;
    for (const char* key : {"p99_us", "host_cpu_us", "upload_us", "kernel_us", "download_us"}) {
      const auto counter = measured.counters.find(key);
      counted = counted || counter != measured.counters.end();
      row.push_back(counter != measured.counters.end() ? time_text(counter->second) : "");
    }
    if (counted) rows.push_back(std::move(row));
  }
  if (rows.size() == 1) return;
  page.paragraph(
      fmt::format("Single calls of {}, as measured. Each step was timed alone with a wait of its "
                  "own, so the steps sum to more than the call.",
                  shape.text()));
  page.table(rows);
}

std::string fixed_cost_cell(const Crossover& crossover) {
  if (!crossover.measured || crossover.pays_already) return break_even_text(crossover);
  return crossover.break_even ? "below " + time_text(*crossover.break_even) : "not even at 0";
}

}  // namespace

void write_workload_tables(const Findings& findings, Markdown& page) {
  write_layers(findings, *findings.own_workload, page);
}

void write_lpcnet_tables(const Findings& findings, Markdown& page) {
  write_layers(findings, findings.lpcnet, page);
}

void write_crossover_table(const Findings& findings, Markdown& page) {
  if (!findings.has_offload || !findings.main().advice) return;
  page.paragraph(fmt::format("Where {} would be faster, with one thing changed at a time:",
                             findings.offload_name()));
  Rows rows = {{"layer", "batch", "batch, against one core", "factor on rows and cols",
                "fixed cost of a call"}};
  for (const LayerAdvice* layer : heaviest_layers(*findings.main().advice, 12)) {
    const Crossovers crossovers = findings.crossovers(layer->layer.shape);
    rows.push_back({shortened(layer->layer.name, 100), break_even_text(crossovers.batch),
                    break_even_text(findings.crossovers(layer->layer.shape, {.cores = 1}).batch),
                    break_even_text(crossovers.scale), fixed_cost_cell(crossovers.fixed_cost_us)});
  }
  page.table(rows);
}

void write_breakdown_table(const Findings& findings, Markdown& page) {
  Rows rows = {{"call", "path", "whole", "launch and waits", "upload", "kernel", "download"}};
  for (const SplitCall& call : split_calls(findings)) {
    rows.push_back({call.call, call.offload.path, time_cell(call.offload),
                    time_text(call.parts.fixed_us),
                    time_text(call.parts.upload_us + call.parts.weights_us),
                    time_text(call.parts.kernel_us), time_text(call.parts.download_us)});
  }
  page.table(rows);
  write_single_calls(findings, page);
}

void write_sharing_table(const Findings& findings, Markdown& page) {
  Rows rows = {{"memory mode", "main memory is", "evidence"}};
  for (const SharingEvidence& mode : findings.sharing) {
    rows.push_back({mode.path, std::string(name_of(mode.answer)), mode.reason});
  }
  page.table(rows);
}

void write_stream_table(const Findings& findings, Markdown& page) {
  if (!findings.frame) return;
  Rows rows = {{"path", "approach", "streams in real time", "most measured in real time",
                "frame of one stream", "its layers alone, predicted"}};
  for (const FramePath& path : findings.frame->paths) {
    rows.push_back({path.path, std::string(frame_approach(path.path)), held_streams_text(path),
                    count_text(path.most_streams_measured), time_cell(path.frame),
                    path.layers_us ? time_text(*path.layers_us) : ""});
  }
  page.table(rows);
}

void write_accuracy_table(const Findings& findings, Markdown& page) {
  if (!findings.validation) return;
  const Validation& validation = *findings.validation;
  Rows rows = {{"held out", "cases", "median error", "90th percentile", "inside the 90% interval"}};
  for (const auto& [name, accuracy] :
       {std::pair("all shapes", validation.all), std::pair("LPCNet's shapes", validation.lpcnet)}) {
    if (accuracy.cases == 0) continue;
    rows.push_back({name, count_text(accuracy.cases), percent_text(accuracy.median_error),
                    percent_text(accuracy.p90_error), percent_text(accuracy.coverage)});
  }
  page.table(rows);
  page.paragraph(fmt::format(
      "Following the advice costs {} more time than the fastest measured path, on average.",
      percent_text(validation.regret)));
}

void write_run_tables(const Findings& findings, Markdown& page) {
  const Machine& machine = findings.results.machine;
  Rows facts = {{"item", "value"},
                {"CPU", machine.cpu},
                {"instruction set", machine.instruction_set},
                {"device", machine.device},
                {"type of device", std::string(findings.profile.device_type())},
                {"driver", machine.driver},
                {"breakeven", machine.breakeven_version},
                {"cases measured", count_text(std::ssize(findings.results.measurements))}};
  std::erase_if(facts, [](const Markdown::Row& row) { return row[1].empty(); });
  page.table(facts);
  Rows unsupported = {{"path that could not run", "reason"}};
  for (const auto& [path, reason] : findings.results.unsupported)
    unsupported.push_back({path, reason});
  page.table(unsupported);
  std::vector<std::string> notes;
  notes.reserve(findings.results.notes.size());
  for (const auto& note : findings.results.notes) notes.push_back(note.second);
  for (const std::string& warning : findings.results.warnings) {
    // A warning starts with the file's path, which is local.
    const std::size_t name = warning.rfind("results.json: ");
    if (name != std::string::npos) notes.push_back(warning.substr(name));
  }
  page.bullets(notes);
}

void write_comparison_table(const std::vector<Findings>& runs, Markdown& page) {
  Rows rows;
  const auto add = [&](const std::string& label,
                       const std::function<std::string(const Findings&)>& cell) {
    rows.push_back({label});
    for (const Findings& run : runs) rows.back().push_back(cell(run));
  };
  const auto add_total = [&](const std::string& label, auto cell) {
    add(label, [&](const Findings& run) {
      return run.main().advice ? std::string(cell(*run.main().advice)) : not_measured;
    });
  };
  add("", [](const Findings& run) { return run.machine; });
  add("driver", [](const Findings& run) { return run.results.machine.driver; });
  add_total("verdict", [](const WorkloadAdvice& advice) { return verdict_text(advice.verdict); });
  add_total("the workload on the CPU",
            [](const WorkloadAdvice& advice) { return time_text(advice.cpu.time_us); });
  add_total("the workload offloaded", [](const WorkloadAdvice& advice) {
    return advice.offloaded ? time_text(advice.offloaded->time_us) : not_measured;
  });
  add_total("offload is faster, by batch",
            [](const WorkloadAdvice& advice) { return break_even_text(advice.gpu_wins_from); });
  add("offload is faster, by size",
      [](const Findings& run) { return break_even_text(run.square_side, "{0}x{0}"); });
  for (const Layer& layer : distinct_layers(lpcnet_workload())) {
    add(layer.name + ": CPU / offload", [&](const Findings& run) -> std::string {
      const std::optional<Advice> advice = run.advice(layer.shape);
      if (!advice) return not_measured;
      return fmt::format("{} / {}", time_cell(advice->best_cpu),
                         advice->best_offload ? time_cell(*advice->best_offload) : not_measured);
    });
  }
  for (const std::string_view approach : frame_approaches) {
    add(fmt::format("real-time streams, {}", approach), [&](const Findings& run) {
      const FramePath* best = run.most_streams(approach);
      return best != nullptr ? held_streams_text(*best) : not_measured;
    });
  }
  add("modes that share memory", [](const Findings& run) -> std::string {
    std::vector<std::string> shared;
    bool probed = false;
    for (const SharingEvidence& mode : run.sharing) {
      if (mode.answer == Sharing::shared) shared.push_back(mode.path);
      probed = probed || mode.bytes > 0;
    }
    return !probed          ? not_measured
           : shared.empty() ? "none"
                            : fmt::to_string(fmt::join(shared, ", "));
  });
  add("median error, held out", [](const Findings& run) {
    return run.validation ? percent_text(run.validation->all.median_error) : not_measured;
  });
  page.table(rows);
}

}  // namespace breakeven
