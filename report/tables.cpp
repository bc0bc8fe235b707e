#include "report/tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/words.h"

namespace breakeven {
namespace {

using Rows = Page::Rows;

std::string time_or_blank(const std::optional<double>& time_us) {
  return time_us ? time_text(*time_us) : "";
}

std::string count_cell(const Crossover& crossover) {
  return paying_text(crossover, rounded_as(crossover, "{0}"));
}

// A row for each of `usages` that has an offload.
void add_crossover_rows(Rows& rows, const std::string& name, const Profile& profile,
                        const Shape& shape,
                        const std::vector<std::pair<std::string, Usage>>& usages) {
  for (const auto& [label, usage] : usages) {
    if (!advise(profile, shape, usage).best_offload) continue;
    const auto [batch, scale, reuse, fixed] = find_crossovers(profile, shape, usage);
    std::string fixed_cell = fixed.measured ? "not even at 0" : "not measured";
    if (!fixed.crossings.empty())
      fixed_cell = fmt::format("below {} (it is {})", time_text(fixed.crossings[0]),
                               time_text(fixed.searched_to));
    rows.push_back({name, label, count_cell(batch), count_cell(scale),
                    reuse.measured && !reuse.break_even ? "never" : count_cell(reuse), fixed_cell});
  }
}

void write_crossovers(const Profile& profile, const std::vector<Step>& layers, const Usage& usage,
                      Page& page) {
  std::vector<std::pair<std::string, Usage>> usages = {{"", ordinary_usage(profile, usage)}};
  if (usage.cores != 1) usages.emplace_back("against one core", usages[0].second).second.cores = 1;
  Rows rows = {{"layer", "", "batch", "factor on rows and cols", "calls for each upload",
                "fixed cost of a call"}};
  for (const Step& layer : layers) {
    auto own = usages;
    if (persistent_competes(profile, usage, layer.shape.format()) &&
        without_persistent(profile, usage))
      own.emplace_back("persistent kernel", usage);
    add_crossover_rows(rows, shortened(layer.name, 40), profile, layer.shape, own);
  }
  page.table(rows, fmt::format("Where {} wins, with one parameter changed at a time:",
                               device_text(profile)));
}

void write_totals(const Overview& overview, Page& page) {
  const WorkloadAdvice& advice = overview.advice;
  Rows rows = {{"", "time", "90% interval", "real time"}};
  const auto add = [&](const char* how, const Total& total) {
    rows.push_back({how, time_text(total.time_us), interval_text(total.low_us, total.high_us),
                    advice.has_rates ? real_time_text(total) : ""});
  };
  add("all on the CPU", advice.cpu);
  if (advice.offloaded) add("all offloaded", *advice.offloaded);
  if (overview.persistent && overview.persistent->offloaded)
    add("the same, with a persistent kernel allowed", *overview.persistent->offloaded);
  if (overview.has_gpu()) add("each layer on its best path", advice.mixed);
  if (const auto& bound_us = advice.one_trip_bound_us) {
    const bool misses = advice.has_rates && !Total{*bound_us}.meets_real_time();
    rows.push_back({"lower bound, not measured: one round trip a step", time_text(*bound_us), "",
                    misses ? "missed" : ""});
  }
  page.table(rows, fmt::format("{} of {}, the matrix products alone, call by call:",
                               advice.has_rates ? "One second" : "One pass",
                               counted_text(advice.streams, "stream")));
  if (overview.conclusion.basis != Conclusion::Basis::layers)
    page.bullets(findings_text(advice.findings));
}

void write_network_table(const Overview& overview, Page& page) {
  if (!overview.network.is_calibrated) return;
  Rows rows = {{"path", "approach", "time", "90% interval", "p99", "streams in real time"}};
  for (const NetworkPath& path : overview.network.paths) {
    rows.push_back({path.time.path,
                    std::string(approach_text(overview.profile.data().traits(path.time.path))),
                    time_cell(path.time), interval_text(path.time.low_us, path.time.high_us),
                    time_or_blank(path.p99_us), path.held ? held_streams_text(*path.held) : ""});
  }
  const double period_us = overview.network.period_us;
  page.table(rows, fmt::format("One {} of {}, all layers in order. A time with ~ is predicted:",
                               period_us > 0 ? "period of " + time_text(period_us) : "pass",
                               counted_text(overview.question.streams, "stream")));
}

}  // namespace

void write_shape_tables(const Profile& profile, const Shape& shape, const Usage& usage,
                        Page& page) {
  const Advice advice = advise(profile, shape, usage);
  Rows rows = {{"path", "what it is", "time", "90% interval", "source", "p50", "p99", "host CPU"}};
  for (const PathTime& time : advice.paths) {
    const Tail tail = measured_tail(profile, shape, usage, time);
    rows.push_back({path_text(time), std::string(path_summary(time.path)), time_text(time.time_us),
                    interval_text(time.low_us, time.high_us), std::string(name_of(time.source)),
                    time_or_blank(tail.p50_us), time_or_blank(tail.p99_us),
                    time_or_blank(tail.host_cpu_us)});
  }
  for (const std::string& path : unmeasured_paths(profile, usage, advice, shape.format())) {
    rows.push_back({path, std::string(path_summary(path)), "", "", "not measured", "", "", ""});
  }
  page.table(rows);
  const Usage ordinary = ordinary_usage(profile, usage);
  const auto offload = advise(profile, shape, ordinary).best_offload;
  if (const auto parts = offload ? break_down(profile, shape, ordinary, *offload) : std::nullopt) {
    write_breakdown_table({{"", *offload, advice.best_cpu, *parts}}, page);
  }
  write_crossovers(profile, {{"", shape}}, usage, page);
}

void write_layer_tables(const Overview& overview, std::size_t most, Page& page) {
  const Profile& profile = overview.profile;
  Rows times = {{"layer", "shape", "calls a second"}};
  for (std::size_t i = 0; i < way::count; ++i) times[0].push_back(way_text(profile, way::Index{i}));
  times[0].insert(times[0].end(), {"its path", "on its own"});
  std::swap(times[0].end()[-2], times[0].end()[-3]);
  Rows calls = {{"layer", "CPU p50", "p99", "offload p50", "p99", "its host CPU", "call interval",
                 "CPU then", "offload then"}};
  std::map<Shape, std::vector<std::string>> names;
  std::map<Shape, double> rates;
  for (const LayerAdvice& layer : overview.advice.layers) {
    names[layer.layer.shape].push_back(layer.layer.name);
    rates[layer.layer.shape] += layer.layer.calls;
  }
  for (const LayerAdvice* each : overview.heaviest_layers(most)) {
    const auto& [layer, in_program, paced, working_set] = *each;
    const Advice advice = advise(profile, layer.shape, overview.ordinary);
    const std::string name = list_text(names[layer.shape]);
    Page::Row& row = times.emplace_back(Page::Row{
        name, layer.shape.text(), overview.advice.has_rates ? count_text(rates[layer.shape]) : ""});
    for (const auto& time : overview.ways(layer.shape)) row.push_back(time ? time_cell(*time) : "");
    row.insert(row.end() - 1, advice.best_offload ? path_text(*advice.best_offload) : "");
    row.emplace_back(overview.has_gpu() ? verdict_text(advice.verdict) : "");
    const Tail cpu = measured_tail(profile, layer.shape, overview.ordinary, advice.best_cpu);
    const Tail offload =
        advice.best_offload
            ? measured_tail(profile, layer.shape, overview.ordinary, *advice.best_offload)
            : Tail{};
    if (!cpu.p99_us && !offload.p99_us && !paced) continue;
    calls.push_back({name, time_or_blank(cpu.p50_us), time_or_blank(cpu.p99_us),
                     time_or_blank(offload.p50_us), time_or_blank(offload.p99_us),
                     time_or_blank(offload.host_cpu_us), paced ? time_text(paced->pace_us) : "",
                     paced ? time_text(paced->cpu.time_us) : "",
                     paced ? time_text(paced->offload.time_us) : ""});
  }
  page.table(times,
             fmt::format("One call in a hot loop{}. A time with ~ is predicted, and all cores have "
                         "one only where they beat one core:",
                         names.size() > most
                             ? fmt::format(", for the {} of {} shapes that take the most CPU time",
                                           most, names.size())
                             : ""));
  write_totals(overview, page);
  page.table(calls,
             "Single calls as measured, in a hot loop and at their real interval, when caches and "
             "clocks cool:");
}

void write_streams_table(const Overview& overview, Page& page) {
  if (!overview.frame) return write_network_table(overview, page);
  Rows rows = {{"path", "approach", "frame", "p99", "its layers alone", "streams in real time",
                "most measured in real time"}};
  for (const FramePath& path : overview.frame->paths) {
    rows.push_back({path.path,
                    std::string(approach_text(overview.profile.data().traits(path.path))),
                    time_cell(path.frame), time_text(path.p99_us), time_or_blank(path.layers_us),
                    held_streams_text(path.held), count_text(path.most_streams_measured)});
  }
  page.table(rows, fmt::format("One whole frame of {}. The layers alone are predicted call by "
                               "call, without activations and sampling:",
                               counted_text(overview.frame->streams, "stream")));
}

void write_crossover_table(const Overview& overview, Page& page) {
  std::vector<Step> layers;
  for (const LayerAdvice* layer : overview.heaviest_layers(3)) layers.push_back(layer->layer);
  write_crossovers(overview.profile, layers, overview.question.usage, page);
}

void write_sharing_table(const std::vector<SharingEvidence>& modes, Page& page) {
  Rows rows = {{"memory mode", "main memory is", "evidence"}};
  for (const SharingEvidence& mode : modes) {
    rows.push_back({explained_path_text(mode.path), std::string(name_of(mode.answer)),
                    sharing_evidence_text(mode)});
  }
  page.table(rows);
}

std::vector<SplitCall> split_calls(const Overview& overview) {
  std::vector<SplitCall> calls;
  Usage usage = overview.ordinary;
  const auto add = [&](const Shape& shape, bool for_contrast, const char* remark = "") {
    if (Chooser(overview.profile, usage).choose(shape).path.empty()) return;
    const Advice advice = advise(overview.profile, shape, usage);
    const std::string call = shape.text() + remark;
    if (!advice.best_offload ||
        (for_contrast && advice.best_offload->source == Source::extrapolated))
      return;
    const auto parts = break_down(overview.profile, shape, usage, *advice.best_offload);
    if (parts && std::ranges::count(calls, call, &SplitCall::call) == 0)
      calls.push_back({call, *advice.best_offload, advice.best_cpu, *parts});
  };
  const Shape heaviest = overview.heaviest_layers(1).at(0)->layer.shape;
  add(heaviest, false);
  for (const LayerAdvice* layer : overview.heaviest_layers(4)) add(layer->layer.shape, false);
  if (largest_batch(heaviest) >= 64) add(heaviest.with_batch(64), true);
  add(Shape::dense(4096, 4096).with_format(heaviest.format()), true);
  usage.reuse = 1;
  add(heaviest, true, ", new weights");
  return calls;
}

void write_breakdown_table(const std::vector<SplitCall>& calls, Page& page) {
  Rows rows = {{"call", "path", "whole", "launch and waits", "upload", "kernel", "download"}};
  for (const auto& [call, offload, cpu, parts] : calls) {
    rows.push_back({call, path_text(offload), time_cell(offload), time_text(parts.fixed_us),
                    time_text(parts.upload_us + parts.weights_us), time_text(parts.kernel_us),
                    time_text(parts.download_us)});
  }
  page.table(rows, "Where the best offload's time goes, by its cost model:");
}

void write_workload_tables(const Overview& overview, Page& page) {
  write_streams_table(overview, page);
  write_layer_tables(overview, SIZE_MAX, page);
  write_crossover_table(overview, page);
  if (overview.profile.data().has_offload()) write_sharing_table(overview.sharing, page);
}

}  // namespace breakeven
