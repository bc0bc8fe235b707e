// Merging results files, which must all be of one machine.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "model/io/benchmark_file.h"
#include "model/io/results.h"
#include "support/files.h"
#include "support/input/json.h"
#include "support/input/numbers.h"
#include "support/input/text.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

// Ours, then Google Benchmark's own. Its mhz_per_cpu is left out, since that moves with the load.
constexpr std::array<std::string_view, 7> machine_keys = {
    "cpu", "instruction_set", "device", "device_type", "host_name", "num_cpus", "caches"};

[[noreturn]] void throw_not_results(std::string_view text, const std::string& source) {
  text = trimmed(text);
  if (text.empty()) throw InputError(source + ": the file is empty");
  if (text.find("\"format_version\"") != std::string_view::npos) {
    throw InputError(source + ": this is a profile; give the results.json that it was fitted to");
  }
  if (text.starts_with('{') || text.starts_with('[')) take_json_value(text, source);
  throw InputError(source +
                   ": not a Google Benchmark file: it has neither JSON with \"benchmarks\" nor a "
                   "CSV header with "
                   "name, real_time and time_unit; bench writes one with --benchmark_out=FILE");
}

class ResultsMerger {
 public:
  void add(std::string_view bytes, const std::string& source) {
    const std::string text = decode_text(bytes, source, &results_.warnings);
    std::vector<BenchmarkFile> files = read_benchmark_json(text, source);
    if (files.empty()) files = read_benchmark_csv(text, source);
    if (files.empty()) throw_not_results(text, source);
    sources_.push_back(source);
    for (BenchmarkFile& file : files) {
      add_context(file);
      for (const std::string& phrase : file.move_into(cases_)) warn(source, phrase);
    }
  }

  Results finish() && {
    drop_undescribed_networks();
    if (cases_.empty()) {
      throw InputError(fmt::format("{}: there is no timed case of breakeven{}{}",
                                   fmt::join(sources_, ", "), phrases_.empty() ? "" : ": ",
                                   fmt::join(phrases_, "; ")));
    }
    bool offload = false;
    for (auto& [id, rows] : cases_) {
      Measurement measurement{id, std::move(rows.times_us), {}};
      if (id.operation == Operation::network) measurement.id.network = networks_[id.network.name];
      for (auto& [key, values] : rows.counters)
        measurement.counters[key] = median(std::move(values));
      results_.measurements.push_back(std::move(measurement));
      results_.unsupported.erase(id.path);
      offload = offload || is_offload(id.path);
    }
    // A run with --device none may join one on a device, whose context then stands.
    const bool had_device = context_.contains("device") || context_.contains("device_type");
    if (had_device || (offload && unnamed_device_)) {
      results_.notes.erase("no_device");
    } else {
      context_.merge(without_device_);
    }
    results_.machine = {context_["cpu"].value,    context_["instruction_set"].value,
                        context_["device"].value, context_["device_type"].value,
                        context_["driver"].value, context_["breakeven_version"].value};
    for (const auto& [key, field] : machine_limits) results_.machine.*field = limits_.*field;
    if (!results_.workload) results_.workload = only_network();
    return std::move(results_);
  }

 private:
  struct Stated {
    std::string value;
    std::string source;
  };

  void warn(const std::string& source, const std::string& phrase) {
    results_.warnings.push_back(printable(source + ": " + phrase));
    phrases_.push_back(phrase);
  }

  void add_network(const std::string& name, const std::string& layers, const std::string& source) {
    NetworkId network{name};
    try {
      network.workload = std::make_shared<const Workload>(parse_steps(layers));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: workload {}: {}", source, excerpt(name), error.what()));
    }
    const NetworkId& first = networks_.try_emplace(name, network).first->second;
    if (steps_text(*first.workload) == steps_text(*network.workload)) return;
    throw InputError(fmt::format(
        "{}: workload {} has other layers here than in an earlier run; rename one workload's file "
        "and time it again",
        source, excerpt(name)));
  }

