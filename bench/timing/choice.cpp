// The cases that a command line asks for.
#include <fmt/format.h>

#include <regex>

#include "bench/suite/footprint.h"
#include "bench/suite/grid.h"
#include "bench/timing/program.h"
#include "breakeven/error.h"
#include "cases/lpcnet.h"
#include "cases/workload.h"
#include "support/host.h"

namespace breakeven {
namespace {

// Google Benchmark's filter: an extended regular expression, which a leading '-' negates.
auto name_filter(const std::string& filter) try {
  const bool negated = filter.starts_with('-');
  const std::regex pattern(filter == "all" ? "" : filter.substr(negated ? 1 : 0),
                           std::regex::extended);
  return [=](const Case& id) { return std::regex_search(case_name(id), pattern) != negated; };
} catch (const std::regex_error& error) {
  throw InputError(fmt::format("--benchmark_filter={}: {}", filter, error.what()));
}

Cases named_cases(const Flags& flags, const Catalog& paths) {
  const bool defaults = flags.shapes.empty() && flags.networks.empty();
  std::vector<Shape> usual = lpcnet_shapes();
  usual.insert(usual.end(), {test_vec_dense_shape(), test_vec_sparse_shape()});
  std::vector<Shape> shapes;
  for (const WeightFormat* format : flags.formats) {
    for (const Shape& shape : defaults ? in_format(usual, *format) : flags.shapes) {
      for (const int batch : flags.batches)
        shapes.push_back(shape.with_format(*format).with_batch(batch));
    }
  }
  Cases cases = shape_cases(paths, shapes);
  const std::vector<int> streams = flags.streams.empty() ? std::vector{1} : flags.streams;
  for (const NetworkId& network : flags.networks) {
    append(cases, stream_cases(paths, network_case("", network, 1), streams));
  }
  if (defaults || (flags.networks.empty() && !flags.streams.empty())) {
    append(cases, stream_cases(paths, lpcnet_frame_case, streams));
  }
  if (defaults) append(cases, probe_cases(paths, false));

  append(cases, with_working_sets(cases, flags.working_sets));
  append(cases, with_cores(cases, flags.cores));
  const Cases hot = cases;
  for (const int pace_us : flags.paces_us) {
    for (const Case& id : hot) cases.emplace_back(id).pace_us = pace_us;
  }
  return cases;
}

// Without the cases that would take a second a call, and their reference several.
Cases sweep_cases(const Setup& setup, const Formats& formats) {
  const bool gpu = setup.device && setup.device_info()->type == "gpu";
  Cases cases = probe_cases(setup.paths, true);
  for (const WeightFormat* format : formats) {
    for (int layer = 0; layer < grid_layers; ++layer) {
      append(cases, grid_cases(setup.paths, layer, *format));
    }
  }
  const auto memory = static_cast<double>(host_memory_bytes());
  std::erase_if(cases, [&](const Case& id) {
    const bool slow = !gpu || traits_of(id.path).scalar;
    return (slow && id.shape && work_of(*id.shape) > 0x1p24) || footprint_bytes(id) > memory / 2;
  });
  return cases;
}

}  // namespace

Cases chosen_cases(const Flags& flags, const Setup& setup, Refusals& refusals) {
  const auto is_chosen = name_filter(flags.filter);
  Cases cases = named_cases(flags, setup.paths);
  if (flags.sweep) append(cases, sweep_cases(setup, flags.formats));

  Cases runnable;
  for (const Case& id : only(without_repeats(cases), is_chosen)) {
    // A path that runs streams knows its own need, and says so.
    if (id.streams == 0) require_memory(id);
    const SkipReason skip_reason =
        case_skip_reason(*find_entry(setup.paths, id.operation, id.path), id, setup.device_info());
    if (skip_reason.empty()) {
      runnable.push_back(id);
      continue;
    }
    if (id.operation == Operation::lpcnet_frame && !flags.streams.empty()) {
      throw InputError(fmt::format("{}: {}", case_name(id), skip_reason));
    }
    refusals.add(id, skip_reason);
  }
  if (runnable.empty()) {
    if (const auto why = refusals.sentences(); !why.empty()) throw InputError(why.front());
    throw InputError(fmt::format(
        "--benchmark_filter={} matches no case that can run here (see --benchmark_list_tests)",
        flags.filter));
  }
  return runnable;
}

}  // namespace breakeven
