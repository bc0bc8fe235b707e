#include "bench/schedule/stages.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "bench/suite/footprint.h"
#include "bench/suite/grid.h"
#include "breakeven/error.h"
#include "cases/lpcnet.h"
#include "cases/workload.h"
#include "model/advise/crossovers.h"
#include "model/fit/fit.h"
#include "model/io/results.h"
#include "support/host.h"
#include "workloads/built_in.h"

namespace breakeven {
namespace {

using Part = Stages::Part;

// At about 0.2 s a shape on all paths, this many fill the share of a workload.
constexpr std::size_t most_workload_shapes = 200;
// Beyond this many, the variants would take the time of further shapes.
constexpr std::size_t most_shapes_with_variants = 20;
// With its profile and plots, a folder then stays small enough to mail or to commit.
constexpr std::size_t most_results_bytes = (33 << 20) / 10;
// With what a driver and its compiler take, this keeps a run under 2 GiB.
constexpr double most_grid_case_bytes = 1 << 30;

// One layer for each shape, those with the most work in a second first.
std::vector<Step> heaviest_layers(const Workload& workload) {
  if (workload.is_model()) return {};
  std::vector<Step> layers = workload.steps;
  std::stable_sort(layers.begin(), layers.end(), [](const Step& a, const Step& b) {
    return work_of(a.shape) * a.calls > work_of(b.shape) * b.calls;
  });
  std::set<Shape> seen;
  std::vector<Step> distinct;
  for (const Step& layer : layers) {
    if (seen.insert(layer.shape).second) distinct.push_back(layer);
  }
  return distinct;
}

void sort_by_work(std::vector<Shape>& shapes) {
  std::stable_sort(shapes.begin(), shapes.end(),
                   [](const Shape& a, const Shape& b) { return work_of(a) < work_of(b); });
}

// Shapes a little before, at and a little after each place where the winner changes.
void add_shapes_near_crossings(std::vector<Shape>& shapes, const Profile& profile,
                               const Shape& shape) {
  const Crossovers crossovers = find_crossovers(profile, shape);
  // A first fit places a crossing to about a quarter, and the grid has no batch near this limit.
  constexpr double largest_batch = 4096;
  for (const double step : {1.0, 0.75, 1.33}) {
    for (const Crossing& batch : crossovers.batch.crossings) {
      if (batch.at <= largest_batch)
        shapes.push_back(shape.with_batch(std::max(1L, std::lround(batch.at * step))));
    }
    for (const Crossing& scale : crossovers.scale.crossings) {
      if (const auto scaled = scaled_shape(shape, scale.at * std::sqrt(step)))
        shapes.push_back(*scaled);
    }
  }
}

Cases part_of(Cases cases, Part part) {
  std::erase_if(cases, [&](const Case& id) {
    return (id.weights == Weights::once && id.io == Io::staged) != (part == Part::plain);
  });
  return cases;
}

Cases contenders(Cases cases) {
  std::erase_if(cases, std::not_fn(is_contender));
  return cases;
}

std::string grid_name(int layer, const WeightFormat& format = float32_format()) {
  constexpr std::array<const char*, grid_layers> sizes = {"a few", "more", "the largest",
                                                          "in-between"};
  return fmt::format("Matrices of {} sizes, in {}", sizes.at(layer), format.name);
}

std::string stage_name(const std::string& name, Part part) {
  return part == Part::plain ? name : name + ", other ways to pass data";
}

}  // namespace

Stages::Stages(Supervisor& supervisor, const Workload& workload, Formats asked, bool quick)
    : supervisor_(&supervisor),
      workload_(&workload),
      layers_(heaviest_layers(workload)),
      asked_(std::move(asked)),
      quick_(quick) {
  add_formats(asked_, workload);
  others_ = asked_;
  for (const Workload& built_in : quantised_workloads()) add_formats(others_, built_in);
  for (Formats* formats : {&asked_, &others_}) std::erase(*formats, &float32_format());
  const bool device_is_cpu = supervisor.log().context().at("device_type") == "cpu";
  for (const CatalogEntry& entry : supervisor.paths()) {
    const PathTraits traits = entry.traits();
    if (!traits.alias_of.empty() || (quick && traits.peer)) continue;
    const bool compiles_long = device_is_cpu && traits.peer && traits.device;
    (compiles_long ? slow_starters_ : paths_).push_back(entry);
    has_offload_ = has_offload_ || is_offload(entry.path);
  }
}

void Stages::tell(const std::string& key, const std::string& sentence) {
  if (supervisor_->interrupted() || supervisor_->log().context().contains("note:" + key)) return;
  supervisor_->progress().clear();
  fmt::print(stderr, "{}\n", sentence);
  supervisor_->log().note(key, sentence);
}

// Our CPU paths, the fastest offloads on LPCNet's largest layer, and the peer for large shapes.
std::set<std::string> Stages::lead_paths() const {
  std::set<std::string> leads = favourite_paths(paths_);
  const Cases offloads = by_speed(Shape::dense(1152, 128), true);
  for (std::size_t i = 0; i < std::min<std::size_t>(offloads.size(), quick_ ? 1 : 3); ++i) {
    leads.insert(offloads[i].path);
  }
  return leads;
}

// Three repetitions give a median, and without a device there is time for five. A millisecond
// holds dozens of round trips. A longer call than these would cost the time of many shapes.
Effort Stages::grid_effort(Part part) const {
  return {.repetitions = has_offload_ ? 3 : 5,
          .seconds = quick_ || part == Part::variants ? 0.001 : 0.0015,
          .slices = quick_ || part == Part::variants ? 4 : 6,
          .close_race_factor = quick_ ? 1 : 3,
          .longest_call_seconds = quick_ ? 0.01 : 0.1,
          .counters_in_every_row = false,
          .most_bytes = most_results_bytes,
          .leads = lead_paths()};
}

// The answer quotes these very cases, so they get more time and keep every counter.
Effort Stages::layer_effort(Part part) const {
  Effort effort = grid_effort(part);
  if (!quick_ && part == Part::plain) effort.repetitions = 5;
  effort.seconds *= quick_ ? 1 : 2;
  effort.longest_call_seconds = quick_ ? 0.3 : 2;
  effort.counters_in_every_row = true;
  return effort;
}

// A case for each program that the later stages build, those that take longest first. The memory
// modes share their programs, and a network's depend only on its formats and the streams.
void Stages::compile_ahead(double share) {
  Catalog offloads = with_best_memory_mode(paths_, supervisor_->log());
  std::erase_if(offloads, [](const CatalogEntry& entry) { return !is_offload(entry.path); });
  Catalog on_device = offloads;
  std::erase_if(on_device, [](const CatalogEntry& entry) { return entry.traits().memory_mode; });
  Cases cases = frame_cases(on_device, std::array{quick_ ? 1 : 1024});
  std::vector<NetworkId> networks = {grid_networks().front()};
  std::vector<Shape> shapes = {Shape::dense(256, 256), Shape::dense(256, 256).with_batch(1024)};
  for (const std::vector<Shape> floats = shapes; const WeightFormat* format : others_) {
    networks.push_back(grid_networks(*format).front());
    for (const Shape& shape : floats) shapes.push_back(shape.with_format(*format));
  }
  if (const auto mixed = built_in_networks(); !mixed.empty() && !quick_)
    networks.push_back(mixed.front());
  append(cases, contenders(shape_cases(offloads, shapes)));
  const auto counts = quick_ ? std::vector{256, 1} : std::vector{2048, 1024, 256, 4, 1};
  for (const NetworkId& network : networks)
    append(cases, network_cases(on_device, network, counts));
  supervisor_->compile_ahead(cases, share);
}

// The host's cases lead, so that there is something to fit however long a driver compiles.
void Stages::lpcnet_layers(Part part, double share) {
  Cases cases = part_of(shape_cases(paths_, lpcnet_shapes()), part);
  put_hosts_first(cases);
  Effort effort = layer_effort(part);
  effort.leads.clear();
  supervisor_->measure(stage_name("LPCNet's layers", part), cases, effort, share);
}

void Stages::workload_layers(const Catalog& paths, double share) {
  if (workload_->is_lpcnet) return;
  if (layers_.size() > most_workload_shapes) {
    tell("workload", fmt::format("Of the workload's {} shapes, the {} with the most work are "
                                 "measured. The model answers for the others.",
                                 layers_.size(), most_workload_shapes));
    layers_.erase(layers_.begin() + most_workload_shapes, layers_.end());
  }
  std::vector<Shape> shapes;
  shapes.reserve(layers_.size());
  for (const Step& layer : layers_) shapes.push_back(layer.shape);
  sort_by_work(shapes);
  Cases cases = shape_cases(paths, shapes);
  Effort effort = layer_effort(Part::plain);
  if (shapes.size() > most_shapes_with_variants) {
    cases = contenders(cases);
    effort.repetitions = 3;
    effort.counters_in_every_row = false;
  }
  supervisor_->measure("The workload's layers", cases, effort, share);
}

void Stages::workload(const Catalog& paths, double layers_share, double network_share) {
  if (workload_->is_lpcnet) return;   // Its layers and its whole frame have stages of their own.
  if (workload_->is_model()) return;  // It is priced from the rates that every run measures.
  workload_layers(paths, layers_share);
  try {
    network_ = network_id(*workload_);
  } catch (const InputError& error) {
    return tell("network",
                fmt::format("The workload is not timed as a network: {}.", error.what()));
  }
  measure_network_ladder(*supervisor_, paths, network_, quick_, network_share);
}

Case Stages::own_case() const {
  return network_.workload ? network_case("", network_, 1)
                           : Case{.operation = Operation::lpcnet_frame};
}

void Stages::near_break_even(double share) {
  if (supervisor_->log().context().at("device_type") != "gpu") return;
  Cases cases = cases_near_break_even(supervisor_->log(), own_case());
  for (const NetworkId& network : quick_ ? std::vector<NetworkId>() : built_in_networks())
    append(cases, cases_near_break_even(supervisor_->log(), network_case("", network, 1)));
  supervisor_->measure("Stream counts near the break-even", cases,
                       {.repetitions = 3,
                        .seconds = 0.006,
                        .slices = 2,
                        .counters_in_every_row = false,
                        .again = true,
                        .leads = favourite_paths(paths_)},
                       share);
}

void Stages::stream_limits(int steps, double share) {
  if (workload_->period_us > 0)
    measure_stream_limits(*supervisor_, paths_, own_case(), steps, share);
}

void Stages::grid(int layer, Part part, double share) {
  measure_sizes(stage_name(grid_name(layer), part), part_of(grid_cases(paths_, layer), part), part,
                share);
}

// Each format gets the share. The memory modes differ in what no format changes, so the leading
// ones are enough, but for the first grid of a full run.
void Stages::format_grid(const Formats& formats, int layer, Part part, double share) {
  const bool all_paths = layer == 0 && part == Part::plain && !quick_;
  for (const WeightFormat* format : formats) {
    Cases cases = grid_cases(all_paths ? paths_ : format_paths(), layer, *format);
    if (layer == 0) put_hosts_first(cases);  // The device may compile for all of the time.
    measure_sizes(stage_name(grid_name(layer, *format), part),
                  part == Part::plain ? contenders(cases) : part_of(cases, part), part, share);
  }
}

Catalog Stages::format_paths() const {
  Catalog paths = paths_;
  std::erase_if(paths, [leads = lead_paths()](const CatalogEntry& entry) {
    return is_offload(entry.path) && !leads.contains(entry.path);
  });
  return paths;
}

void Stages::format_networks(double cold_share, double networks_share) {
  for (const WeightFormat* format : others_) {
    measure_cold_weights(*supervisor_, paths_, true, cold_share, *format);
    measure_grid_networks(*supervisor_, paths_, {1, 16, 256}, quick_, networks_share, *format);
  }
}

void Stages::host_formats(double grid_share, double networks_share) {
  const Catalog hosts = host_paths(paths_);
  for (const WeightFormat* format : others_) {
    measure_sizes(grid_name(0, *format), contenders(grid_cases(hosts, 0, *format)), Part::plain,
                  grid_share);
    measure_grid_networks(*supervisor_, hosts, {1, 16}, true, networks_share, *format);
  }
}

void Stages::quantised_layers(double share) {
  std::vector<Shape> shapes = quantised_workload_shapes();
  sort_by_work(shapes);
  measure_sizes("The quantised workloads' layers", contenders(shape_cases(format_paths(), shapes)),
                Part::plain, share);
}

// A run that is about no workload of the user's answers for these too.
std::vector<NetworkId> Stages::built_in_networks() const {
  std::vector<NetworkId> networks;
  if (!workload_->is_lpcnet) return networks;
  for (const Workload& workload : quantised_workloads()) networks.push_back(network_id(workload));
  return networks;
}

bool Stages::sets_frames_against_a_gpu() const {
  return workload_->is_lpcnet && has_offload_ &&
         supervisor_->log().context().at("device_type") == "gpu";
}

void Stages::probes(double share) {
  Effort effort = grid_effort(Part::plain);
  effort.leads.clear();  // Sharing is told from all modes beside a copy.
  supervisor_->measure("Launches, transfers and sharing", probe_cases(paths_, false), effort,
                       share);
}

void Stages::more_transfers(double share) {
  Cases cases = probe_cases(paths_, true);
  std::erase_if(cases, [](const Case& id) { return id.operation != Operation::transfer; });
  measure_sizes("More transfer sizes", cases, Part::variants, share);
}

void Stages::measure_sizes(const std::string& stage, Cases cases, Part part, double share) {
  const double most_bytes =
      std::min(most_grid_case_bytes, static_cast<double>(host_memory_bytes()) / 2);
  std::erase_if(cases, [&](const Case& id) { return footprint_bytes(id) > most_bytes; });
  supervisor_->measure(stage, std::move(cases), grid_effort(part), share);
}

// CLBlast compiles for a quarter of a minute on PoCL, and for longer still for batches.
void Stages::slow_starters(double share) {
  constexpr double compile_seconds = 15;
  if (share * supervisor_->seconds_left() < compile_seconds) share = 0;
  std::vector<Shape> shapes = lpcnet_shapes();
  for (const Shape& shape : grid_shapes(0)) {
    if (shape.batch() == 1) shapes.push_back(shape);
  }
  Effort effort = grid_effort(Part::plain);
  effort.cut_off = true;
  supervisor_->measure("Peer libraries on the device", shape_cases(slow_starters_, shapes), effort,
                       share);
}

// One side's measured contenders, fastest first.
Cases Stages::by_speed(const Shape& shape, bool offload) const {
  const ResultsLog& log = supervisor_->log();
  Cases cases = contenders(shape_cases(paths_, {&shape, 1}));
  std::erase_if(cases, [&](const Case& id) {
    return is_offload(id.path) != offload || log.timed(id) == nullptr;
  });
  std::sort(cases.begin(), cases.end(), [&](const Case& a, const Case& b) {
    return log.timed(a)->median_us() < log.timed(b)->median_us();
  });
  return cases;
}

void Stages::paced(double share) {
  if (workload_->period_us == 0) return;
  Cases cases;
  for (const Step& layer : layers_) {
    const double pace_us = std::clamp(std::round(workload_->period_us / layer.calls), 1.0, 1e9);
    for (const bool offload : {false, true}) {
      for (const Case& id : by_speed(layer.shape, offload)) {
        cases.emplace_back(id).pace_us = static_cast<int>(pace_us);
        // A question may leave these two out, and then needs the next best.
        if (!traits_of(id.path).threaded && !traits_of(id.path).persistent) break;
      }
    }
  }
  // 0.1 s holds ten calls of a layer that runs once a frame.
  supervisor_->measure("Calls at their real pace", cases, {.repetitions = 3, .seconds = 0.1},
                       share);
}

void Stages::crossings(double share) {
  constexpr std::size_t most_layers = 5;  // Each adds a dozen shapes, and the heaviest decide.
  constexpr double least_seconds = 4;     // The fit takes some of them.
  if (!has_offload_ || supervisor_->stopped() || supervisor_->seconds_left() < least_seconds)
    return;
  const std::string stage = "Matrices near the break-even";
  supervisor_->progress().stage(stage);
  std::vector<Shape> shapes;
  try {
    const Profile profile = fit_profile(parse_results(supervisor_->log().text(), "results"));
    for (std::size_t i = 0; i < std::min(layers_.size(), most_layers); ++i) {
      add_shapes_near_crossings(shapes, profile, layers_[i].shape);
    }
  } catch (const InputError&) {
    // There is too little to fit; the final fit says so.
  }
  sort_by_work(shapes);
  measure_sizes(stage, contenders(shape_cases(paths_, shapes)), Part::plain, share);
}

void Stages::remaining_cases() {
  workload_layers(paths_, 1);
  for (int layer = 0; layer < grid_layers; ++layer) {
    for (const Part part : {Part::plain, Part::variants}) {
      measure_sizes("Matrices of the remaining sizes", part_of(grid_cases(paths_, layer), part),
                    part, 1);
    }
  }
}

Catalog host_paths(Catalog paths) {
  std::erase_if(paths, [](const CatalogEntry& entry) { return is_offload(entry.path); });
  return paths;
}

}  // namespace breakeven
