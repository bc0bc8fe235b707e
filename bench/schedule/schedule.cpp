#include "bench/schedule/schedule.h"

#include <fmt/format.h>

#include "bench/schedule/stages.h"
#include "bench/suite/footprint.h"
#include "breakeven/error.h"
#include "cases/workload.h"

namespace breakeven {
namespace {

using Part = Stages::Part;

Catalog whole_network_paths(Catalog paths) {
  std::erase_if(paths, [](const CatalogEntry& entry) {
    return !entry.traits().threaded && !entry.traits().fused && !entry.traits().chain;
  });
  return paths;
}

void quick_run(Supervisor& supervisor, Stages& stages) {
  const Catalog& paths = stages.paths();
  const Formats& others = stages.other_formats();
  const Catalog hosts = host_paths(paths);
  stages.workload(hosts, 0.1, 0.12);  // However long the device compiles, this is measured.
  stages.compile_ahead(0.3);
  // The answer's own cases come first, since a cold driver may compile for half of the time.
  stages.lpcnet_layers(Part::plain, 0.8);
  measure_sharing(supervisor, paths);
  stages.probes(0.25);               // Few cases, but each memory mode builds a kernel.
  stages.grid(0, Part::plain, 0.4);  // The least that a fit needs.
  stages.format_grid(stages.asked_formats(), 0, Part::plain, 0.3);  // The same for these.
  stages.workload(paths, 0.25, 0.35);  // What the user asked about outranks all that follows.
  if (stages.sets_frames_against_a_gpu()) measure_frame_ladder(supervisor, paths, true, 0.5);
  measure_cold_weights(supervisor, paths, true, 0.25);  // It decides any large network.
  measure_grid_networks(supervisor, hosts, {1, 16, 256}, true, 0.2);
  stages.host_formats(0.12, 0.06);                     // A CPU's times need no compiling.
  measure_frame_ladder(supervisor, paths, true, 0.3);  // It may have to build a large kernel.
  measure_grid_networks(supervisor, paths, {1, 16, 256}, true, 0.35);  // So may this.
  stages.format_grid(others, 0, Part::plain, 0.3);
  stages.format_networks(0.15, 0.2);
  stages.lpcnet_layers(Part::variants, 0.15);  // Only --reuse and --in-place need the variants.
  stages.grid(0, Part::variants, 0.2);
  stages.grid(1, Part::plain, 0.55);  // From here on the stages only refine, and share the rest.
  // Memory's speed wanders on a shared host, so these are timed again, some seconds later.
  measure_cold_weights(supervisor, hosts, true, 0.35);
  measure_grid_networks(supervisor, hosts, {1}, true, 0.3);
  stages.near_break_even(0.3);
  stages.stream_limits(1, 0.8);
  stages.crossings(0.6);
  stages.grid(1, Part::variants, 1);
}

void full_run(Supervisor& supervisor, Stages& stages) {
  const Catalog& paths = stages.paths();
  const Formats& others = stages.other_formats();
  stages.workload(host_paths(paths), 0.06, 0.1);  // However long the device compiles.
  stages.compile_ahead(0.12);              // Else a cold driver compiles in the stages' own time.
  stages.lpcnet_layers(Part::plain, 0.4);  // A ceiling for a cold driver; a warm one takes seconds.
  measure_sharing(supervisor, paths);
  stages.grid(0, Part::plain, 0.15);                                 // The least that a fit needs.
  stages.format_grid(stages.asked_formats(), 0, Part::plain, 0.08);  // The same for these.
  stages.workload(paths, 0.15, 0.2);  // What the user asked about outranks all that follows.
  stages.probes(0.06);                // Short calls at three sizes.
  stages.grid(1, Part::plain, 0.13);  // Twice the shapes of the first grid, in like time each.
  measure_frame_ladder(supervisor, paths, false, 0.08);  // Frames take milliseconds.
  measure_cold_weights(supervisor, paths, false, 0.1);   // Mostly the copying of weights.
  measure_grid_networks(supervisor, paths, {1, 16, 256}, false, 0.16);  // Mostly checks.
  stages.format_grid(others, 0, Part::plain, 0.08);  // With the building of its kernels.
  stages.format_grid(others, 1, Part::plain, 0.07);
  stages.format_networks(0.03, 0.11);
  stages.quantised_layers(0.03);
  for (const NetworkId& network : stages.built_in_networks()) {
    measure_short_ladder(supervisor, paths, network, 0.05);
  }
  stages.near_break_even(0.12);
  stages.more_transfers(0.04);                   // The answer for plain bytes rests on them.
  measure_fewer_cores(supervisor, paths, 0.02);  // A dozen short cases.
  stages.lpcnet_layers(Part::variants, 0.06);    // Only --reuse and --in-place need the variants.
  stages.grid(0, Part::variants, 0.06);
  stages.format_grid(others, 0, Part::variants, 0.03);
  stages.slow_starters(0.35);        // Enough for one build of the library.
  stages.grid(2, Part::plain, 0.2);  // The largest matrices, past every cache.
  stages.format_grid(others, 2, Part::plain, 0.11);
  measure_grid_networks(supervisor, paths, {4, 64, 1024}, false, 0.13);
  for (const WeightFormat* format : others) {
    // Capacities are decided where a side is full. The host is timed again, as its speed wanders.
    measure_grid_networks(supervisor, whole_network_paths(paths), {4096}, true, 0.1, *format);
    measure_grid_networks(supervisor, host_paths(paths), {16}, true, 0.05, *format);
  }
  stages.near_break_even(0.12);  // A host's speed drifts, so it is visited three times.
  stages.paced(0.1);             // Mostly sleep: 0.3 s a case.
  stages.stream_limits(4, 0.3);  // A second for each step and path.
  for (const NetworkId& network : stages.built_in_networks()) {
    measure_stream_limits(supervisor, paths, network_case("", network, 1), 2, 0.2);
  }
  stages.near_break_even(0.4);
  stages.grid(1, Part::variants, 0.25);  // From here on the stages only refine, and share the rest.
  stages.crossings(0.25);
  stages.grid(3, Part::plain, 0.7);
  stages.remaining_cases();
}

}  // namespace

// The sums leave a few seconds of the promised 30 and 180 for starting up.
SupervisorOptions run_time_limits(bool quick) {
  return {.seconds = quick ? 21.0 : 165.0, .seconds_after = quick ? 7.0 : 12.0};
}

void require_memory(const Workload& workload) {
  for (const Step& layer : workload.steps) {
    try {
      require_memory(matvec_case("", layer.shape));
    } catch (const InputError& error) {
      throw InputError(fmt::format("layer '{}': {}", layer.name, error.what()));
    }
  }
}

void measure_machine(Supervisor& supervisor, const Workload& workload, const Formats& formats,
                     bool quick) {
  Stages stages(supervisor, workload, formats, quick);
  quick ? quick_run(supervisor, stages) : full_run(supervisor, stages);
}

}  // namespace breakeven
