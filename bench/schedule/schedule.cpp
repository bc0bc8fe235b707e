#include "bench/schedule/schedule.h"

#include <fmt/format.h>

#include "bench/suite/footprint.h"
#include "breakeven/error.h"
#include "workloads/built_in.h"

namespace breakeven {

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

Schedule::Schedule(Supervisor& supervisor, const Workload& workload, Formats asked, bool quick)
    : supervisor_(supervisor),
      log_(supervisor.log()),
      workload_(workload),
      quick_(quick),
      asked_(std::move(asked)),
      has_gpu_(log_.context().at("device_type") == "gpu") {
  if (!workload.is_model()) layers_ = workload.steps;
  std::ranges::stable_sort(layers_, std::greater(),
                           [](const Step& layer) { return work_of(layer.shape) * layer.calls; });
  std::set<Shape> seen;
  layers_ = only(layers_, [&](const Step& layer) { return seen.insert(layer.shape).second; });

  for (const Step& layer : workload.steps) asked_.push_back(&layer.shape.format());
  others_ = asked_;
  for (const Shape& shape : quantised_workload_shapes()) others_.push_back(&shape.format());
  for (Formats* formats : {&asked_, &others_})
    std::erase(*formats = without_repeats(*formats), &float32_format());
  for (const Workload& built_in : quantised_workloads()) {
    if (workload.is_lpcnet && !quick)
      built_ins_.push_back(network_case("", network_id(built_in), 1));
  }

  const bool device_is_cpu = log_.context().at("device_type") == "cpu";
  for (const CatalogEntry& entry : supervisor.paths()) {
    const PathTraits traits = entry.traits();
    if (!traits.alias_of.empty() || (quick && traits.peer)) continue;
    const bool compiles_long = device_is_cpu && traits.peer && traits.device;
    (compiles_long ? slow_starters_ : paths_).push_back(entry);
    if (!traits.device) hosts_.push_back(entry);
    has_offload_ = has_offload_ || traits.device;
  }
}

void Schedule::quick_run() {
  own_workload(hosts_, 0.1, 0.12);  // However long the device compiles, this is measured.
  compile_ahead(0.3);
  // The answer's own cases come first, since a cold driver may compile for half of the time.
  lpcnet_layers(plain, 0.8);
  sharing();
  probes(0.25);                        // Few cases, but each memory mode builds a kernel.
  grid(0, plain, 0.4);                 // The least that a fit needs.
  format_grid(asked_, 0, plain, 0.3);  // The same for these.
  own_workload(paths_, 0.25, 0.35);    // What the user asked about outranks all that follows.
  if (workload_.is_lpcnet && has_offload_ && has_gpu_) frame_ladder(0.5);
  cold_weights(paths_, true, 0.25);  // It decides any large network.
  networks(hosts_, {1, 16, 256}, true, 0.2);
  host_formats(0.12, 0.06);                    // A CPU's times need no compiling.
  frame_ladder(0.3);                           // It may have to build a large kernel.
  networks(paths_, {1, 16, 256}, true, 0.35);  // So may this.
  format_grid(others_, 0, plain, 0.3);
  for (const WeightFormat* format : others_) {
    cold_weights(paths_, true, 0.15, *format);
    networks(paths_, {1, 16, 256}, true, 0.2, *format);
  }
  lpcnet_layers(variants, 0.15);  // Only --reuse and --in-place need the variants.
  grid(0, variants, 0.2);
  grid(1, plain, 0.55);  // From here on the stages only refine, and share the rest.
  // Memory's speed wanders on a shared host, so these are timed again, some seconds later.
  cold_weights(hosts_, true, 0.35);
  networks(hosts_, {1}, true, 0.3);
  near_break_even(0.3);
  stream_limits(own_, 1, 0.8);
  crossings(0.6);
  grid(1, variants, 1);
}

void Schedule::full_run() {
  own_workload(hosts_, 0.06, 0.1);  // However long the device compiles.
  compile_ahead(0.12);              // Else a cold driver compiles in the stages' own time.
  lpcnet_layers(plain, 0.4);        // A ceiling for a cold driver; a warm one takes seconds.
  sharing();
  grid(0, plain, 0.15);                 // The least that a fit needs.
  format_grid(asked_, 0, plain, 0.08);  // The same for these.
  own_workload(paths_, 0.15, 0.2);      // What the user asked about outranks all that follows.
  probes(0.06);                         // Short calls at three sizes.
  grid(1, plain, 0.13);                 // Twice the shapes of the first grid, in like time each.
  frame_ladder(0.08);                   // Frames take milliseconds.
  cold_weights(paths_, false, 0.1);     // Mostly the copying of weights.
  networks(paths_, {1, 16, 256}, false, 0.16);  // Mostly checks.
  format_grid(others_, 0, plain, 0.08);         // With the building of its kernels.
  format_grid(others_, 1, plain, 0.07);
  for (const WeightFormat* format : others_) {
    cold_weights(paths_, true, 0.03, *format);
    networks(paths_, {1, 16, 256}, false, 0.11, *format);
  }
  const Cases quantised = shape_cases(format_paths(), by_work(quantised_workload_shapes()));
  sizes("The quantised workloads' layers", only(quantised, is_contender), plain, 0.03);
  for (const Case& network : built_ins_) short_ladder(network, 0.05);
  near_break_even(0.12);
  // The answer for plain bytes rests on these.
  const auto is_transfer = [](const Case& id) { return id.operation == Operation::transfer; };
  sizes("More transfer sizes", only(probe_cases(paths_, true), is_transfer), variants, 0.04);
  fewer_cores(0.02);              // A dozen short cases.
  lpcnet_layers(variants, 0.06);  // Only --reuse and --in-place need the variants.
  grid(0, variants, 0.06);
  format_grid(others_, 0, variants, 0.03);
  slow_starters(0.35);  // Enough for one build of the library.
  grid(2, plain, 0.2);  // The largest matrices, past every cache.
  format_grid(others_, 2, plain, 0.11);
  networks(paths_, {4, 64, 1024}, false, 0.13);
  const Catalog whole_network_paths = only(paths_, [](const CatalogEntry& entry) {
    return entry.traits().threaded || entry.traits().fused || entry.traits().chain;
  });
  for (const WeightFormat* format : others_) {
    // Capacities are decided where a side is full. The host is timed again, as its speed wanders.
    networks(whole_network_paths, {4096}, true, 0.1, *format);
    networks(hosts_, {16}, true, 0.05, *format);
  }
  near_break_even(0.12);        // A host's speed drifts, so it is visited three times.
  paced(0.1);                   // Mostly sleep: 0.3 s a case.
  stream_limits(own_, 4, 0.3);  // A second for each step and path.
  for (const Case& network : built_ins_) stream_limits(network, 2, 0.2);
  near_break_even(0.4);
  grid(1, variants, 0.25);  // From here on the stages only refine, and share the rest.
  crossings(0.25);
  grid(3, plain, 0.7);
  // What the earlier stages left out, for as long as there is time.
  workload_layers(paths_, 1);
  for (int layer = 0; layer < grid_layers; ++layer) {
    for (const Part part : {plain, variants})
      sizes("Matrices of the remaining sizes", part_of(grid_cases(paths_, layer), part), part, 1);
  }
}

// A case for each program that the later stages build, those that take longest first. The memory
// modes share their programs, and a network's depend only on its formats and the streams.
void Schedule::compile_ahead(double share) {
  const Catalog offloads = only(with_best_memory_mode(paths_),
                                [](const CatalogEntry& entry) { return is_offload(entry.path); });
  const Catalog on_device =
      only(offloads, [](const CatalogEntry& entry) { return !entry.traits().memory_mode; });
  Cases cases = stream_cases(on_device, lpcnet_frame_case, {quick_ ? 1 : 1024});
  Cases works = {grid_networks().front()};
  std::vector<Shape> shapes = {Shape::dense(256, 256), Shape::dense(256, 256).with_batch(1024)};
  for (const std::vector<Shape> floats = shapes; const WeightFormat* format : others_) {
    works.push_back(grid_networks(*format).front());
    append(shapes, in_format(floats, *format));
  }
  if (!built_ins_.empty()) works.push_back(built_ins_.front());
  append(cases, only(shape_cases(offloads, shapes), is_contender));
  const auto counts = quick_ ? std::vector{256, 1} : std::vector{2048, 1024, 256, 4, 1};
  for (const Case& network : works) append(cases, stream_cases(on_device, network, counts));
  supervisor_.compile_ahead(cases, share);
}

// Layer by layer, and as a whole.
void Schedule::own_workload(const Catalog& paths, double layers_share, double network_share) {
  if (workload_.is_lpcnet) return;   // Its layers and its whole frame have stages of their own.
  if (workload_.is_model()) return;  // It is priced from the rates that every run measures.
  workload_layers(paths, layers_share);
  try {
    own_ = network_case("", network_id(workload_), 1);
  } catch (const InputError& error) {
    return tell_once("network",
                     fmt::format("The workload is not timed as a network: {}.", error.what()));
  }
  workload_ladder(paths, network_share);
}

void Schedule::tell_once(const std::string& key, const std::string& sentence) {
  if (supervisor_.interrupted() || log_.context().contains("note:" + key)) return;
  supervisor_.progress().clear();
  fmt::print(stderr, "{}\n", sentence);
  supervisor_.log().note(key, sentence);
}

}  // namespace breakeven
