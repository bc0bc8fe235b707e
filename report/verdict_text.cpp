#include "report/verdict_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "model/advise/explain.h"
#include "model/words.h"
#include "report/text_table.h"
#include "support/files.h"

namespace breakeven {
namespace {

std::string_view offloading_text(const Profile& profile) {
  return profile.device_type() == "cpu" ? "OpenCL on this CPU" : "offloading";
}

std::string asked_value_text(const Crossover& crossover) {
  return fmt::format("{}{}", crossover.pays_already ? ", so already here" : "",
                     crossover.extrapolated ? " (extrapolated)" : "");
}

std::string crossover_text(const Crossover& crossover, const ValueText& value_text) {
  if (!crossover.measured) return "not measured";
  if (!crossover.break_even) {
    return fmt::format("never, by the model, up to {}", value_text(crossover.searched_to));
  }
  return paying_ranges_text(crossover, value_text) + asked_value_text(crossover);
}

std::string counted_text(double count, std::string_view noun) {
  return fmt::format("{:.0f} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string streams_crossover_text(const Profile& profile, const Crossover& crossover) {
  return fmt::format(
      "Streams at which {} pays: {}.", offloading_text(profile),
      crossover_text(crossover, [](double count) { return counted_text(count, "stream"); }));
}

std::string fixed_cost_text(const Crossover& crossover) {
  if (!crossover.measured) return "not measured";
  if (crossover.crossings.empty()) return "never, not even at no fixed cost";
  return fmt::format("below {} a call (it is {}){}", time_text(crossover.crossings[0]),
                     time_text(crossover.searched_to), asked_value_text(crossover));
}

std::string crossover_lines(const Crossovers& crossovers, const Shape& shape) {
  const auto batch = [](double value) { return fmt::format("batch {:.0f}", value); };
  const auto size = [&](double factor) {
    const Shape scaled = scaled_shape(shape, factor).value_or(shape);
    return fmt::format("{}x{} (each side times {:.{}f})", scaled.rows(), scaled.cols(), factor,
                       std::max(0, 2 - static_cast<int>(std::floor(std::log10(factor)))));
  };
  const auto reuse = [](double calls) {
    return fmt::format("{} for each hand-over", counted_text(calls, "call"));
  };
  const bool reuse_never = crossovers.reuse.measured && !crossovers.reuse.break_even;
  return fmt::format("  batch       {}\n  size        {}\n  reuse       {}\n  fixed cost  {}\n",
                     crossover_text(crossovers.batch, batch),
                     crossover_text(crossovers.scale, size),
                     reuse_never ? "never, however long the weights stay"
                                 : crossover_text(crossovers.reuse, reuse),
                     fixed_cost_text(crossovers.fixed_cost_us));
}

std::string capacity_text(const FramePath& path) {
  if (path.most_streams == path.most_streams_measured) return held_streams_text(path);
  return fmt::format("{} ({} measured)", held_streams_text(path),
                     count_text(path.most_streams_measured));
}

std::string layers_sum_notes(const FrameAdvice& advice) {
  const auto any = [&](auto test) {
    return std::any_of(advice.paths.begin(), advice.paths.end(), test);
  };
  if (!any([](const FramePath& path) { return path.layers_us.has_value(); })) return "";
  std::string text =
      "The layers' sum is the per-layer prediction, which leaves out activations and sampling.\n";
  if (any([](const FramePath& path) {
        return path.path == "cpu_threads" && path.layers_us > path.frame.time_us;
      })) {
    text +=
        "On cpu_threads the sum has the cores meet after each layer; a frame gives each its own "
        "streams.\n";
  }
  return text;
}

}  // namespace

std::string machine_text(const Profile& profile) {
  const Machine& machine = profile.machine();
  const auto named = [](const std::string& name) {
    return name.empty() ? "not named" : printable(name);
  };
  const std::string_view type = profile.device_type();
  const std::string set = printable(machine.instruction_set);
  return fmt::format(
      "CPU:    {}{}\nDevice: {}{}\n", named(machine.cpu), set.empty() ? "" : " (" + set + ")",
      type == "none" ? "none" : named(machine.device), type == "cpu" ? " (a CPU)" : "");
}

std::string caveats_text(const std::vector<std::string>& caveats) {
  std::string text;
  for (const std::string& caveat : caveats) text += fmt::format("Note: {}\n", caveat);
  return text;
}

std::string validation_text(const Validation& validation) {
  std::string text = fmt::format(
      "On {} held-out cases: median error {}, p90 {}, regret {}; the 90% intervals cover {}.\n",
      validation.all.cases, percent_text(validation.all.median_error),
      percent_text(validation.all.p90_error), percent_text(validation.regret),
      percent_text(validation.all.coverage));
  if (validation.lpcnet.cases > 0) {
    text += fmt::format("LPCNet's shapes, held out together: median error {}, p90 {}.\n",
                        percent_text(validation.lpcnet.median_error),
                        percent_text(validation.lpcnet.p90_error));
  }
  if (validation.unpredicted > 0) {
    text += fmt::format("Not predicted, for want of other shapes on the path: {}.\n",
                        counted_text(validation.unpredicted, "case"));
  }
  return text;
}

std::string sharing_text(const std::vector<SharingEvidence>& modes) {
  if (modes.empty()) return "";
  std::vector<TextRow> rows = {{"memory mode", "answer", "evidence"}};
  for (const SharingEvidence& mode : modes) {
    const std::string answer(mode.answer == Sharing::copied ? "copied underneath"
                                                            : name_of(mode.answer));
    rows.push_back({mode.path, answer, mode.reason});
  }
  return "Can the device touch main memory directly?\n" + text_table(rows, "<<<");
}

std::string workload_totals_text(const Profile& profile, const WorkloadAdvice& advice) {
  std::vector<TextRow> rows = {{"", "time", "90% interval", "real time"}};
  const auto add = [&](const char* label, const Total& total) {
    rows.push_back({label, time_text(total.time_us), interval_text(total.low_us, total.high_us),
                    advice.has_rates ? real_time_text(total) : ""});
  };
  add("CPU alone", advice.cpu);
  if (advice.offloaded) add("all offloaded", *advice.offloaded);
  add(profile.device_type() == "cpu" ? "best mixed (never offloads to a CPU)" : "best mixed",
      advice.mixed);
  if (const auto& bound_us = advice.one_trip_bound_us) {
    const bool misses = advice.has_rates && !Total{*bound_us}.meets_real_time();
    rows.push_back(
        {"lower bound: one round trip a step", time_text(*bound_us), "", misses ? "missed" : ""});
  }
  std::string text = fmt::format("{} of {}, the matrix products alone\n{}",
                                 advice.has_rates ? "One second" : "One pass",
                                 counted_text(advice.streams, "stream"), text_table(rows, "<>><"));
  if (advice.one_trip_bound_us) {
    text += "The lower bound is no measurement: it keeps all intermediates on the device.\n";
  }
  text += fmt::format("Verdict for {}, call by call: {} (float32; sparse in blocks of 16x1).\n",
                      counted_text(advice.streams, "stream"), verdict_text(advice.verdict));
  if (advice.offloaded) text += streams_crossover_text(profile, advice.gpu_wins_from) + '\n';
  return text + caveats_text(advice.caveats);
}

std::string frame_text(const Profile& profile, const FrameAdvice& advice) {
  std::vector<TextRow> rows = {{"path", "approach", "frame", "p99", "source", "layers' sum",
                                "difference", "streams with p99 within 10 ms"}};
  bool offloads = false;
  for (const FramePath& path : advice.paths) {
    offloads = offloads || is_offload(path.path);
    std::string layers;
    std::string difference;
    if (path.layers_us) {
      layers = time_text(*path.layers_us);
      difference = fmt::format("{:+.0f}%", 100 * (*path.layers_us / path.frame.time_us - 1));
    }
    rows.push_back({path.path, std::string(frame_approach(path.path)),
                    time_text(path.frame.time_us), time_text(path.p99_us),
                    std::string(name_of(path.frame.source)), layers, difference,
                    capacity_text(path)});
  }
  const std::string streams = counted_text(advice.streams, "stream");
  return fmt::format(
      "One whole frame of {}, in float32; the weights are random\n{}{}"
      "Verdict for {}, whole frames: {} (best: {}).\n{}",
      streams, text_table(rows, "<<>><>><"), layers_sum_notes(advice), streams,
      verdict_text(advice.verdict), advice.best,
      offloads ? streams_crossover_text(profile, advice.gpu_wins_from) + '\n'
               : "No offloaded frame was measured.\n");
}

std::string crossovers_text(const Profile& profile, const Shape& shape, const Usage& usage,
                            std::string_view subject) {
  std::string text = fmt::format("Where {} pays, {}\n{}", offloading_text(profile), subject,
                                 crossover_lines(find_crossovers(profile, shape, usage), shape));
  const std::optional<Usage> launched = without_persistent(profile, usage);
  if (!launched || !persistent_competes(profile, usage)) return text;
  const Advice advice = advise(profile, shape, *launched);
  if (!advice.best_offload) return text;
  return text + fmt::format("Without the persistent kernel, where the best offload is {} at {}\n{}",
                            path_text(*advice.best_offload),
                            time_text(advice.best_offload->time_us),
                            crossover_lines(find_crossovers(profile, shape, *launched), shape));
}

}  // namespace breakeven
