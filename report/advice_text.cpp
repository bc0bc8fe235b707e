#include "report/advice_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "model/advise/explain.h"
#include "model/words.h"
#include "report/text_table.h"
#include "report/verdict_text.h"
#include "support/files.h"

namespace breakeven {
namespace {

std::string time_or_blank(const std::optional<double>& time_us) {
  return time_us ? time_text(*time_us) : "";
}

std::string usage_text(const Usage& usage) {
  std::string text = "weights handed over once";
  if (usage.reuse == 1) {
    text = "weights handed over in each call";
  } else if (std::isfinite(usage.reuse)) {
    text = fmt::format("weights handed over every {} calls", usage.reuse);
  }
  return usage.cores == 1 ? text + ", one core" : text;
}

std::string headline_text(const Profile& profile, const Advice& advice) {
  const PathTime& cpu = advice.best_cpu;
  std::string text = fmt::format("Verdict: {}. {} takes {}", verdict_text(advice.verdict),
                                 path_text(cpu), time_text(cpu.time_us));
  if (const auto& offload = advice.best_offload) {
    const double ratio = offload->time_us / cpu.time_us;
    text += fmt::format("; the best offload{}, {}, takes {} ({:.{}f} times as {})",
                        profile.device_type() == "cpu" ? " (to a CPU)" : "", path_text(*offload),
                        time_text(offload->time_us), std::max(ratio, 1 / ratio),
                        ratio > 0.1 && ratio < 10 ? 2 : 0, ratio < 1 ? "fast" : "long");
  }
  return text + ".\n";
}

std::string path_times_text(const Profile& profile, const Shape& shape, const Usage& usage,
                            const Advice& advice) {
  std::vector<TextRow> rows = {
      {"path", "time", "90% interval", "source", "p50", "p99", "host CPU"}};
  for (const PathTime& time : advice.paths) {
    const Tail tail = measured_tail(profile, shape, usage, time);
    rows.push_back({path_text(time), time_text(time.time_us),
                    interval_text(time.low_us, time.high_us), std::string(name_of(time.source)),
                    time_or_blank(tail.p50_us), time_or_blank(tail.p99_us),
                    time_or_blank(tail.host_cpu_us)});
  }
  std::string text = text_table(rows, "<>><>>>");
  const std::vector<std::string> missing = unmeasured_paths(profile, usage, advice);
  if (!missing.empty()) text += fmt::format("  not measured: {}\n", fmt::join(missing, ", "));
  return text;
}

std::string breakdown_text(const Profile& profile, const Shape& shape, const Usage& usage,
                           const PathTime& time) {
  const std::optional<Breakdown> parts = break_down(profile, shape, usage, time);
  if (!parts) return "";
  std::string text =
      fmt::format("\nWhere the time of {} goes, by its fitted law\n", path_text(time));
  const auto add = [&](const char* label, double part_us) {
    text += fmt::format("  {:<26}{:>9}{:>5.0f}%\n", label, time_text(part_us),
                        100 * part_us / time.time_us);
  };
  add("launch and waits (fixed)", parts->fixed_us);
  add("upload", parts->upload_us);
  add("kernel", parts->kernel_us);
  add("download", parts->download_us);
  if (std::isfinite(usage.reuse)) add("handing over the weights", parts->weights_us);
  return text;
}

std::string layers_text(const Profile& profile, const WorkloadAdvice& whole) {
  std::vector<TextRow> rows = {
      {"layer", "shape", "calls/s", "best CPU", "",
       profile.device_type() == "cpu" ? "best offload (to a CPU)" : "best offload", "", "source",
       "verdict"}};
  for (const auto& [layer, advice, paced] : whole.layers) {
    const auto& offload = advice.best_offload;
    const Source source =
        std::max(advice.best_cpu.source, offload.value_or(advice.best_cpu).source);
    rows.push_back({printable(layer.name), layer.shape.text(),
                    whole.has_rates ? fmt::format("{:.10g}", layer.calls_per_second) : "",
                    path_text(advice.best_cpu), time_text(advice.best_cpu.time_us),
                    offload ? path_text(*offload) : "", offload ? time_text(offload->time_us) : "",
                    std::string(name_of(source)), std::string(verdict_text(advice.verdict))});
  }
  return text_table(rows, "<<><><><<");
}

// Of the same paths as the layers' table, for the layers that were measured.
std::string deadlines_text(const Profile& profile, const Usage& usage,
                           const WorkloadAdvice& whole) {
  std::vector<TextRow> rows = {{"layer", "CPU p50", "p99", "offload p50", "p99", "its host CPU",
                                "pace", "paced CPU", "paced offload"}};
  for (const auto& [layer, advice, paced] : whole.layers) {
    const Tail cpu = measured_tail(profile, layer.shape, usage, advice.best_cpu);
    const Tail offload = advice.best_offload
                             ? measured_tail(profile, layer.shape, usage, *advice.best_offload)
                             : Tail{};
    if (!cpu.p99_us && !offload.p99_us && !paced) continue;
    rows.push_back(
        {layer.name.empty() ? layer.shape.text() : printable(layer.name), time_or_blank(cpu.p50_us),
         time_or_blank(cpu.p99_us), time_or_blank(offload.p50_us), time_or_blank(offload.p99_us),
         time_or_blank(offload.host_cpu_us), paced ? time_text(paced->pace_us) : "",
         paced ? time_text(paced->cpu_us) : "", paced ? time_text(paced->offload_us) : ""});
  }
  return rows.size() == 1 ? "" : "\nSingle calls, as measured\n" + text_table(rows, "<>>>>>>>>");
}

}  // namespace

std::string shape_advice_text(const Profile& profile, const Shape& shape, const Usage& usage) {
  const Advice advice = advise(profile, shape, usage);
  std::string text = fmt::format(
      "{}Shape:  {}, float32{}, {}\n\n{}{}{}\n{}", machine_text(profile), shape.text(),
      shape.is_sparse() ? " in blocks of 16x1" : "", usage_text(usage),
      headline_text(profile, advice), caveats_text(shape_caveats(profile, shape, usage, advice)),
      caveats_text(machine_caveats(profile)), path_times_text(profile, shape, usage, advice));
  if (advice.best_offload) {
    text += breakdown_text(profile, shape, usage, *advice.best_offload);
    text += '\n' + crossovers_text(profile, shape, usage, "moving one thing alone");
  }
  return text;
}

std::string workload_advice_text(const Profile& profile, const Usage& usage,
                                 const WorkloadAdvice& advice,
                                 const std::optional<FrameAdvice>& frame) {
  std::vector<std::string> caveats = machine_caveats(profile);
  if (frame && std::isfinite(usage.reuse)) {
    caveats.emplace_back("Whole frames keep their weights, whatever --reuse says.");
  }
  return fmt::format("{}Work:   {}, {}\n\n{}{}\n{}{}{}", machine_text(profile),
                     printable(advice.name), usage_text(usage), layers_text(profile, advice),
                     deadlines_text(profile, usage, advice), workload_totals_text(profile, advice),
                     frame ? fmt::format("\n{}", frame_text(profile, *frame)) : "",
                     caveats_text(caveats));
}

}  // namespace breakeven
