#include "cli/run_schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/suite/footprint.h"
#include "bench/suite/grid.h"
#include "bench/supervise/frame_counts.h"
#include "breakeven/error.h"
#include "cases/host.h"
#include "cases/lpcnet_shapes.h"
#include "model/fit.h"
#include "model/input/readers.h"
#include "model/levers.h"

namespace breakeven {
namespace {

constexpr std::size_t most_workload_shapes = 200;
constexpr std::size_t most_results_bytes = (33 << 20) / 10;
// With what a driver and its compiler take, this keeps a run under 2 GiB.
constexpr double most_grid_case_bytes = 1 << 30;

// One layer for each shape, those with the most work in a second first.
std::vector<Layer> heaviest_layers(const Workload& workload) {
  std::vector<Layer> layers = workload.layers;
  std::stable_sort(layers.begin(), layers.end(), [](const Layer& a, const Layer& b) {
    return work_of(a.shape) * a.calls_per_second > work_of(b.shape) * b.calls_per_second;
  });
  std::set<Shape> seen;
  std::vector<Layer> distinct;
  for (const Layer& layer : layers) {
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
  const Levers levers = find_levers(profile, shape);
  for (const double step : {1.0, 0.75, 1.33}) {
    for (const double batch : levers.batch.crossings) {
      if (batch <= 4096)
        shapes.push_back(shape.with_batch(std::max(1L, std::lround(batch * step))));
    }
    for (const double scale : levers.scale.crossings) {
      if (const auto scaled = scaled_shape(shape, scale * std::sqrt(step)))
        shapes.push_back(*scaled);
    }
  }
}

// Each stage takes a share of the time that is left, so a slow start shortens all of them alike.
class Schedule {
 public:
  Schedule(Supervisor& supervisor, const Workload& workload, bool quick)
      : supervisor_(&supervisor),
        workload_(&workload),
        layers_(heaviest_layers(workload)),
        quick_(quick) {
    const bool device_is_cpu = supervisor.log().context().at("device_type") == "cpu";
    for (const CatalogEntry& entry : supervisor.paths()) {
      if (quick && (entry.role == Role::peer || entry.role == Role::instruction_set)) continue;
      const bool compiles_long =
          device_is_cpu && entry.role == Role::peer && is_offload(entry.path);
      (compiles_long ? slow_starters_ : paths_).push_back(entry);
      has_offload_ = has_offload_ || is_offload(entry.path);
    }
  }

  void quick_run() {
    // The verdict's own cases come first, since a cold driver may compile for half of the time.
    lpcnet_layers(Variants::contenders, 0.8);
    measure_sizes("Grid of shapes, layer 1", contenders(grid_cases(paths_, 0)), 0.5);
    if (!workload_->is_lpcnet) workload_layers(0.5);
    probes(false, 0.3);
    lpcnet_layers(Variants::all, 0.3);
    grid(0, 0.3);
    measure_frame_ladder(*supervisor_, paths_, 0.04, 0.4);
    grid(1, 0.6);
    measure_frame_limits(*supervisor_, paths_, 1, 0.8);
    crossings(1);
    tell("quick",
         "A quick run leaves out peer libraries, single instruction sets, paced calls and the "
         "finer grid.");
  }

  void full_run() {
    lpcnet_layers(Variants::all, 0.4);
    grid(0, 0.15);
    workload_layers(0.4);
    probes(false, 0.08);
    measure_frame_ladder(*supervisor_, paths_, 0.1, 0.15);
    grid(1, 0.25);
    paced(0.1);
    measure_frame_limits(*supervisor_, paths_, 3, 0.22);
    probes(true, 0.1);
    grid(2, 0.5);
    slow_starters(0.6);
    crossings(0.25);
    measure_sizes("Grid of shapes, layer 4", contenders(grid_cases(paths_, 3)), 1);
    // The rest of that layer, and what the earlier stages left out.
    workload_layers(1);
    for (int layer = 0; layer < grid_layers; ++layer) grid(layer, 1, "The remaining cases");
  }

 private:
  enum class Variants { contenders, all };

  [[nodiscard]] Cases contenders(Cases cases) const {
    std::erase_if(cases, [&](const Case& id) { return !is_contender(paths_, id); });
    return cases;
  }

  void tell(const std::string& key, const std::string& sentence) {
    if (supervisor_->interrupted()) return;
    supervisor_->progress().clear();
    fmt::print(stderr, "{}\n", sentence);
    supervisor_->log().note(key, sentence);
  }

  [[nodiscard]] Effort layer_effort() const {
    return {.repetitions = quick_ ? 3 : 5,
            .seconds = quick_ ? 0.0015 : 0.004,
            .slices = quick_ ? 4 : 7,
            .longest_call_seconds = quick_ ? 0.3 : 2,
            .most_bytes = most_results_bytes};
  }

  [[nodiscard]] Effort grid_effort() const {
    return {.repetitions = has_offload_ ? 3 : 5,
            .seconds = quick_ ? 0.001 : 0.002,
            .slices = quick_ ? 3 : 7,
            .longest_call_seconds = quick_ ? 0.01 : 0.1,
            .counters_in_every_row = false,
            .most_bytes = most_results_bytes};
  }

  // The host's cases lead, so that there is something to fit however long a driver compiles.
  void lpcnet_layers(Variants variants, double share) {
    Cases cases = shape_cases(paths_, lpcnet_shapes());
    if (variants == Variants::contenders) cases = contenders(cases);
    std::stable_partition(cases.begin(), cases.end(),
                          [](const Case& id) { return !is_offload(id.path); });
    supervisor_->measure("LPCNet's layers", cases, layer_effort(), share);
  }

  void workload_layers(double share) {
    if (layers_.size() > most_workload_shapes) {
      tell("workload", fmt::format("Of the workload's {} shapes, the {} with the most work are "
                                   "measured. The model answers for the others.",
                                   layers_.size(), most_workload_shapes));
      layers_.erase(layers_.begin() + most_workload_shapes, layers_.end());
    }
    std::vector<Shape> shapes;
    for (const Layer& layer : layers_) shapes.push_back(layer.shape);
    sort_by_work(shapes);
    Cases cases = shape_cases(paths_, shapes);
    Effort effort = layer_effort();
    if (shapes.size() > 20) {
      cases = contenders(cases);
      effort.repetitions = 3;
      effort.counters_in_every_row = false;
    }
    supervisor_->measure("The workload's layers", cases, effort, share);
  }

  void grid(int layer, double share, const std::string& stage = "") {
    measure_sizes(stage.empty() ? fmt::format("Grid of shapes, layer {}", layer + 1) : stage,
                  grid_cases(paths_, layer), share);
  }

  void probes(bool fine, double share) {
    measure_sizes(fine ? "More transfer sizes" : "Launches, transfers and sharing",
                  probe_cases(paths_, fine), share);
  }

  void measure_sizes(const std::string& stage, Cases cases, double share) {
    const double most_bytes =
        std::min(most_grid_case_bytes, static_cast<double>(host_memory_bytes()) / 2);
    std::erase_if(cases, [&](const Case& id) { return footprint_bytes(id) > most_bytes; });
    supervisor_->measure(stage, std::move(cases), grid_effort(), share);
  }

  // CLBlast compiles for a quarter of a minute on PoCL, and for longer still for batches.
  void slow_starters(double share) {
    constexpr double compile_seconds = 15;
    if (share * supervisor_->seconds_left() < compile_seconds) share = 0;
    std::vector<Shape> shapes = lpcnet_shapes();
    for (const Shape& shape : grid_shapes(0)) {
      if (shape.batch() == 1) shapes.push_back(shape);
    }
    Effort effort = grid_effort();
    effort.cut_off = true;
    supervisor_->measure("Peer libraries on the device", shape_cases(slow_starters_, shapes),
                         effort, share);
  }

  [[nodiscard]] std::optional<Case> fastest(const Shape& shape, bool offload) const {
    std::optional<Case> best;
    const ResultsLog& log = supervisor_->log();
    for (const Case& id : shape_cases(paths_, {&shape, 1})) {
      if (is_offload(id.path) != offload || !is_contender(paths_, id) || log.timed(id) == nullptr)
        continue;
      if (!best || log.timed(id)->median_us() < log.timed(*best)->median_us()) best = id;
    }
    return best;
  }

  void paced(double share) {
    if (!workload_->has_rates) return;
    Cases cases;
    for (const Layer& layer : layers_) {
      const double pace_us = std::clamp(std::round(1e6 / layer.calls_per_second), 1.0, 1e9);
      for (const bool offload : {false, true}) {
        if (auto id = fastest(layer.shape, offload)) {
          id->pace_us = static_cast<int>(pace_us);
          cases.push_back(*id);
        }
      }
    }
    supervisor_->measure("Calls at their real pace", cases, {.repetitions = 3, .seconds = 0.1},
                         share);
  }

  void crossings(double share) {
    constexpr std::size_t most_layers = 5;
    constexpr double least_seconds = 4;  // The fit takes some of them.
    if (!has_offload_ || supervisor_->stopped() || supervisor_->seconds_left() < least_seconds)
      return;
    const std::string stage = "Near the crossings";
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
    measure_sizes(stage, contenders(shape_cases(paths_, shapes)), share);
  }

  Supervisor* supervisor_;
  const Workload* workload_;
  std::vector<Layer> layers_;
  bool quick_;
  Catalog paths_;
  Catalog slow_starters_;
  bool has_offload_ = false;
};

}  // namespace

SupervisorOptions run_time_limits(bool quick) {
  return {.seconds = quick ? 20.0 : 158.0, .seconds_after = quick ? 8.0 : 16.0};
}

void require_memory(const Workload& workload) {
  for (const Layer& layer : workload.layers) {
    try {
      require_memory(matvec_case("", layer.shape));
    } catch (const InputError& error) {
      throw InputError(fmt::format("layer '{}': {}", layer.name, error.what()));
    }
  }
}

void measure_machine(Supervisor& supervisor, const Workload& workload, bool quick) {
  Schedule schedule(supervisor, workload, quick);
  quick ? schedule.quick_run() : schedule.full_run();
}

}  // namespace breakeven
