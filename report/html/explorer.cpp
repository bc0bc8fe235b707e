// The answers that a page's controls choose from, as JSON for explorer.js.
#include <fmt/format.h>

#include <cmath>
#include <memory>
#include <nlohmann/json.hpp>
#include <set>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "model/advise/answer.h"
#include "model/io/results.h"
#include "report/report.h"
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

// An option of each of a subject's controls.
using Setting = std::vector<const ControlOption*>;
using Ask = std::function<Answer(const Setting&)>;

class Explorer {
 public:
  /// Leaves out a subject that has no answer at any setting.
  void add(Subject subject, const Ask& ask) {
    add_views(subject, ask, {});
    if (std::ranges::any_of(subject.views, [](const auto& view) { return !view["times"].empty(); }))
      all_["subjects"].push_back(subject);
  }

  /// `chosen` has the labels at which controls start, by their names.
  [[nodiscard]] std::string json(const std::map<std::string, std::string>& chosen) {
    all_["chosen"] = chosen;
    for (const auto& [words, place] : places_) all_["texts"][place] = words;
    for (int power = -3; power <= 9; ++power)
      all_["ticks"].push_back({std::pow(10, power), time_text(std::pow(10, power))});
    return all_.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

 private:
  /// Where the command would refuse, a view says why.
  void add_views(Subject& subject, const Ask& ask, Setting setting) {
    if (setting.size() < subject.controls.size()) {
      setting.emplace_back();
      for (const ControlOption& option : subject.controls[setting.size() - 1].options) {
        setting.back() = &option;
        add_views(subject, ask, setting);
      }
      return;
    }
    try {
      subject.views.push_back(view_of(ask(setting)));
    } catch (const InputError& error) {
      subject.views.push_back(view("no answer", {}, {error.what()}));
    }
  }

  nlohmann::json view_of(const Answer& answer) {
    std::string verdict = verdict_words(answer);
    std::vector<PathTime> times = {answer.best_cpu};
    if (answer.best_offload) times.push_back(*answer.best_offload);
    if (answer.operator_budget_us) {
      times.push_back(*std::ranges::find(answer.paths, operators_path, &PathTime::path));
    } else if (answer.best_offload && answer.verdict != Verdict::no_gpu) {
      verdict += ": the GPU is " + against_text(times[1], times[0], answer.verdict);
    }
    Wording wording;
    add_notes(wording, answer);
    return view(verdict, times, wording.bullets());
  }

  /// Each time is three numbers to draw by, and three texts to show.
  nlohmann::json view(const std::string& verdict, const std::vector<PathTime>& times,
                      const Notes& notes) {
    const auto none = nlohmann::json::array();
    nlohmann::json view = {{"verdict", text(verdict)}, {"times", none}, {"notes", none}};
    for (const PathTime& time : times) {
      const auto source = time.source == Source::model ? "predicted" : name_of(time.source);
      view["times"].push_back({significant(time.time_us, 4), significant(time.low_us, 4),
                               significant(time.high_us, 4), text(time_text(time.time_us)),
                               text(interval_text(time.low_us, time.high_us)),
                               text(fmt::format("{}, {}", path_text(time), source))});
    }
    for (const std::string& note : notes) view["notes"].push_back(text(note));
    return view;
  }

  /// Views share most of their words, and so hold their places in one list.
  std::size_t text(const std::string& words) {
    return places_.try_emplace(words, places_.size()).first->second;
  }

  nlohmann::json all_;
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

// For the controls of weights, cores and streams. One model serves all counts of streams.
Ask workload_answers(const Profile& profile, const Workload& own, Usage usage) {
  return [&, usage, workload = own,
          model = std::shared_ptr<WorkloadModel>()](const Setting& setting) mutable {
    const auto streams = static_cast<int>(setting[2]->value);
    usage.cores = static_cast<int>(setting[1]->value);
    if (streams == 1) model.reset();
    if (!model) {
      workload = setting[0]->format != nullptr ? with_format(own, *setting[0]->format) : own;
      model = std::make_shared<WorkloadModel>(profile, workload, usage);
    }
    return answer_at(profile, *model, workload, usage, streams);
  };
}

}  // namespace

std::string profile_explorer(const Overview& overview, const ReportOptions& options,
                             bool has_profile) {
  const auto& [own, usage, asked_streams] = overview.question;
  const ProfileData& data = overview.profile.data();
  const std::string command = advise_command(options, has_profile);
  const std::vector<std::string> sides = {"CPU", side_text(overview.profile)};
  Control formats{"weights"};
  for (const WeightFormat* format : data.formats())
    formats.options.push_back(
        {std::string(format->name), fmt::format(" --dtype {}", format->name), 0, format});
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
    const std::vector<std::string> runtimes = {"CPU", "GPU, in one submission",
                                               "GPU, operator by operator"};
    explorer.add({workload_name(workload),
                  command + " --workload" + shell_words(words),
                  {weights, cores, streams},
                  workload.is_model() ? runtimes : sides,
                  "one " + period_text(workload)},
                 workload_answers(overview.profile, workload, usage));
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
  const auto matrix_answer = [&](const Setting& setting) {
    const Shape shape =
        Shape::dense(setting[3]->value, setting[3]->value).with_batch(setting[2]->value);
    return shape_answer(overview.profile, shape.with_format(*setting[0]->format),
                        with_cores(overview.ordinary, setting[1]->value));
  };
  explorer.add({"one matrix", command, {formats, cores, batch, size}, sides}, matrix_answer);
  return explorer.json({{cores.name, count_text(usage.cores)},
                        {streams.name, count_text(asked_streams)},
                        {size.name, "512"}});
}

std::string size_explorer(const SizeAnswer& answer, const std::string& device,
                          const ReportOptions& options) {
  Control sizes{size_name(answer), {}, true};
  for (const SizeResult& size : answer.sizes)
    sizes.options.push_back({count_text(static_cast<double>(size.n)), "", size.n});
  const std::string command = "breakeven report" + shell_words({options.results_file, "--verbose"});
  Explorer explorer;
  explorer.add({"", command, {sizes}, {"CPU", device}}, [&](const Setting& setting) {
    const SizeResult& size = *std::ranges::find(answer.sizes, setting[0]->value, &SizeResult::n);
    const Verdict verdict = answer.verdict == Verdict::no_gpu ? answer.verdict : size.verdict;
    return Answer{{verdict, {}, size.cpu, size.offload}};
  });
  const SizeResult& start =
      answer.break_even ? answer.nearest(answer.break_even->at) : answer.best_for_offload();
  return explorer.json({{sizes.name, count_text(static_cast<double>(start.n))}});
}

}  // namespace breakeven