  // Format 2 does not name a run's workload. It timed a user's own, or else several built-in ones.
  [[nodiscard]] std::optional<Workload> only_network() const {
    std::vector<Workload> own;
    for (const auto& [name, network] : networks_) {
      if (name.starts_with(grid_network_prefix)) continue;
      own.emplace_back(*network.workload).name = name;
      for (Step& step : own.back().steps) step.name = step.shape.text();
    }
    return own.size() == 1 ? std::optional(own[0]) : std::nullopt;
  }

  void drop_undescribed_networks() {
    const auto dropped = std::erase_if(cases_, [&](const auto& entry) {
      const Case& id = entry.first;
      return id.operation == Operation::network && !networks_.contains(id.network.name);
    });
    if (dropped == 0) return;
    warn(fmt::format("{}", fmt::join(sources_, ", ")),
         "skipped network cases whose layers the context does not give");
  }

  void add_context(const BenchmarkFile& file) {
    const auto type = file.context().find("device_type");
    const bool no_device =
        type != file.context().end() && letters_and_digits(type->second) == "none";
    unnamed_device_ = unnamed_device_ || type == file.context().end();
    for (const auto& [key, value] : file.context()) {
      if (value.empty()) continue;
      const std::string name = key.substr(key.find(':') + 1);
      if (key.starts_with("unsupported:")) results_.unsupported[name] = value;
      if (key.starts_with("traits:")) results_.traits[name] = value;
      if (key.starts_with(workload_key_prefix)) add_network(name, value, file.source());
      if (key == run_workload_key && !results_.workload)
        results_.workload = parse_workload_record(value, file.source());
      if (key.starts_with("note:")) results_.notes[name] = value;
    }
    for (const auto& [key, field] : machine_limits) {
      const auto found = file.context().find(key);
      if (found == file.context().end()) continue;
      const double value = read_number(found->second).with_point.value_or(0);
      limits_.*field =
          std::max(limits_.*field, static_cast<std::int64_t>(std::clamp(value, 0.0, 0x1p62)));
    }
    const auto state = [&](std::string_view key, bool must_agree) {
      const auto found = file.context().find(std::string(key));
      if (found == file.context().end() || found->second.empty()) return;
      const std::string value =
          key == "device_type" ? letters_and_digits(found->second) : found->second;
      const bool of_device = key.starts_with("device") || key == "driver";
      auto& context = no_device && of_device ? without_device_ : context_;
      const Stated& first =
          context.try_emplace(found->first, Stated{value, file.source()}).first->second;
      if (first.value == value || &context == &without_device_) return;
      const std::string difference = fmt::format("{} is {} here but {} in {}", key, excerpt(value),
                                                 excerpt(first.value), first.source);
      if (!must_agree) return warn(file.source(), difference);
      throw InputError(
          fmt::format("{}: the results are from different machines: {}; fit each "
                      "machine and device by itself",
                      file.source(), difference));
    };
    for (const std::string_view key : machine_keys) state(key, true);
    for (const std::string_view key : {"driver", "breakeven_version"}) state(key, false);
  }

  Results results_;
  Machine limits_;
  std::map<Case, Repetitions> cases_;
  std::map<std::string, NetworkId> networks_;
  std::map<std::string, Stated> context_;
  std::map<std::string, Stated> without_device_;
  bool unnamed_device_ = false;
  std::vector<std::string> sources_;
  std::vector<std::string> phrases_;
};

}  // namespace

double Measurement::median_us() const { return median(times_us); }

Results parse_results(std::string_view bytes, const std::string& source) {
  ResultsMerger merger;
  merger.add(bytes, source);
  return std::move(merger).finish();
}

Results read_results(const std::vector<std::filesystem::path>& files) {
  if (files.empty()) throw InputError("name a results file");
  ResultsMerger merger;
  std::set<std::filesystem::path> seen;  // A file that is named twice is not twice the evidence.
  for (const std::filesystem::path& given : files) {
    std::error_code ignored;
    const auto file = file_or_within(given, "results.json");
    const auto identity = std::filesystem::canonical(file, ignored);
    if (!identity.empty() && !seen.insert(identity).second) continue;
    merger.add(read_file(file), file.string());
  }
  return std::move(merger).finish();
}

}  // namespace breakeven
