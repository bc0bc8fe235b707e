#include "report/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "breakeven/error.h"
#include "model/advise/explain.h"
#include "report/plots/figure.h"

namespace breakeven {
namespace {

WorkloadFinding find_workload(const Profile& profile, const Workload& workload,
                              const Usage& usage = {}) {
  try {
    return {.advice = advise_workload(profile, workload, usage)};
  } catch (const InputError& error) {
    return {.why_not = error.what()};
  }
}

std::string machine_label(const Machine& machine, bool has_offload) {
  const std::string cpu = machine.cpu.empty() ? "an unnamed CPU" : shortened(machine.cpu, 60);
  if (!has_offload) return cpu + ", no device measured";
  if (machine.device_type == "cpu") {
    return machine.device.empty()
               ? cpu + ", OpenCL on the CPU"
               : fmt::format("{}, OpenCL on the CPU ({})", cpu, shortened(machine.device, 60));
  }
  return cpu + " with " +
         (machine.device.empty() ? "an unnamed device" : shortened(machine.device, 60));
}

Crossover square_side_crossover(const Findings& findings, const Usage& usage) {
  constexpr int smallest_side = 16;
  Crossover crossover =
      findings.crossovers(Shape::dense(smallest_side, smallest_side), usage).scale;
  const auto to_side = [](double& factor) { factor = std::round(factor * smallest_side); };
  std::erase_if(crossover.crossings, [](double factor) { return factor < 1; });
  std::for_each(crossover.crossings.begin(), crossover.crossings.end(), to_side);
  if (crossover.break_even) to_side(*crossover.break_even);
  to_side(crossover.searched_to);
  return crossover;
}

}  // namespace

Findings::Findings(const FittedRun& run, const Workload& workload)
    : results(run.results),
      profile(run.profile),
      validation(run.validation),
      has_offload(std::any_of(results.measurements.begin(), results.measurements.end(),
                              [](const Measurement& m) { return is_offload(m.id.path); })),
      has_persistent(
          std::any_of(results.measurements.begin(), results.measurements.end(),
                      [](const Measurement& m) { return m.id.path == persistent_path; })),
      device_is_cpu(profile.device_type() == "cpu"),
      lpcnet(find_workload(profile, lpcnet_workload())),
      frame(advise_frame(profile)),
      sharing(memory_sharing(profile)) {
  machine = machine_label(results.machine, has_offload);
  if (!workload.is_lpcnet) own_workload = find_workload(profile, workload);
  square_side = square_side_crossover(*this, {});
  square_side_one_core = square_side_crossover(*this, {.cores = 1});
  square_side_with_launch =
      has_persistent ? square_side_crossover(*this, with_launch()) : square_side;
  one_core = find_workload(profile, workload, {.cores = 1}).advice;
  if (has_persistent) launched = find_workload(profile, workload, with_launch()).advice;
}

std::string Findings::offload_name() const {
  return device_is_cpu ? "OpenCL on the CPU" : "the GPU";
}

std::optional<Advice> Findings::advice(const Shape& shape, const Usage& usage) const {
  try {
    return advise(profile, shape, usage);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Crossovers Findings::crossovers(const Shape& shape, const Usage& usage) const {
  return advice(shape, usage) ? find_crossovers(profile, shape, usage) : Crossovers{};
}

const FramePath* Findings::most_streams(std::string_view approach) const {
  if (!frame) return nullptr;
  const FramePath* best = nullptr;
  for (const FramePath& path : frame->paths) {
    if (frame_approach(path.path) != approach) continue;
    if (best == nullptr || path.most_streams > best->most_streams) best = &path;
  }
  return best;
}

Usage Findings::with_launch() const { return without_persistent(profile, {}).value_or(Usage{}); }

const PathTime* time_of(const Advice& advice, std::string_view path) {
  const auto found = std::find_if(advice.paths.begin(), advice.paths.end(),
                                  [&](const PathTime& time) { return time.path == path; });
  return found == advice.paths.end() ? nullptr : &*found;
}

std::vector<Layer> distinct_layers(const Workload& workload) {
  std::vector<Layer> layers;
  for (const Layer& layer : workload.layers) {
    if (!layers.empty() && layers.back().shape == layer.shape) {
      layers.back().name += ", " + layer.name;
    } else {
      layers.push_back(layer);
    }
  }
  return layers;
}

}  // namespace breakeven
