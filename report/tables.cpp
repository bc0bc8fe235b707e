#include "report/tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/answer.h"
#include "report/words.h"

namespace breakeven {
namespace {

using Rows = Page::Rows;

std::string time_or_blank(const std::optional<double>& time_us) {
  return time_us ? time_text(*time_us) : "";
}

void write_crossovers(const Profile& profile, std::span<const Layer> layers, const Usage& asked,
                      Page& page) {
  Rows rows = {{"layer", "", "batch", "size", "calls for each upload", "fixed cost of a call"}};
  const auto add = [&](const Layer& layer, const char* label, const Usage& usage) {
    if (!advise(profile, layer.shape, usage).best_offload) return;
    const auto [batch, scale, reuse, fixed] = find_crossovers(profile, layer.shape, usage);
    std::string fixed_cell = fixed.was_searched() ? "not even at 0" : "not measured";
    if (fixed.break_even)
      fixed_cell = fmt::format("below {} (it is {})", time_text(fixed.break_even->at),
                               time_text(fixed.searched_to));
    rows.push_back({shortened(list_text(layer.names), 40), label, break_even_text(batch),
                    break_even_text(in_rows(scale, layer.shape), size_text(layer.shape)),
                    reuse.was_searched() && !reuse.break_even ? "never" : break_even_text(reuse),
                    fixed_cell});
  };
  const Usage ordinary = ordinary_usage(profile, asked);
  for (const Layer& layer : layers) {
    add(layer, "", ordinary);
    if (asked.cores != 1) add(layer, "against one core", with_cores(ordinary, 1));
    if (persistent_competes(profile, asked, layer.shape.format()) &&
        without_persistent(profile, asked))
      add(layer, "persistent kernel", asked);
  }
  page.table(rows, fmt::format("Where {} breaks even, with one parameter changed at a time:",
                               device_text(profile)));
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
  for (const std::string& path : unmeasured_paths(profile, usage, advice, shape.format()))
    rows.push_back({path, std::string(path_summary(path)), "", "", "not measured", "", "", ""});
  page.table(rows);
  const Usage ordinary = ordinary_usage(profile, usage);
  const auto offload = advise(profile, shape, ordinary).best_offload;
  if (const auto parts = offload ? break_down(profile, shape, ordinary, *offload) : std::nullopt)
    write_breakdown_table({{"", *offload, advice.best_cpu, *parts}}, page);
  write_crossovers(profile, std::array{Layer{shape}}, usage, page);
}

void write_layer_tables(const Overview& overview, std::size_t most, Page& page) {
  const Profile& profile = overview.profile;
  Rows times = {{"layer", "shape", "calls a second"}};
  for (std::size_t i = 0; i < way::count; ++i) times[0].push_back(way_text(profile, way::Index{i}));
  times[0].insert(times[0].end() - 1, "its path");
  times[0].emplace_back("on its own");
  Rows calls = {{"layer", "CPU p50", "p99", "offload p50", "p99", "its host CPU", "call interval",
                 "CPU then", "offload then"}};
  const Workload& workload = overview.question.workload;
  for (const Layer& layer : overview.heaviest_layers(most)) {
    const auto paced = overview.paced(layer.shape, layer.calls / std::ssize(layer.names));
    const Advice advice = advise(profile, layer.shape, overview.ordinary);
    const std::string name = list_text(layer.names);
    Page::Row& row = times.emplace_back(Page::Row{
        name, layer.shape.text(),
        workload.period_us > 0 ? count_text(layer.calls * workload.periods_per_second()) : ""});
    for (const auto& time : overview.ways(layer.shape)) row.push_back(time ? time_cell(*time) : "");
    row.insert(row.end() - 1, advice.best_offload ? path_text(*advice.best_offload) : "");
    row.emplace_back(overview.has_gpu() ? verdict_text(advice.verdict) : "");
    const auto tail_of = [&](const std::optional<PathTime>& time) {
      return time ? measured_tail(profile, layer.shape, overview.ordinary, *time) : Tail{};
    };
    const Tail cpu = tail_of(advice.best_cpu);
    const Tail offload = tail_of(advice.best_offload);
    if (!cpu.p99_us && !offload.p99_us && !paced) continue;
    calls.push_back({name, time_or_blank(cpu.p50_us), time_or_blank(cpu.p99_us),
                     time_or_blank(offload.p50_us), time_or_blank(offload.p99_us),
                     time_or_blank(offload.host_cpu_us), paced ? time_text(paced->pace_us) : "",
                     paced ? time_text(paced->cpu.time_us) : "",
                     paced ? time_text(paced->offload.time_us) : ""});
  }
  const std::string which = fmt::format(", for the {} of {} shapes that take the most CPU time",
                                        most, overview.layers.size());
  page.table(
      times,
      "One call in a hot loop" + (overview.layers.size() > most ? which : "") +
          ". A time with ~ is predicted, and all cores have one only where they beat one core:");
  page.table(calls,
             "Single calls as measured, in a hot loop and at their real interval, when caches and "
             "clocks cool:");
}

void write_streams_table(const Overview& overview, Page& page) {
  const Answer& answer = overview.answer;
  Rows rows = {{"path", "approach", "time", "90% interval", "p99", "streams in real time"}};
  for (const PathTime& time : answer.paths) {
    const auto held = std::ranges::find(answer.capacities, time.path, &Capacity::path);
    rows.push_back({time.path, approach_text(overview.traits(time.path)), time_cell(time),
                    interval_text(time.low_us, time.high_us),
                    time.p99_us > 0 ? time_text(time.p99_us) : "",
                    held != answer.capacities.end() ? capacity_text(*held) : ""});
  }
  page.table(rows, fmt::format("One {} of {}, {}. A time with ~ is predicted:",
                               period_text(overview.question.workload),
                               counted_text(overview.question.streams, "stream"),
                               overview.model.has_frames() ? "with activations and sampling"
                                                           : "all layers in order"));
  write_operator_table(overview, page);
}

void write_crossover_table(const Overview& overview, Page& page) {
  write_crossovers(overview.profile, overview.heaviest_layers(3), overview.question.usage, page);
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
  const Shape heaviest = overview.heaviest_shape();
  for (const Layer& layer : overview.heaviest_layers(4)) add(layer.shape, false);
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
