#include "workloads/files/load.h"

#include <fmt/format.h>

#include <cstdio>

#include "support/files.h"
#include "support/require.h"

#include "support/input/text.h"
#include "support/process/command.h"
#include "workloads/built_in.h"
#include "workloads/files/csv_workload.h"

namespace breakeven {
namespace {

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
  require(is_there, "{}: no such file; a workload is an ONNX model, {}'lpcnet' or a CSV file",
          name_or_file, names);
  std::vector<std::string> warnings;
  Workload workload = parse_workload(read_file(name_or_file), name_or_file, &warnings, period_us);
  for (const std::string& warning : warnings) {
    fmt::print(stderr, "warning: {}\n", printable(warning));
  }
  return workload;
}

}  // namespace

WorkloadSweep load_sweep(const std::string& name_or_file, double period_us,
                         const ModelOptions& options) {
  std::error_code ignored;
  const bool is_model = name_or_file != "lpcnet" &&
                        std::filesystem::exists(name_or_file, ignored) &&
                        is_model_file(name_or_file);
  WorkloadSweep sweep = is_model ? load_model(name_or_file, options)
                                 : WorkloadSweep{"", {{0, as_named(name_or_file, period_us)}}};
  require(is_model || options.sizes.empty(), "--dim is for an ONNX model, which {} is not",
          name_or_file);
  for (auto& [size, workload] : sweep.by_size) {
    if (period_us > 0) workload = with_period(std::move(workload), period_us);
    if (options.dtype != nullptr) workload = with_format(std::move(workload), *options.dtype);
  }
  return sweep;
}

void add_model_size(const std::string& text, ModelSizes& sizes) {
  const std::size_t sign = text.rfind('=');
  require(sign != std::string::npos, "{} is not NAME=N, as in sequence_length=128", excerpt(text));
  const auto size = decimal_number<std::int64_t>(text.substr(sign + 1));
  require(size >= 0 && size <= Shape::max_dimension,
          "a size must be from 0 to the limit of {}, not {}", Shape::max_dimension, size);
  sizes[text.substr(0, sign)] = size;
}

}  // namespace breakeven
