#include "report/html/explorer.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "model/advise/answer.h"
#include "model/io/results.h"
#include "report/words.h"
#include "support/input/text.h"
#include "support/statistics.h"
#include "workloads/built_in.h"

namespace breakeven {

struct ControlOption {
  std::string label;
  /// What it adds to the command.
  std::string flags;
  std::int64_t value = 0;
  const WeightFormat* format = nullptr;
};

struct Control {
  std::string name;
  std::vector<ControlOption> options;
  bool slider = false;
};

/// A workload, one matrix or two versions. It has a view for each choice of its controls. The last
/// control changes fastest, and is the plot's axis.
struct Subject {
  std::string label;
  std::string command;
  std::vector<Control> controls;
  std::vector<std::string> sides;
  std::string timed = "one call";
  nlohmann::json views;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ControlOption, label, flags, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Control, name, options, slider)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Subject, label, command, controls, sides, timed, views)

namespace {

// Each word after a space, as a POSIX shell reads it back.
std::string shell_words(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    const auto is_plain = [](char c) {
      return is_letter(c) || is_digit(c) || std::string_view("-_./=").find(c) != std::string::npos;
    };
    std::string quoted;
    for (const char c : word) c == '\'' ? quoted += "'\\''" : quoted += c;
    line += std::ranges::all_of(word, is_plain) ? ' ' + word : " '" + quoted + '\'';
  }
  return line;
}

class Explorer {
 public:
  void start(Subject subject) { subjects_.push_back(std::move(subject)); }

  /// Adds the subject's next view. Where the command would refuse, it says why.
  template <typename Ask>
  void add_view(const Ask& ask) {
    Subject& subject = subjects_.back();
    nlohmann::json view = {{"times", nlohmann::json::array()}, {"notes", nlohmann::json::array()}};
    try {
      const Answer answer = ask();
      std::string verdict = verdict_words(answer);
      view["times"].push_back(time_entry(answer.best_cpu));
      if (answer.operator_budget_us) {
        for (const std::string& path : {submission_path, operators_path})
          view["times"].push_back(
              time_entry(*std::ranges::find(answer.paths, path, &PathTime::path)));
      } else if (answer.best_offload) {
        view["times"].push_back(time_entry(*answer.best_offload));
        if (answer.verdict != Verdict::no_gpu)
          verdict +=
              ": the GPU is " + against_text(*answer.best_offload, answer.best_cpu, answer.verdict);
      }
      view["verdict"] = text(verdict);
      Wording wording;
      add_notes(wording, answer);
      for (const std::string& note : wording.bullets()) view["notes"].push_back(text(note));
    } catch (const InputError& error) {
      view["verdict"] = text("no answer");
      view["notes"].push_back(text(error.what()));
    }
    subject.views.push_back(std::move(view));
  }

  /// `chosen` has the labels at which controls start, by their names.
  [[nodiscard]] std::string json(const std::map<std::string, std::string>& chosen) {
    std::erase_if(subjects_, [](const Subject& subject) {
      return std::ranges::all_of(subject.views,
                                 [](const auto& view) { return view["times"].empty(); });
    });
    nlohmann::json all = {{"subjects", subjects_}, {"chosen", chosen}};
    for (const auto& [words, place] : places_) all["texts"][place] = words;
    for (int power = -3; power <= 9; ++power)
      all["ticks"].push_back({std::pow(10, power), time_text(std::pow(10, power))});
    return all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

 private:
  /// Views share most of their words, and so hold their places in one list.
  std::size_t text(const std::string& words) {
    return places_.try_emplace(words, places_.size()).first->second;
  }

  /// Three numbers to draw by, and three texts to show.
  nlohmann::json time_entry(const PathTime& time) {
    return {significant(time.time_us, 4),
            significant(time.low_us, 4),
            significant(time.high_us, 4),
            text(time_text(time.time_us)),
            text(interval_text(time.low_us, time.high_us)),
            text(fmt::format("{}, {}", path_text(time),
                             time.source == Source::model ? "predicted" : name_of(time.source)))};
  }

  std::vector<Subject> subjects_;
  std::map<std::string, std::size_t> places_;
};

// The doublings from `first` to `last`, and `asked` unless that is 0. `flags` is a format.
Control doublings(const char* name, const char* flags, int first, int last, int asked = 0) {
  std::set<int> values = {asked};
  for (int value = first; value <= last; value *= 2) values.insert(value);
  values.erase(0);
  Control control{name, {}, true};
  for (const int value : values)
    control.options.push_back({count_text(value), fmt::format(fmt::runtime(flags), value), value});
  return control;
}

ControlOption format_option(const WeightFormat* format) {
  return {std::string(format->name), fmt::format(" --dtype {}", format->name), 0, format};
}

std::string advise_command(const ReportOptions& options, bool has_profile) {
  const Usage& usage = options.question.usage;
  std::string command = "breakeven advise --profile profile.json";
  if (!has_profile) {
    command = fmt::format(
        "breakeven fit{} -o refitted.json >/dev/null && breakeven advise --profile refitted.json",
        shell_words({options.results_file}));
  }
  if (std::isfinite(usage.reuse)) command += fmt::format(" --reuse {}", usage.reuse);
  if (usage.working_set > 0) command += fmt::format(" --working-set {}", usage.working_set);
  return command + (usage.in_place ? " --in-place" : "") +
         (options.launches_only ? " --no-resident" : "");
}

// `subject` comes with its command and controls: the formats, the cores and the streams.
void add_workload_views(Explorer& explorer, Subject subject, const Overview& overview,
                        const Workload& own) {
  subject.label = own.is_lpcnet ? "LPCNet" : shortened(own.name, 40);
  subject.timed = "one " + period_text(own);
  if (own.is_model())
    subject.sides = {"CPU", "GPU, in one submission", "GPU, operator by operator"};
  explorer.start(subject);
  Usage usage = overview.question.usage;
  for (const ControlOption& weights : subject.controls[0].options) {
    for (const ControlOption& cores : subject.controls[1].options) {
      usage.cores = static_cast<int>(cores.value);
      Workload workload;
      std::optional<WorkloadModel> model;
      for (const ControlOption& streams : subject.controls[2].options) {
        explorer.add_view([&] {
          if (!model) {
            workload = weights.format != nullptr ? with_format(own, *weights.format) : own;
            model.emplace(overview.profile, workload, usage);
          }
          return answer_at(overview.profile, *model, workload, usage,
                           static_cast<int>(streams.value));
        });
      }
    }
  }
}

void add_matrix_views(Explorer& explorer, const Subject& subject, const Overview& overview) {
  explorer.start(subject);
  Usage usage = overview.ordinary;
  for (const ControlOption& weights : subject.controls[0].options) {
    for (const ControlOption& cores : subject.controls[1].options) {
      usage.cores = static_cast<int>(cores.value);
      for (const ControlOption& batch : subject.controls[2].options) {
        for (const ControlOption& side : subject.controls[3].options) {
          const Shape shape = Shape::dense(side.value, side.value).with_batch(batch.value);
          explorer.add_view([&] {
            return shape_answer(overview.profile, shape.with_format(*weights.format), usage);
          });
        }
      }
    }
  }
}

}  // namespace

