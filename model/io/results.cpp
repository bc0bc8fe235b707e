// Merging results files, which must all be of one machine.
#include "model/io/results.h"

#include <algorithm>
#include <set>

#include "cases/workload.h"
#include "model/io/benchmark_file.h"
#include "support/files.h"
#include "support/input/json.h"
#include "support/input/numbers.h"
#include "support/input/text.h"
#include "support/require.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

[[noreturn]] void throw_not_results(std::string_view text, const std::string& source) {
  require(!text.empty(), "{}: the file is empty", source);
  require(text.find("\"format_version\"") == std::string_view::npos,
          "{}: this is a profile; give the results.json that it was fitted to", source);
  if (text.starts_with('{') || text.starts_with('[')) take_json_value(text, source);
  throw InputError(
      source +
      ": not a Google Benchmark file: it has neither JSON with \"benchmarks\" nor a CSV header "
      "with name, real_time and time_unit; bench writes one with --benchmark_out=FILE");
}

class ResultsMerger {
 public:
  void add(std::string_view bytes, const std::string& source) {
    const std::string text = decode_text(bytes, source, &results_.warnings);
    std::vector<BenchmarkFile> files = read_benchmark_json(text, source);
    if (files.empty()) files = read_benchmark_csv(text, source);
    if (files.empty()) throw_not_results(trimmed(text), source);
    sources_ += (sources_.empty() ? "" : ", ") + source;
    for (BenchmarkFile& file : files) {
      add_context(file.context(), source);
      for (const std::string& phrase : file.move_into(cases_)) warn(source, phrase);
    }
  }

  Results finish() && {
    const auto lacks_layers = [&](const auto& item) {
      const Case& id = item.first;
      return id.operation == Operation::network && !networks_.contains(id.network.name);
    };
    if (std::erase_if(cases_, lacks_layers) > 0)
      warn(sources_, "skipped network cases whose layers the context does not give");
    require(!cases_.empty(), "{}: there is no timed case of breakeven{}", sources_, phrases_);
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
    for (const auto& [key, field] : machine_texts) results_.machine.*field = context_[key].value;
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
    phrases_ += (phrases_.empty() ? ": " : "; ") + phrase;
  }

  void add_network(const std::string& name, const std::string& layers, const std::string& source) {
    NetworkId network{name};
    try {
      network.workload = std::make_shared<const Workload>(parse_steps(layers));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: workload {}: {}", source, excerpt(name), error.what()));
    }
    const NetworkId& first = networks_.try_emplace(name, network).first->second;
    require(steps_text(*first.workload) == steps_text(*network.workload),
            "{}: workload {} has other layers here than in an earlier run; rename one workload's "
            "file and time it again",
            source, excerpt(name));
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

  void add_context(std::map<std::string, std::string> context, const std::string& source) {
    for (const auto& [key, value] : context) {
      if (value.empty()) continue;
      const std::string name = key.substr(key.find(':') + 1);
      if (key.starts_with("unsupported:")) results_.unsupported[name] = value;
      if (key.starts_with("traits:")) results_.traits[name] = value;
      if (key.starts_with(workload_key_prefix)) add_network(name, value, source);
      if (key == run_workload_key && !results_.workload)
        results_.workload = parse_workload_record(value, source);
      if (key.starts_with("note:")) results_.notes[name] = value;
    }
    for (const auto& [key, field] : machine_limits) {
      const double value =
          std::clamp(read_number(context[key]).with_point.value_or(0), 0.0, 0x1p62);
      results_.machine.*field = std::max(results_.machine.*field, static_cast<std::int64_t>(value));
    }
    unnamed_device_ |= !context.contains("device_type");
    context["device_type"] = letters_and_digits(context["device_type"]);
    // Ours, and Google Benchmark's own. Its mhz_per_cpu is left out, since that moves with the
    // load.
    for (const std::string key : {"cpu", "instruction_set", "device", "device_type", "host_name",
                                  "num_cpus", "caches", "driver", "breakeven_version"}) {
      const Stated here{context[key], source};
      if (here.value.empty()) continue;
      if (context["device_type"] == "none" && (key.starts_with("device") || key == "driver")) {
        without_device_.try_emplace(key, here);
      } else {
        compare(key, here, context_.try_emplace(key, here).first->second);
      }
    }
  }

  void compare(const std::string& key, const Stated& here, const Stated& first) {
    if (here.value == first.value) return;
    const std::string difference = fmt::format(
        "{} is {} here but {} in {}", key, excerpt(here.value), excerpt(first.value), first.source);
    require(
        is_among(key, {"driver", "breakeven_version"}),
        "{}: the results are from different machines: {}; fit each machine and device by itself",
        here.source, difference);
    warn(here.source, difference);
  }

  Results results_;
  std::map<Case, Repetitions> cases_;
  std::map<std::string, NetworkId> networks_;
  std::map<std::string, Stated> context_;
  std::map<std::string, Stated> without_device_;
  bool unnamed_device_ = false;
  std::string sources_;
  std::string phrases_;
};

}  // namespace

double Measurement::median_us() const { return median(times_us); }

Results parse_results(std::string_view bytes, const std::string& source) {
  ResultsMerger merger;
  merger.add(bytes, source);
  return std::move(merger).finish();
}

Results read_results(const std::vector<std::filesystem::path>& files) {
  require(!files.empty(), "name a results file");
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
