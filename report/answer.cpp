#include "report/answer.h"

#include <fmt/format.h>

#include <algorithm>

#include "cases/workload.h"
#include "model/advise/explain.h"
#include "report/words.h"
#include "support/input/text.h"

namespace breakeven {
namespace {

using Basis = Conclusion::Basis;

constexpr std::string_view about_square = "about {0}x{0}";

std::string conclusion_text(const std::string& subject, Verdict verdict, bool mixed = false) {
  if (verdict == Verdict::no_gpu)
    return subject + ": stay on the CPU, since no GPU was measured for it.";
  return fmt::format("{}: {}{}.", subject, verdict_text(verdict),
                     mixed ? " some layers, and keep the others on the CPU" : "");
}

std::string usage_text(const Usage& usage) {
  std::string text = usage.cores > 0 ? ", " + counted_text(usage.cores, "core") : "";
  if (usage.working_set > 0)
    text += ", a working set of " + bytes_text(static_cast<double>(usage.working_set));
  if (usage.reuse == 1) return text + ", new weights in each call";
  return std::isinf(usage.reuse)
             ? text
             : fmt::format("{}, new weights every {}", text, counted_text(usage.reuse, "call"));
}

std::string cores_text(const Profile& profile, const std::string& path, const Usage& usage) {
  if (!profile.data().traits(path).threaded) return "one core";
  const bool limited = one_core_share(profile.data(), usage.cores) > 0;
  return limited ? counted_text(usage.cores, "core") : "all cores";
}

std::string on_cpu_text(const Profile& profile, const PathTime& time, const Usage& usage) {
  return time_text(time.time_us) + " on " + cores_text(profile, time.path, usage);
}

std::string offloaded_text(const PathTime& offload, const PathTime& cpu, Verdict verdict,
                           const std::string& how) {
  return fmt::format("{} {} ({})", time_text(offload.time_us), how,
                     against_text(offload, cpu, verdict));
}

std::string how_text(const Overview& overview, const std::string& path) {
  const PathTraits traits = overview.profile.data().traits(path);
  if (traits.chain) return fmt::format("on the GPU with one upload and one download, by {}", path);
  if (!traits.fused) return "with each call offloaded";
  return overview.conclusion.basis == Basis::frame ? "with the whole frame in one GPU kernel"
                                                   : "with all layers in one GPU kernel";
}

void add_findings(Wording& answer, const Findings& findings) {
  for (std::string& sentence : findings_text(findings))
    answer.points.push_back(std::move(sentence));
}

// The fastest offload with a round trip for each layer.
std::optional<PathTime> call_by_call_time(const Overview& overview) {
  std::vector<PathTime> times;
  if (overview.conclusion.basis == Basis::frame) {
    for (const FramePath& path : overview.frame->paths) times.push_back(path.frame);
  } else {
    for (const NetworkPath& path : overview.network.paths) times.push_back(path.time);
  }
  const auto found = std::ranges::find_if(times, [&](const PathTime& time) {
    return approach_of(overview.profile.data().traits(time.path)) == Approach::call_by_call;
  });
  return found != times.end() ? std::optional(*found) : std::nullopt;
}

std::string work_text(const Overview& overview) {
  const Conclusion& conclusion = overview.conclusion;
  if (conclusion.basis == Basis::frame) return "10 ms of speech takes";
  if (conclusion.basis == Basis::layers) {
    return fmt::format("The matrix products of {} take",
                       overview.advice.has_rates ? "one second of work" : "one pass");
  }
  const double period_us = overview.network.period_us;
  return fmt::format("In order, the layers of one {} {}",
                     period_us > 0 ? "period of " + time_text(period_us) : "pass",
                     conclusion.cpu.source == Source::measured ? "take" : "are predicted to take");
}

std::string reason_text(const Overview& overview) {
  const Conclusion& conclusion = overview.conclusion;
  std::string text = fmt::format("{} {}", work_text(overview),
                                 on_cpu_text(overview.profile, conclusion.cpu, overview.ordinary));
  if (conclusion.verdict != Verdict::no_gpu && conclusion.offload) {
    const PathTime& offload = *conclusion.offload;
    text += ", and " + offloaded_text(offload, conclusion.cpu, conclusion.verdict,
                                      conclusion.mixed ? "with those layers offloaded"
                                                       : how_text(overview, offload.path));
    const std::optional<PathTime> each = call_by_call_time(overview);
    if (conclusion.basis != Basis::layers && each && each->path != offload.path)
      text += fmt::format(". Offloading each call is {}", against_text(*each, conclusion.cpu));
    text += ". GPU times include every copy and wait";
  }
  if (conclusion.basis == Basis::frame || !overview.advice.has_rates) return text + '.';
  const bool offloads = conclusion.verdict == Verdict::offload;
  const PathTime& taken = offloads ? *conclusion.offload : conclusion.cpu;
  const double periods = conclusion.basis == Basis::network ? 1e6 / overview.network.period_us : 1;
  return fmt::format(
      "{}. Real time is {} on the {}.", text,
      real_time_text({periods * taken.time_us, periods * taken.low_us, periods * taken.high_us}),
      offloads ? "GPU" : "CPU");
}

std::string persistent_sentence(const Overview& overview) {
  const WorkloadAdvice& with = *overview.persistent;
  const auto as_time = [](const Total& total) {
    return PathTime{"", Io::staged, total.time_us, total.low_us, total.high_us};
  };
  const Crossover side = overview.square_side(overview.question.usage);
  std::string text = "With a persistent kernel, which needs no launch but occupies the GPU:";
  if (with.offloaded) {
    text += fmt::format(" offloading each matrix product is {};",
                        against_text(as_time(*with.offloaded), as_time(with.cpu)));
  }
  return fmt::format("{} for one matrix it wins {}.", text,
                     paying_text(side, rounded_as(side, about_square), "size"));
}

std::string memory_text(const Profile& profile, const std::vector<SharingEvidence>& modes,
                        const Advice& advice) {
  if (is_other_than_gpu(profile.device_type()) || !profile.data().has_offload()) {
    return "Can a GPU use main memory directly? Not known, since none was measured.";
  }
  std::map<Sharing, std::vector<std::string>> paths;
  for (const SharingEvidence& mode : modes) {
    if (!mode.copies_by_design) paths[mode.answer].push_back(mode.path);
  }
  const std::vector<std::string>& shared = paths[Sharing::shared];
  const auto is_mode = [&](const PathTime& time) {
    return profile.data().traits(time.path).memory_mode;
  };
  const auto fastest = std::ranges::find_if(advice.paths, is_mode);
  const auto fastest_shared = std::ranges::find_first_of(advice.paths, shared, {}, &PathTime::path);
  std::string text = "Can the GPU use main memory directly? ";
  if (!shared.empty()) {
    const bool timed = fastest_shared != advice.paths.end();
    text +=
        fmt::format("Yes, with {}.", explained_path_text(timed ? fastest_shared->path : shared[0]));
    if (timed && fastest != advice.paths.end() && fastest->high_us < fastest_shared->low_us) {
      text += fmt::format(" For this work {} is faster all the same.", fastest->path);
    }
  } else {
    text += paths[Sharing::inconclusive].empty() && !paths[Sharing::copied].empty()
                ? "No."
                : "Not known: no probe showed it.";
    if (fastest != advice.paths.end())
      text += fmt::format(" Use {}.", explained_path_text(fastest->path));
  }
  if (!paths[Sharing::copied].empty())
    text += fmt::format(" With {}, the driver copies instead.", list_text(paths[Sharing::copied]));
  return text;
}

std::string scope_sentence(const Overview& overview) {
  std::vector<const WeightFormat*> others = overview.profile.data().formats();
  std::erase_if(others, [&](const WeightFormat* format) {
    const auto cannot_hold = [&](const Step& layer) { return !layer.shape.can_have(*format); };
    return std::ranges::count(overview.formats, format) > 0 ||
           std::ranges::any_of(overview.question.workload.steps, cannot_hold);
  });
  return fmt::format(
      "All of this is for {} with random weights{}.{}", formats_text(overview.formats),
      overview.conclusion.basis == Basis::frame ? ""
                                                : ", and leaves out what a real network does "
                                                  "between its matrix products, such as attention",
      others.empty()
          ? ""
          : fmt::format(" 'breakeven advise --dtype' also answers for {}.", formats_text(others)));
}

void add_shape_crossovers(Wording& answer, const Crossovers& crossovers, const Shape& shape) {
  const Crossover& scale = crossovers.scale;
  const auto size_text = [&](double factor) {
    return fmt::format("about {}x{}",
                       count_text(std::ceil(rounded_crossing(scale, factor * shape.rows()))),
                       count_text(std::ceil(rounded_crossing(scale, factor * shape.cols()))));
  };
  const auto add = [&](const char* label, const Crossover& crossover, const ValueText& value_text,
                       const char* noun) {
    if (crossover.measured)
      answer.points.push_back(
          fmt::format("{}: the GPU wins {}.", label, paying_text(crossover, value_text, noun)));
  };
  add("Other batches", crossovers.batch, rounded_as(crossovers.batch), "batch");
  add("Other sizes", scale, size_text, "size");
  if (!crossovers.reuse.crossings.empty()) {
    add("Uploading the weights", crossovers.reuse,
        rounded_as(crossovers.reuse, "about {0} calls for each upload"), "");
  }
}

}  // namespace

std::string streams_sentence(const Overview& overview) {
  const Crossover& crossover = overview.conclusion.gpu_wins_from;
  if (!overview.has_gpu() || !crossover.measured) return "";
  const Basis basis = overview.conclusion.basis;
  const auto best = basis == Basis::frame ? overview.best_for_many(true) : std::nullopt;
  // A network's best approach changes with the count.
  return fmt::format("Many streams: the GPU wins {}{}.",
                     paying_text(crossover, rounded_as(crossover, "about {0} streams"), "count"),
                     basis == Basis::network
                         ? ""
                         : ", " + how_text(overview, best ? best->path : plain_offload_path()));
}

std::string capacity_sentence(const Overview& overview) {
  const auto cpu = overview.best_for_many(false);
  if (!cpu) return "";
  const auto gpu = overview.has_gpu() ? overview.best_for_many(true) : std::nullopt;
  return fmt::format("Streams held in real time: {}{} on {}.",
                     gpu ? held_streams_text(*gpu->held) + " on the GPU, and " : "",
                     held_streams_text(*cpu->held),
                     cores_text(overview.profile, cpu->path, overview.ordinary));
}

std::string size_sentence(const Overview& overview) {
  const Crossover all = overview.square_side(overview.ordinary);
  const Crossover one = overview.square_side(overview.one_core);
  if (!all.measured) return "";
  const std::string from = paying_text(all, rounded_as(all, about_square), "size");
  const std::string from_one = paying_text(one, rounded_as(one, about_square), "size");
  return fmt::format(
      "One{} matrix: {} wins {}{}.", format_suffix(overview.main_format()),
      device_text(overview.profile), from,
      one.measured && from_one != from ? " (against one core, " + from_one + ')' : "");
}

std::string memory_sentence(const Overview& overview) {
  return memory_text(overview.profile, overview.sharing, overview.heaviest_layers(1).at(0)->advice);
}

Wording shape_answer(const Profile& profile, const Shape& shape, const Usage& usage) {
  const Usage ordinary = ordinary_usage(profile, usage);
  const Advice advice = advise(profile, shape, ordinary);
  const PathTime& cpu = advice.best_cpu;
  const std::string subject = fmt::format(
      "{}, {}{}{}", shape.with_format(float32_format()).text(), shape.format().name,
      shape.is_sparse() ? " in blocks of " + block_text(shape.format()) : "", usage_text(usage));
  Wording answer{machine_text(profile), conclusion_text(subject, advice.verdict),
                 fmt::format("A call takes {} ({})", on_cpu_text(profile, cpu, usage), cpu.path)};
  if (advice.verdict != Verdict::no_gpu && advice.best_offload) {
    const PathTime& offload = *advice.best_offload;
    answer.reason += ", and " + offloaded_text(offload, cpu, advice.verdict,
                                               "on the GPU with " + path_text(offload));
    if (const auto parts = break_down(profile, shape, ordinary, offload)) {
      answer.reason += fmt::format(
          ". Launching and waiting is {:.0f}% of that, and moving data {:.0f}%",
          100 * parts->fixed_us / offload.time_us,
          100 * (parts->upload_us + parts->download_us + parts->weights_us) / offload.time_us);
    }
    add_shape_crossovers(answer, find_crossovers(profile, shape, ordinary), shape);
    answer.points.push_back(memory_text(profile, memory_sharing(profile), advice));
    for (const PathTime& time : advise(profile, shape, usage).paths) {
      if (!profile.data().traits(time.path).persistent || time.path == offload.path) continue;
      answer.points.push_back(
          fmt::format("A persistent kernel, which needs no launch but occupies the GPU, takes {} "
                      "({}).",
                      time_text(time.time_us), against_text(time, cpu)));
    }
  }
  answer.reason += '.';
  add_findings(answer, shape_findings(profile, shape, ordinary, advice));
  add_findings(answer, machine_findings(profile, shape.format()));
  return answer;
}

Wording workload_answer(const Overview& overview, const Findings& more) {
  const auto& [workload, usage, streams] = overview.question;
  const Conclusion& conclusion = overview.conclusion;
  const std::string subject = fmt::format(
      "{}{}, {}{}", workload.is_lpcnet ? "LPCNet" : shortened(workload.name, 40),
      overview.formats == std::vector{&float32_format()} ? ""
                                                         : " in " + formats_text(overview.formats),
      counted_text(streams, "stream"), usage_text(usage));
  Wording answer{machine_text(overview.profile),
                 conclusion_text(subject, conclusion.verdict, conclusion.mixed),
                 reason_text(overview)};
  const auto add = [&](std::string sentence) {
    if (!sentence.empty()) answer.points.push_back(std::move(sentence));
  };
  const Findings& obstacles = overview.network.findings;
  if (!obstacles.empty() && obstacles[0].kind == Finding::Kind::exceeds_host) {
    return {answer.machine, subject + ": too large for this machine.", findings_text(obstacles)[0]};
  }
  // The layers' own findings repeat that the device is too small.
  if (conclusion.basis != Basis::layers || !overview.network.cpu) add_findings(answer, obstacles);
  if (!overview.has_gpu())
    add_findings(answer, machine_findings(overview.profile, overview.main_format()));
  add(streams_sentence(overview));
  add(capacity_sentence(overview));
  add_findings(answer, overview.stream_findings());
  add(memory_sentence(overview));
  if (overview.has_gpu()) {
    if (conclusion.basis != Basis::network) add(size_sentence(overview));
    if (overview.persistent) add(persistent_sentence(overview));
  }
  if (conclusion.basis == Basis::layers) {
    add_findings(answer, overview.advice.findings);
  } else {
    // What holds for single layers in a hot loop says nothing of the whole.
    add_findings(answer, threads_findings(overview.profile, {.cores = usage.cores}));
    if (std::isfinite(usage.reuse) && conclusion.basis == Basis::frame)
      add_findings(answer, {{Finding::Kind::frames_keep_weights}});
    if (std::max(conclusion.cpu.source, conclusion.offload.value_or(conclusion.cpu).source) ==
        Source::extrapolated) {
      add_findings(answer, {{Finding::Kind::extrapolated}});
    }
    for (const Finding& finding : overview.advice.findings) {
      if (finding.kind == Finding::Kind::derived_shapes ||
          (finding.kind == Finding::Kind::too_few_offloads && !conclusion.offload))
        add_findings(answer, {finding});
    }
  }
  if (overview.has_gpu())
    add_findings(answer, machine_findings(overview.profile, overview.main_format()));
  for (const Finding& finding : more) {
    if (finding.kind != Finding::Kind::inaccurate ||
        std::ranges::count(overview.formats, finding.format) > 0)
      add_findings(answer, {finding});
  }
  add(scope_sentence(overview));
  return answer;
}

void write_answer(const Wording& answer, Page& page) {
  page.paragraph(answer.reason, answer.conclusion);
  page.bullets(answer.points);
}

std::string short_answer_text(Wording answer, const std::string& footer) {
  constexpr int most_lines = 25;
  for (int dropped = 0;; ++dropped, answer.points.pop_back()) {
    Page page;
    page.paragraph(answer.machine);
    write_answer(answer, page);
    page.paragraph(dropped == 0
                       ? footer
                       : fmt::format("{} (and {})", footer, counted_text(dropped, "more note")));
    if (line_ends(page.text()) <= most_lines || answer.points.empty()) return page.text();
  }
}

}  // namespace breakeven
