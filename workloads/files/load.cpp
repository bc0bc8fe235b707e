#include "workloads/files/load.h"

#include <fmt/format.h>

#include <cstdio>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "support/files.h"
#include "support/input/text.h"
#include "workloads/built_in.h"
#include "workloads/files/csv_workload.h"
#include "workloads/onnx/model_file.h"

namespace breakeven {
namespace {

// A model goes through the text that `layers` writes, so that the two cannot differ.
Workload load_model(const std::string& file) {
  const std::string text = model_as_csv(file);
  try {
    return parse_workload(text, file);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}. `breakeven layers {} -o layers.csv` writes the rows, for you to edit",
                    error.what(), file));
  }
}

Workload as_named(const std::string& name_or_file, double period_us) {
  std::error_code ignored;
  const bool spelt_so = name_or_file.size() == 6 && letters_and_digits(name_or_file) == "lpcnet";
  if (name_or_file == "lpcnet" ||
      (spelt_so && !std::filesystem::is_regular_file(name_or_file, ignored))) {
    return lpcnet_workload();
  }
  // A folder of that name is likely: a checkout of RNNoise, or the results of a run.
  const bool is_there = std::filesystem::exists(name_or_file, ignored) || ignored;
  std::string names;
  if (!is_there || std::filesystem::is_directory(name_or_file, ignored)) {
    for (const auto* built_in : {&quantised_workloads(), &reference_networks()}) {
      for (const Workload& network : *built_in) {
        if (letters_and_digits(name_or_file) == letters_and_digits(network.name)) return network;
        names += fmt::format("'{}', ", network.name);
      }
    }
  }
  if (!is_there) {
    throw InputError(
        fmt::format("{}: no such file; a workload is an ONNX model, {}'lpcnet' or a CSV file",
                    name_or_file, names));
  }
  if (is_model_file(name_or_file)) return load_model(name_or_file);
  std::vector<std::string> warnings;
  Workload workload = parse_workload(read_file(name_or_file), name_or_file, &warnings, period_us);
  for (const std::string& warning : warnings) {
    fmt::print(stderr, "warning: {}\n", printable(warning));
  }
  return workload;
}

}  // namespace

Workload load_workload(const std::string& name_or_file, double period_us) {
  Workload workload = as_named(name_or_file, period_us);
  return period_us > 0 ? with_period(std::move(workload), period_us) : workload;
}

}  // namespace breakeven
