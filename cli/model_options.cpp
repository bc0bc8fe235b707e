#include "cli/model_options.h"

#include <fmt/ranges.h>

#include "bench/schedule/run_folder.h"
#include "model/advise/explain.h"
#include "support/files.h"
#include "support/own_files.h"
#include "support/require.h"
#include "workloads/files/load.h"

namespace breakeven {

Results load_results(const std::vector<std::string>& files) {
  Results results = read_results({files.begin(), files.end()});
  print_warnings(results.warnings);
  return results;
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings)
    fmt::print(stderr, "breakeven: warning: {}\n", printable(warning));
}

int checked_count(const char* option, std::int64_t value) {
  require(value >= 1 && value <= Shape::max_dimension,
          "{} must be from 1 to the limit of {}, not {}", option, Shape::max_dimension, value);
  return static_cast<int>(value);
}

void declare_period(Command& command, double& period_us) {
  command.repeated(
      "--period", "TIME", [&period_us](const std::string& text) { period_us = time_in_us(text); },
      period_help);
}

void declare_dim(Command& command, ModelSizes& sizes) {
  command.repeated(
      "--dim", "NAME=N", [&sizes](const std::string& text) { add_model_size(text, sizes); },
      dim_help);
}

void UsageOptions::declare(Command& command) {
  command.option("--reuse", reuse,
                 "Calls that one upload of the weights serves (default: unlimited)");
  command.option("--cores", cores, "CPU cores that the program may use (default: all)");
  command.repeated(
      "--working-set", "SIZE",
      [this](const std::string& text) { working_set = size_in_bytes(text); },
      "Bytes of weights that the program goes through between two calls of a layer, such as 200M "
      "(default: the layer's own, or the workload's)");
  std::vector<std::string_view> formats;
  for (const WeightFormat& each : weight_formats()) formats.push_back(each.name);
  command.repeated(
      "--dtype", "TYPE", [this](const std::string& text) { dtype = &weight_format(text); },
      fmt::format("The type of the weights: {} (default: {}, or each layer's own)",
                  fmt::join(formats, ", "), formats.front()));
  command.flag("--in-place", in_place,
               "The program can keep its data in the device's shared buffers");
  command.flag("--no-resident", no_resident, "Leave out the persistent kernel");
}

Usage UsageOptions::usage() const {
  Usage chosen{.in_place = in_place, .working_set = working_set};
  chosen.reuse = reuse.value_or(chosen.reuse);
  require(chosen.reuse >= 1, "--reuse must be at least 1, not {}", chosen.reuse);
  if (cores) chosen.cores = checked_count("--cores", *cores);
  return chosen;
}

Usage UsageOptions::usage(const Profile& profile) const {
  return no_resident ? launches_only(profile, usage()) : usage();
}

WorkloadSweep UsageOptions::sweep(const std::string& name_or_file, bool may_sweep) const {
  if (!name_or_file.ends_with(".json") || !is_own_file(name_or_file))
    return load_sweep(name_or_file, period_us, {sizes, dtype, may_sweep});
  const std::optional<Workload> own = load_results({name_or_file}).workload;
  if (!own) throw InputError(printable(name_or_file) + " names no workload; give its own file");
  if (!sizes.empty()) throw InputError("--dim is for an ONNX model; a run's sizes are fixed");
  return {"", {{0, changed(*own)}}};
}

Workload UsageOptions::changed(Workload workload) const {
  if (period_us > 0) workload = with_period(std::move(workload), period_us);
  return dtype != nullptr ? with_format(std::move(workload), *dtype) : workload;
}

void ProfileOptions::declare(Command& command) {
  command.option("--profile", file,
                 "A profile.json, or its folder (default: this machine's run in results/)");
  UsageOptions::declare(command);
}

std::filesystem::path ProfileOptions::path() const {
  if (!file.empty()) return file_or_within(file, "profile.json");
  std::filesystem::path found = profile_of_this_machine();
  fmt::print(stderr, "Using {}\n", printable(found.string()));
  return found;
}

}  // namespace breakeven
