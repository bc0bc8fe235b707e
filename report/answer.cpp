#include "report/answer.h"

#include <fmt/format.h>

#include "report/words.h"
#include "support/input/text.h"
#include "support/lists.h"

namespace breakeven {
namespace {

std::string usage_text(const Usage& usage) {
  std::string text = usage.cores > 0 ? ", " + counted_text(usage.cores, "core") : "";
  if (usage.working_set > 0)
    text += ", a working set of " + bytes_text(static_cast<double>(usage.working_set));
  if (usage.reuse == 1) return text + ", new weights in each call";
  if (std::isinf(usage.reuse)) return text;
  return text + ", new weights every " + counted_text(usage.reuse, "call");
}

std::string cores_text(const Profile& profile, const std::string& path, const Usage& usage) {
  if (!profile.data().traits(path).threaded) return "one core";
  const bool limited = one_core_share(profile.data(), usage.cores) > 0;
  return limited ? counted_text(usage.cores, "core") : "all cores";
}

std::string offloaded_text(const Answer& answer, const std::string& how) {
  return fmt::format(", and {} {} ({})", time_text(answer.best_offload->time_us), how,
                     against_text(*answer.best_offload, answer.best_cpu, answer.verdict));
}

std::string how_text(const Overview& overview, const std::string& path) {
  const PathTraits traits = overview.traits(path);
  if (traits.cooperative)
    return fmt::format("on the GPU with its small layers in one launch, by {}", path);
  if (traits.chain) return fmt::format("on the GPU with one upload and one download, by {}", path);
  if (!traits.fused) return "with each call offloaded";
  return overview.model.has_frames() ? "with the whole frame in one GPU kernel"
                                     : "with all layers in one GPU kernel";
}

std::string work_text(const Overview& overview) {
  if (overview.model.has_frames()) return "10 ms of speech takes";
  return fmt::format(
      "In order, the layers of one {} {}", period_text(overview.question.workload),
      overview.answer.best_cpu.source == Source::measured ? "take" : "are predicted to take");
}

std::string reason_text(const Overview& overview) {
  const Answer& answer = overview.answer;
  std::string text =
      fmt::format("{} {} on {}", work_text(overview), time_text(answer.best_cpu.time_us),
                  cores_text(overview.profile, answer.best_cpu.path, overview.ordinary));
  if (answer.verdict != Verdict::no_gpu && answer.best_offload) {
    text += offloaded_text(answer, how_text(overview, answer.best_offload->path));
    const auto each = std::ranges::find_if(answer.paths, [&](const PathTime& time) {
      return approach_of(overview.traits(time.path)) == Approach::call_by_call;
    });
    if (each != answer.paths.end() && each->path != answer.best_offload->path)
      text += fmt::format(". Offloading each call is {}", against_text(*each, answer.best_cpu));
    text += ". GPU times include every copy and wait";
  }
  const bool offloads = answer.verdict == Verdict::offload;
  const Capacity* held = answer.capacity(offloads);
  if (held == nullptr) return text + '.';
  const int streams = overview.question.streams;
  const bool is_unsure = streams > held->low && (streams <= held->high || held->or_more);
  return fmt::format("{}. Real time is {}{} on the {}.", text, is_unsure ? "probably " : "",
                     streams <= held->streams ? "met" : "missed", offloads ? "GPU" : "CPU");
}

std::string memory_text(const Profile& profile, const std::vector<SharingEvidence>& modes,
                        const Advice& advice) {
  if (!has_gpu(profile))
    return "Can a GPU use main memory directly? Not known, since none was measured.";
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
    if (timed && fastest != advice.paths.end() && fastest->high_us < fastest_shared->low_us)
      text += fmt::format(" For this work {} is faster all the same.", fastest->path);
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
  std::string text =
      "All of this is for " + formats_text(overview.formats) + " with random weights.";
  if (others.empty()) return text;
  return text + " 'breakeven advise --dtype' also answers for " + formats_text(others) + '.';
}

void add_shape_crossovers(Wording& answer, const Crossovers& crossovers, const Shape& shape) {
  const auto add = [&](const char* label, const Crossover& crossover, const ValueText& value_text) {
    if (crossover.was_searched())
      answer.points.push_back(
          fmt::format("{}: {}.", label, wins_text(crossover, "the GPU", value_text)));
  };
  add("Other batches", crossovers.batch, count_text);
  add("Other sizes", in_rows(crossovers.scale, shape), size_text(shape));
  if (!crossovers.reuse.crossings.empty())
    add("Calls for each upload of the weights", crossovers.reuse, count_text);
}

}  // namespace

std::vector<std::string> Wording::bullets() const {
  std::vector<std::string> all = points;
  append(all, caveats);
  return all;
}

void add_notes(Wording& wording, const Answer& answer) {
  append(wording.points, answer.notes);
  for (const std::string& each : answer.assumed) wording.caveats.push_back("Assumed: " + each);
  for (const std::string& each : answer.left_out) wording.caveats.push_back("Left out: " + each);
}

std::string subject_text(const Question& question) {
  const auto& [workload, usage, streams] = question;
  const std::vector<const WeightFormat*> formats = workload.formats();
  std::string name = workload_name(workload);
  if (formats != std::vector{&float32_format()}) name += " in " + formats_text(formats);
  return name + ", " + counted_text(streams, "stream") + usage_text(usage);
}

std::string streams_sentence(const Overview& overview) {
  if (!overview.has_gpu() || !overview.answer.was_searched()) return "";
  if (overview.model.runtime() != nullptr && overview.question.usage.operator_us == 0)
    return "Many streams: " + either_runtime_text(overview.answer);
  return fmt::format("Many streams: {}.", wins_text(overview.answer, "the GPU"));
}

std::string capacity_sentence(const Overview& overview) {
  const Capacity* cpu = overview.answer.capacity(false);
  if (cpu == nullptr) return "";
  const Capacity* gpu = overview.has_gpu() ? overview.answer.capacity(true) : nullptr;
  return fmt::format("Streams held in real time: {}{} on {}.",
                     gpu != nullptr ? capacity_text(*gpu) + " on the GPU, and " : "",
                     capacity_text(*cpu),
                     cores_text(overview.profile, cpu->path, overview.ordinary));
}

std::string size_sentence(const Overview& overview) {
  const Crossover all = overview.square_side(overview.ordinary);
  if (!all.was_searched()) return "";
  const std::string one = break_even_text(overview.square_side(overview.one_core), square_text);
  return fmt::format(
      "One{} matrix: {}.{}", format_suffix(overview.main_format()),
      wins_text(all, device_text(overview.profile), square_text),
      one != break_even_text(all, square_text) ? fmt::format(" Against one core: {}.", one) : "");
}

std::string memory_sentence(const Overview& overview) {
  return memory_text(overview.profile, overview.sharing,
                     advise(overview.profile, overview.heaviest_shape(), overview.ordinary));
}

Wording shape_wording(const Profile& profile, const Shape& shape, const Usage& usage) {
  const Usage ordinary = ordinary_usage(profile, usage);
  const Answer advice = shape_answer(profile, shape, ordinary);
  const PathTime& cpu = advice.best_cpu;
  const std::string subject = fmt::format(
      "{}, {}{}{}", shape.with_format(float32_format()).text(), shape.format().name,
      shape.is_sparse() ? " in blocks of " + block_text(shape.format()) : "", usage_text(usage));
  Wording answer{machine_text(profile), subject + ": " + verdict_words(advice) + '.',
                 fmt::format("A call takes {} on {} ({})", time_text(cpu.time_us),
                             cores_text(profile, cpu.path, usage), cpu.path)};
  if (advice.verdict != Verdict::no_gpu && advice.best_offload) {
    const PathTime& offload = *advice.best_offload;
    answer.reason += offloaded_text(advice, "on the GPU with " + path_text(offload));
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
  add_notes(answer, advice);
  append(answer.points, machine_notes(profile));
  return answer;
}

Wording workload_wording(const Overview& overview, const Notes& warnings) {
  const auto& [workload, usage, streams] = overview.question;
  Wording answer{machine_text(overview.profile),
                 subject_text(overview.question) + ": " + verdict_words(overview.answer) + '.',
                 reason_text(overview)};
  const auto add = [&](const std::string& sentence) {
    if (!sentence.empty()) answer.points.push_back(sentence);
  };
  add(streams_sentence(overview));
  add(capacity_sentence(overview));
  add_notes(answer, overview.answer);
  if (workload.is_model()) {
    add_runtimes(answer, overview.answer, usage);
    return answer;
  }
  add(memory_sentence(overview));
  const bool tells_size = overview.has_gpu() && workload.is_lpcnet;
  if (tells_size) add(size_sentence(overview));
  if (tells_size && overview.persistent)
    add("With a persistent kernel, which needs no launch but occupies the GPU, the break-even of "
        "one matrix is: " +
        break_even_text(overview.square_side(usage), square_text) + '.');
  std::ranges::for_each(warnings, add);
  add(scope_sentence(overview));
  return answer;
}

Page answer_page(const Wording& answer) {
  Page page;
  page.paragraph(answer.machine);
  page.paragraph(answer.reason, answer.conclusion);
  page.bullets(answer.bullets());
  return page;
}

std::string short_answer_text(Wording answer, const std::string& footer) {
  constexpr int most_lines = 25;
  for (int dropped = 0;; ++dropped) {
    Page page = answer_page(answer);
    const std::string more = " (and " + counted_text(dropped, "more note") + ')';
    page.paragraph(dropped > 0 ? footer + more : footer);
    std::vector<std::string>& cut = answer.points.empty() ? answer.caveats : answer.points;
    if (line_ends(page.text()) <= most_lines || cut.empty()) return page.text();
    cut.pop_back();
  }
}

}  // namespace breakeven