std::string profile_explorer(const Overview& overview, const ReportOptions& options,
                             bool has_profile) {
  const auto& [own, usage, asked_streams] = overview.question;
  const ProfileData& data = overview.profile.data();
  const std::string command = advise_command(options, has_profile);
  const std::vector<std::string> sides = {"CPU", side_text(overview.profile)};
  Control formats{"weights"};
  std::ranges::transform(data.formats(), std::back_inserter(formats.options), format_option);
  Control cores = doublings("cores", " --cores {}", 1, measured_cores(data) - 1, usage.cores);
  cores.options.insert(cores.options.begin(), {"all"});
  cores.slider = false;
  const Control streams = doublings("streams", " --streams {}", 1, 16384, asked_streams);

  Explorer explorer;
  const auto add = [&](const Workload& workload, const std::vector<std::string>& words) {
    Control weights = formats;
    // Another format would take the place of the report's --dtype, and not come on top of it.
    std::erase_if(weights.options, [&](const ControlOption& option) {
      return workload.formats() == std::vector{option.format} ||
             std::ranges::count(words, "--dtype") > 0;
    });
    weights.options.insert(weights.options.begin(), {formats_text(workload.formats())});
    const std::string asking = command + " --workload" + shell_words(words);
    add_workload_views(explorer, {"", asking, {weights, cores, streams}, sides}, overview,
                       workload);
  };
  std::vector<Workload> built_in = {lpcnet_workload()};
  for (const auto* list : {&quantised_workloads(), &reference_networks()})
    built_in.insert(built_in.end(), list->begin(), list->end());
  const auto same = std::ranges::find(built_in, workload_record(own), workload_record);
  add(own, same != built_in.end() ? std::vector{same->name} : options.workload_words);
  for (const Workload& workload : built_in) {
    if (workload.name != own.name) add(workload, {workload.name});
  }
  const Control batch = doublings("batch", " --batch {}", 1, 1024);
  const Control size = doublings("rows = cols", " --rows {0} --cols {0}", 16, 8192);
  add_matrix_views(explorer, {"one matrix", command, {formats, cores, batch, size}, sides},
                   overview);
  return explorer.json({{cores.name, count_text(usage.cores)},
                        {streams.name, count_text(asked_streams)},
                        {size.name, "512"}});
}

std::string size_explorer(const SizeAnswer& answer, const std::string& device,
                          const ReportOptions& options) {
  Control sizes{shortened(answer.note(size_note::size_name, "n"), 40), {}, true};
  for (const SizeResult& size : answer.sizes)
    sizes.options.push_back({count_text(static_cast<double>(size.n)), "", size.n});
  Explorer explorer;
  explorer.start({"",
                  "breakeven report" + shell_words({options.results_file, "--verbose"}),
                  {sizes},
                  {"CPU", device}});
  for (const SizeResult& size : answer.sizes) {
    const Verdict verdict = answer.verdict == Verdict::no_gpu ? answer.verdict : size.verdict;
    explorer.add_view([&] { return Answer{{verdict, {}, size.cpu, size.offload}}; });
  }
  const SizeResult& start =
      answer.break_even ? answer.nearest(answer.break_even->at) : answer.best_for_offload();
  return explorer.json({{sizes.name, count_text(static_cast<double>(start.n))}});
}

}  // namespace breakeven
