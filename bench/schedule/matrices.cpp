// The stages that time single products: a workload's layers, and the grid.
#include <fmt/format.h>

#include "bench/schedule/schedule.h"
#include "bench/suite/footprint.h"
#include "cases/lpcnet.h"
#include "model/advise/crossovers.h"
#include "support/host.h"

namespace breakeven {
namespace {

constexpr const char* variants_suffix = ", other ways to pass data";

std::string grid_name(int layer, const WeightFormat& format, bool of_variants) {
  constexpr std::array sizes = {"a few", "more", "the largest", "in-between"};
  return fmt::format("Matrices of {} sizes, in {}{}", sizes.at(layer), format.name,
                     of_variants ? variants_suffix : "");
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

}  // namespace

Cases Schedule::part_of(Cases cases, Part part) {
  return only(std::move(cases), [&](const Case& id) {
    return (id.weights == Weights::once && id.io == Io::staged) == (part == plain);
  });
}

// One side's measured contenders, fastest first.
Cases Schedule::by_speed(const Shape& shape, bool offload) const {
  Cases cases = only(shape_cases(paths_, {shape}), [&](const Case& id) {
    return is_contender(id) && is_offload(id.path) == offload && log_.timed(id) != nullptr;
  });
  std::ranges::sort(cases, {}, [&](const Case& id) { return log_.timed(id)->median_us(); });
  return cases;
}

// Our CPU paths, the fastest offloads on LPCNet's largest layer, and the peer for large shapes.
std::set<std::string> Schedule::lead_paths() const {
  std::set<std::string> leads = favourite_paths(paths_);
  const Cases offloads = by_speed(Shape::dense(1152, 128), true);
  for (std::size_t i = 0; i < std::min<std::size_t>(offloads.size(), quick_ ? 1 : 3); ++i)
    leads.insert(offloads[i].path);
  return leads;
}

// The memory modes differ in what no format changes, so the leading ones are enough.
Catalog Schedule::format_paths() const {
  return only(paths_, [leads = lead_paths()](const CatalogEntry& entry) {
    return !is_offload(entry.path) || leads.contains(entry.path);
  });
}

// Three repetitions give a median, and without a device there is time for five. A millisecond
// holds dozens of round trips. A longer call than these would cost the time of many shapes.
Effort Schedule::grid_effort(Part part) const {
  return {.repetitions = has_offload_ ? 3 : 5,
          .seconds = quick_ || part == variants ? 0.001 : 0.0015,
          .slices = quick_ || part == variants ? 4 : 6,
          .close_race_factor = quick_ ? 1 : 3,
          .longest_call_seconds = quick_ ? 0.01 : 0.1,
          .counters_in_every_row = false,
          // With its profile and plots, a folder then stays small enough to mail or to commit.
          .most_bytes = 33 * mib / 10,
          .leads = lead_paths()};
}

// The answer quotes these very cases, so they get more time and keep every counter.
Effort Schedule::layer_effort(Part part) const {
  Effort effort = grid_effort(part);
  if (!quick_ && part == plain) effort.repetitions = 5;
  effort.seconds *= quick_ ? 1 : 2;
  effort.longest_call_seconds = quick_ ? 0.3 : 2;
  effort.counters_in_every_row = true;
  return effort;
}

// With what a driver and its compiler take, the limit keeps a run under 2 GiB.
void Schedule::sizes(const std::string& stage, const Cases& cases, Part part, double share) {
  const auto most_bytes = static_cast<double>(std::min(1024 * mib, host_memory_bytes() / 2));
  const auto fits = [&](const Case& id) { return footprint_bytes(id) <= most_bytes; };
  supervisor_.measure(stage, only(cases, fits), grid_effort(part), share);
}

// The host's cases lead, so that there is something to fit however long a driver compiles.
void Schedule::lpcnet_layers(Part part, double share) {
  Effort effort = layer_effort(part);
  effort.leads.clear();
  supervisor_.measure(fmt::format("LPCNet's layers{}", part == plain ? "" : variants_suffix),
                      hosts_first(part_of(shape_cases(paths_, lpcnet_shapes()), part)), effort,
                      share);
}

void Schedule::workload_layers(const Catalog& paths, double share) {
  // At about 0.2 s a shape on all paths, this many fill the share of a workload.
  constexpr std::size_t most_shapes = 200;
  // Beyond this many, the variants would take the time of further shapes.
  constexpr std::size_t most_shapes_with_variants = 20;
  if (workload_.is_lpcnet) return;
  if (layers_.size() > most_shapes) {
    tell_once("workload", fmt::format("Of the workload's {} shapes, the {} with the most work are "
                                      "measured. The model answers for the others.",
                                      layers_.size(), most_shapes));
    layers_.erase(layers_.begin() + most_shapes, layers_.end());
  }
  const std::vector<Shape> shapes = transformed(layers_, &Step::shape);
  Cases cases = shape_cases(paths, by_work(shapes));
  Effort effort = layer_effort(plain);
  if (shapes.size() > most_shapes_with_variants) {
    cases = only(cases, is_contender);
    effort.repetitions = 3;
    effort.counters_in_every_row = false;
  }
  supervisor_.measure("The workload's layers", cases, effort, share);
}

void Schedule::grid(int layer, Part part, double share) {
  sizes(grid_name(layer, float32_format(), part == variants),
        part_of(grid_cases(paths_, layer), part), part, share);
}

// Each format gets the share.
void Schedule::format_grid(const Formats& formats, int layer, Part part, double share) {
  const bool all_paths = layer == 0 && part == plain && !quick_;
  for (const WeightFormat* format : formats) {
    Cases cases = grid_cases(all_paths ? paths_ : format_paths(), layer, *format);
    if (layer == 0) cases = hosts_first(cases);  // The device may compile for all of the time.
    sizes(grid_name(layer, *format, part == variants),
          part == plain ? only(cases, is_contender) : part_of(cases, part), part, share);
  }
}

void Schedule::host_formats(double grid_share, double networks_share) {
  for (const WeightFormat* format : others_) {
    sizes(grid_name(0, *format, false), only(grid_cases(hosts_, 0, *format), is_contender), plain,
          grid_share);
    networks(hosts_, {1, 16}, true, networks_share, *format);
  }
}

// CLBlast compiles for a quarter of a minute on PoCL, and for longer still for batches.
void Schedule::slow_starters(double share) {
  constexpr double compile_seconds = 15;
  if (share * supervisor_.seconds_left() < compile_seconds) share = 0;
  std::vector<Shape> shapes = lpcnet_shapes();
  append(shapes, only(grid_shapes(0), [](const Shape& shape) { return shape.batch() == 1; }));
  Effort effort = grid_effort(plain);
  effort.cut_off = true;
  supervisor_.measure("Peer libraries on the device", shape_cases(slow_starters_, shapes), effort,
                      share);
}

void Schedule::paced(double share) {
  if (workload_.period_us == 0) return;
  Cases cases;
  for (const Step& layer : layers_) {
    const double pace_us = std::clamp(std::round(workload_.period_us / layer.calls), 1.0, 1e9);
    for (const bool offload : {false, true}) {
      for (const Case& id : by_speed(layer.shape, offload)) {
        cases.emplace_back(id).pace_us = static_cast<int>(pace_us);
        // A question may leave these two out, and then needs the next best.
        if (!traits_of(id.path).threaded && !traits_of(id.path).persistent) break;
      }
    }
  }
  // 0.1 s holds ten calls of a layer that runs once a frame.
  supervisor_.measure("Calls at their real pace", cases, {.repetitions = 3, .seconds = 0.1}, share);
}

void Schedule::crossings(double share) {
  constexpr std::size_t most_layers = 5;  // Each adds a dozen shapes, and the heaviest decide.
  constexpr double least_seconds = 4;     // The fit takes some of them.
  if (!has_offload_ || supervisor_.stopped() || supervisor_.seconds_left() < least_seconds) return;
  const std::string stage = "Matrices near the break-even";
  supervisor_.progress().stage(stage);
  std::vector<Shape> shapes;
  ask_fit([&](const Profile& profile) {
    for (std::size_t i = 0; i < std::min(layers_.size(), most_layers); ++i)
      add_shapes_near_crossings(shapes, profile, layers_[i].shape);
  });
  sizes(stage, only(shape_cases(paths_, by_work(shapes)), is_contender), plain, share);
}

}  // namespace breakeven
