#include "report/opening.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/words.h"
#include "report/plots/panels.h"

namespace breakeven {
namespace {

std::string headline_of(const Findings& findings) {
  const std::optional<WorkloadAdvice>& advice = findings.main().advice;
  if (findings.device_is_cpu && findings.has_offload) {
    return "No GPU was measured: the OpenCL device is a CPU.";
  }
  if (!findings.has_offload) return "No GPU was measured.";
  if (!advice || advice->verdict == Verdict::no_gpu)
    return "Too little was measured for a verdict.";
  if (advice->only_a_mix_pays()) return "Offload some layers, and keep the others on the CPU.";
  if (advice->verdict == Verdict::too_close) return "Too close to call.";
  return advice->verdict == Verdict::cpu
             ? "Stay on the CPU: offloading call by call does not pay here."
             : "Offload: the GPU wins here, with every copy and wait paid.";
}

std::string reason_of(const Findings& findings) {
  const std::optional<WorkloadAdvice>& advice = findings.main().advice;
  if (!advice) return fmt::format("The workload cannot be judged: {}.", findings.main().why_not);
  std::string reason = fmt::format("For {}, the matrix products of {} take {} on the CPU",
                                   work_unit(*advice, !findings.own_workload),
                                   findings.own_workload ? shortened(advice->name, 60) : "LPCNet",
                                   time_text(advice->cpu.time_us));
  if (!advice->offloaded) return reason + ".";
  const double ratio = advice->offloaded->time_us / advice->cpu.time_us;
  reason += fmt::format(", and {} when each call goes to {}: {:.1f} times as {}.",
                        time_text(advice->offloaded->time_us), findings.offload_name(),
                        std::max(ratio, 1 / ratio), ratio >= 1 ? "long" : "fast");
  const std::optional<WorkloadAdvice>& launched = findings.launched;
  if (!launched || !launched->offloaded ||
      launched->offloaded->time_us <= advice->offloaded->time_us) {
    return reason;
  }
  return fmt::format("{} That is with the persistent kernel; with a launch for each call it is {}.",
                     reason, time_text(launched->offloaded->time_us));
}

std::string layers_point(const WorkloadAdvice& advice) {
  std::vector<std::string> winners;
  std::size_t close = 0;
  for (const LayerAdvice& layer : advice.layers) {
    close += layer.advice.verdict == Verdict::too_close ? 1 : 0;
    if (layer.advice.verdict != Verdict::offload) continue;
    winners.push_back(
        fmt::format("{} with {}", shortened(layer.layer.name, 40), layer.advice.best.path));
  }
  std::string point = fmt::format("Layer by layer, the GPU wins on {} of {}",
                                  winners.empty() ? "none" : count_text(std::ssize(winners)),
                                  count_text(std::ssize(advice.layers)));
  if (!winners.empty() && winners.size() <= 3)
    point += fmt::format(" ({})", fmt::join(winners, ", "));
  if (close > 0)
    point += fmt::format("; {} {} too close to call", close, close == 1 ? "is" : "are");
  return point + ".";
}

// "from 9", "from 9 until 100", or "never, up to 4,096".
std::string from_text(const Crossover& crossover, std::string_view format) {
  const auto value_text = [&](double value) {
    return fmt::format(fmt::runtime(format), count_text(value));
  };
  if (!crossover.break_even) return "never, up to " + value_text(crossover.searched_to);
  return paying_ranges_text(crossover, value_text) +
         (crossover.extrapolated ? " (extrapolated)" : "");
}

// "the GPU is faster from 9", or "the GPU is never faster, up to 4,096".
std::string faster_text(const std::string& who, const Crossover& crossover,
                        std::string_view format) {
  const std::string from = from_text(crossover, format);
  return who + (crossover.break_even ? " is faster " + from
                                     : " is never faster" + from.substr(from.find(',')));
}

std::string size_point(const Findings& findings) {
  constexpr std::string_view square = "{0}x{0}";
  const Crossover& all = findings.square_side;
  std::string point =
      "Size: on a square matrix at batch 1, " + faster_text(findings.offload_name(), all, square);
  const Crossover& one = findings.square_side_one_core;
  if (one.measured && one.break_even != all.break_even) {
    point += "; against one core, " + faster_text("it", one, square);
  }
  const Crossover& launched = findings.square_side_with_launch;
  if (launched.measured && launched.break_even != all.break_even) {
    point += "; without the persistent kernel, " + faster_text("it", launched, square);
  }
  return point + ".";
}

std::string batch_point(const Findings& findings) {
  constexpr std::string_view batch = "a batch of {0}";
  const Crossover& all = findings.main().advice->gpu_wins_from;
  std::string point = "Batch: with every layer offloaded and many streams in each call, " +
                      faster_text(findings.offload_name(), all, batch);
  if (findings.one_core && findings.one_core->gpu_wins_from.measured &&
      findings.one_core->gpu_wins_from.break_even != all.break_even) {
    point += "; against one core, " + faster_text("it", findings.one_core->gpu_wins_from, batch);
  }
  return point + ".";
}

std::string frame_point(const Findings& findings) {
  std::vector<std::string> holds;
  for (const std::string_view approach : frame_approaches) {
    const FramePath* best = findings.most_streams(approach);
    if (best == nullptr) continue;
    holds.push_back(fmt::format("{}, {} ({})", approach, held_streams_text(*best), best->path));
  }
  std::string point = fmt::format(
      "Streams that LPCNet's whole network, with random weights, holds in real time: {}.",
      fmt::join(holds, "; "));
  if (findings.frame->gpu_wins_from.measured) {
    point += fmt::format(" Against the best CPU path, {}.",
                         faster_text(findings.offload_name(), findings.frame->gpu_wins_from,
                                     "a stream count of {0}"));
  }
  return point;
}

}  // namespace

std::string break_even_text(const Crossover& crossover, std::string_view format) {
  if (!crossover.measured) return "not measured";
  return crossover.pays_already ? "already" : from_text(crossover, format);
}

std::string work_unit(const WorkloadAdvice& advice, bool is_lpcnet) {
  return is_lpcnet ? "one second of speech" : advice.has_rates ? "one second of work" : "one pass";
}

Opening opening_of(const Findings& findings) {
  Opening opening{headline_of(findings), reason_of(findings), {}};
  const auto add = [&](std::string point) {
    if (!point.ends_with('.')) point += '.';
    if (std::count(opening.points.begin(), opening.points.end(), point) == 0) {
      opening.points.push_back(std::move(point));
    }
  };
  for (const char* key : {"hidden_gpu", "no_device", "died"}) {
    const auto note = findings.results.notes.find(key);
    if (note != findings.results.notes.end()) add(note->second);
  }
  const std::optional<WorkloadAdvice>& advice = findings.main().advice;
  if (advice && advice->verdict != Verdict::no_gpu) add(layers_point(*advice));
  if (findings.square_side.measured) add(size_point(findings));
  if (advice && advice->gpu_wins_from.measured) add(batch_point(findings));
  if (findings.frame) add(frame_point(findings));
  if (advice) std::for_each(advice->caveats.begin(), advice->caveats.end(), add);
  for (const std::string& caveat : machine_caveats(findings.profile)) add(caveat);
  if (findings.validation) {
    for (const std::string& warning : findings.validation->warnings) add("Warning: " + warning);
  }
  add("All of this is for float32, and for blocks of 16x1 where a matrix is sparse.");
  return opening;
}

}  // namespace breakeven
