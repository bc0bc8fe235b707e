// Plots over the size of the matrix.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "model/predict/selector.h"
#include "report/plots/panels.h"
#include "workloads/lpcnet.h"

namespace breakeven {
namespace {

constexpr const char* weights_label = "size of the matrix (weights, rows × cols)";
// Within Shape's limits, whatever a file claims.
constexpr double longest_side = 1e6;

// The calls that the plots are about: hot, from ordinary memory, with the weights in place.
bool is_plain_dense(const Case& id) {
  return id.operation == Operation::dense && id.weights == Weights::once && id.io == Io::staged &&
         is_plain_loop(id) && id.shape->stride() == id.shape->rows();
}

struct MeasuredRange {
  double largest_side = 512;  // LPCNet's shapes always fit.
  int largest_batch = 1;
};

MeasuredRange plotted_range(const Findings& findings) {
  MeasuredRange range;
  for (const Measurement& measurement : findings.results.measurements) {
    if (!is_plain_dense(measurement.id)) continue;
    const Shape& shape = *measurement.id.shape;
    range.largest_side = std::max(range.largest_side, std::sqrt(shape.nonzeros()));
    range.largest_batch = std::max(range.largest_batch, shape.batch());
  }
  if (const auto side = findings.square_side.break_even) {
    range.largest_side = std::max(range.largest_side, 1.3 * *side);
  }
  return {std::min(range.largest_side, longest_side), std::min(range.largest_batch, 1 << 16)};
}

// `count` values from `first` to `last` at equal ratios, rounded, each once.
std::vector<int> geometric_steps(double first, double last, int count) {
  std::vector<int> steps;
  for (int i = 0; i < count; ++i) {
    const auto step =
        static_cast<int>(std::lround(first * std::pow(last / first, i / (count - 1.0))));
    if (steps.empty() || step != steps.back()) steps.push_back(step);
  }
  return steps;
}

// About square, with whole groups of 16 rows as most layers have, and as the crossovers assume.
Shape near_square(double side) {
  const double factor = std::min(side, longest_side) / block_rows;
  return scaled_shape(Shape::dense(block_rows, block_rows), factor).value();
}

struct SquareAdvice {
  double weights;
  Advice advice;
};

// Our own CPU paths and the plain offload. Any other only where it clearly beats those of its side
// at a size that matters, since many paths lie on top of each other.
std::vector<std::string> paths_worth_a_curve(const Findings& findings,
                                             const std::vector<SquareAdvice>& squares) {
  std::set<std::string> paths = {"cpu_lpcnet", "cpu_simd", "cpu_threads", "cl_copy"};
  const auto consider = [&](const Advice& advice, const PathTime& best) {
    // Most CPU paths are cpu_simd under another name, apart from noise.
    const double margin = is_offload(best.path) ? 1.2 : 1.5;
    const auto matches = [&](const PathTime& time) {
      return paths.contains(time.path) && is_offload(time.path) == is_offload(best.path) &&
             time.time_us < margin * best.time_us;
    };
    if (std::none_of(advice.paths.begin(), advice.paths.end(), matches)) paths.insert(best.path);
  };
  const auto consider_side = [&](double side, const Usage& usage) {
    const std::optional<Advice> advice = findings.advice(near_square(side), usage);
    if (advice) consider(*advice, advice->best_cpu);
    if (advice && advice->best_offload) consider(*advice, *advice->best_offload);
  };
  const Usage with_launch = findings.with_launch();
  consider_side(128, with_launch);
  consider_side(128, {});
  for (const double side : findings.square_side.crossings) consider_side(side, {});
  if (const auto side = findings.square_side_one_core.break_even)
    consider_side(*side, {.cores = 1});
  if (const auto side = findings.square_side_with_launch.break_even)
    consider_side(*side, with_launch);
  consider_side(std::sqrt(squares.back().weights), {});
  std::vector<std::string> ordered(paths.begin(), paths.end());
  std::stable_partition(ordered.begin(), ordered.end(),
                        [](auto& path) { return !is_offload(path); });
  return ordered;
}

void add_path_curve(const Findings& findings, const std::string& path,
                    const std::vector<SquareAdvice>& squares, Panel& panel) {
  Series series = explained_series(path);
  series.size = 0.7;
  for (const Measurement& measurement : findings.results.measurements) {
    const Case& id = measurement.id;
    if (id.path != path || !is_plain_dense(id) || id.shape->batch() != 1) continue;
    (id.shape->rows() == id.shape->cols() ? series.points : series.hollow_points)
        .push_back({static_cast<double>(id.shape->nonzeros()), measurement.median_us()});
  }
  // The dotted line runs the whole way, and shows only where the solid one does not cover it.
  Series extrapolated{.colour = series.colour, .line = ":"};
  for (const SquareAdvice& square : squares) {
    const PathTime* time = time_of(square.advice, path);
    if (time == nullptr || time->source == Source::measured) continue;
    extrapolated.curve.push_back({square.weights, time->time_us});
    if (time->source == Source::extrapolated) continue;
    series.curve.push_back({square.weights, time->time_us});
    series.band.push_back({square.weights, time->low_us, time->high_us});
  }
  if (series.points.empty() && series.hollow_points.empty()) return;
  panel.series.push_back(std::move(extrapolated));
  panel.series.push_back(std::move(series));
}

void add_crossovers(const Findings& findings, Panel& panel) {
  Series marks{.label = "crossover", .colour = "#000000", .marker = "o", .size = 2};
  const auto add = [&](double side, const Usage& usage, const std::string& words) {
    const auto advice = findings.advice(near_square(side), usage);
    if (!advice || !advice->best_offload) return;
    const bool beyond =
        std::max(advice->best_cpu.source, advice->best_offload->source) == Source::extrapolated;
    marks.hollow_points.push_back({side * side, advice->best_cpu.time_us});
    panel.callouts.push_back({fmt::format("{0}\nfrom {1} × {1}{2}", words, count_text(side),
                                          beyond ? " (extrapolated)" : ""),
                              marks.hollow_points.back()});
  };
  const std::string device = findings.device_is_cpu ? "OpenCL" : "GPU";
  const Crossover& all = findings.square_side;
  const double largest_side = plotted_range(findings).largest_side;
  const char* wins =
      all.break_even == findings.square_side_one_core.break_even ? " wins" : " beats all cores";
  bool offload_wins = all.pays_already;
  for (const double side : all.crossings) {
    offload_wins = !offload_wins;
    if (side > largest_side || panel.callouts.size() == 5) break;
    add(side, {}, offload_wins ? device + wins : "CPU wins again");
  }
  const auto add_other = [&](const Crossover& crossover, const Usage& usage,
                             const std::string& words) {
    if (!crossover.break_even || crossover.pays_already || *crossover.break_even > largest_side)
      return;
    if (all.break_even && std::abs(std::log(*crossover.break_even / *all.break_even)) < 0.1) return;
    add(*crossover.break_even, usage, words);
  };
  add_other(findings.square_side_one_core, {.cores = 1}, device + " beats one core");
  add_other(findings.square_side_with_launch, findings.with_launch(),
            device + " wins without the persistent kernel");
  if (!marks.hollow_points.empty()) {
    panel.series.push_back(std::move(marks));
  } else if (all.measured) {
    panel.title += " There is no crossover in this range.";
  }
}

Series lpcnet_stars(std::string label) {
  return {.label = std::move(label), .colour = "#F0E442", .marker = "*", .size = 2};
}

enum MapRegion : std::size_t {
  cpu_region,
  close_region,
  offload_region,
  persistent_region,
  beyond_region,
  no_region
};

// By the times alone where the device is a CPU, whose verdict is always no_gpu.
MapRegion region_of(const std::optional<Advice>& advice) {
  if (!advice || !advice->best_offload) return no_region;
  const Verdict by_times = compare_intervals(advice->best_cpu, *advice->best_offload);
  if (by_times != Verdict::offload) return by_times == Verdict::cpu ? cpu_region : close_region;
  return advice->verdict == by_times && only_persistent_wins(*advice) ? persistent_region
                                                                      : offload_region;
}

// The value from which offloading pays and goes on paying.
std::optional<double> lasting_break_even(const Crossover& crossover) {
  const auto later = std::count_if(crossover.crossings.begin(), crossover.crossings.end(),
                                   [&](double value) { return value > crossover.break_even; });
  if (!crossover.break_even || later % 2 != 0) return {};
  return later == 0 ? crossover.break_even : crossover.crossings.back();
}

// The borders of the cells around values on a logarithmic axis.
std::vector<double> cell_borders(const std::vector<int>& values) {
  std::vector<double> borders;
  for (std::size_t i = 1; i < values.size(); ++i) {
    borders.push_back(std::sqrt(1.0 * values[i - 1] * values[i]));
  }
  borders.insert(borders.begin(), 1.0 * values.front() * values.front() / borders.front());
  borders.push_back(1.0 * values.back() * values.back() / borders.back());
  return borders;
}

// Many programs have one core to spare, and then offloading pays much sooner.
void add_one_core_border(const Findings& findings, const std::vector<int>& sides,
                         const std::vector<int>& batches, Panel& panel) {
  Series border{.label = "faster than one core from here", .colour = "#333333", .line = "--"};
  bool differs = false;
  for (const int batch : batches) {
    for (const int side : sides) {
      const Shape shape = near_square(side).with_batch(batch);
      const std::optional<Advice> one = findings.advice(shape, {.cores = 1});
      if (!one || !one->best_offload || one->best_offload->time_us >= one->best_cpu.time_us)
        continue;
      border.curve.push_back({1.0 * side * side, 1.0 * batch});
      differs = differs || findings.advice(shape)->best_cpu.path != one->best_cpu.path;
      break;
    }
  }
  if (differs) panel.series.push_back(std::move(border));
}

void add_cell(Area& area, const std::array<double, 4>& box) {
  if (!area.boxes.empty() && area.boxes.back()[1] == box[0] && area.boxes.back()[2] == box[2]) {
    area.boxes.back()[1] = box[1];
  } else {
    area.boxes.push_back(box);
  }
}

}  // namespace

std::vector<Panel> size_panels(const Findings& findings) {
  std::vector<SquareAdvice> squares;
  const double most_groups = std::floor(plotted_range(findings).largest_side / block_rows);
  for (const int groups : geometric_steps(1, most_groups, 80)) {
    // One column off square: a measured shape is answered by its measurement, and not by the fit.
    const int rows = groups * block_rows;
    const Shape shape = Shape::dense(rows, groups == 1 ? rows + 1 : rows - 1);
    if (auto advice = findings.advice(shape)) {
      squares.push_back({static_cast<double>(shape.nonzeros()), std::move(*advice)});
    }
  }
  if (squares.empty()) return {};
  Panel panel{.title =
                  "Curves: fitted for square matrices, with 90% intervals; dotted where "
                  "extrapolated. Marks: measured; hollow where not square.",
              .x = {.label = weights_label},
              .y = {.label = "time of one call at batch 1 (µs)"}};
  for (const std::string& path : paths_worth_a_curve(findings, squares)) {
    add_path_curve(findings, path, squares, panel);
  }
  add_crossovers(findings, panel);
  Series stars = lpcnet_stars("LPCNet's layers, on the CPU");
  for (const Shape& shape : lpcnet_shapes()) {
    if (const auto advice = findings.advice(shape)) {
      stars.points.push_back({static_cast<double>(shape.nonzeros()), advice->best_cpu.time_us});
    }
  }
  panel.series.push_back(std::move(stars));
  return {panel};
}

std::vector<Panel> winner_panels(const Findings& findings) {
  if (!findings.has_offload) return {};
  const MeasuredRange range = plotted_range(findings);
  const std::vector<int> sides = geometric_steps(16, range.largest_side, 90);
  const std::vector<int> batches = geometric_steps(1, std::max(range.largest_batch, 16), 48);
  const std::vector<double> side_borders = cell_borders(sides);
  const std::vector<double> batch_borders = cell_borders(batches);
  Panel panel{
      .title = "Regions: square matrices, on all measured cores. Stars: LPCNet's layers.",
      .x = {.label = weights_label},
      .y = {.label = "batch (streams in one call)"},
      .areas = {{"CPU wins", "#A6D0EE"},
                {"too close", "#FFFFFF"},
                {findings.device_is_cpu ? "OpenCL on the CPU is faster" : "GPU wins", "#EFA05A"},
                {"only the persistent kernel wins", "#FBE0B0"},
                {"extrapolated", "none", "//"},
                {"not measured", "#999999"}}};
  for (std::size_t row = 0; row < batches.size(); ++row) {
    for (std::size_t column = 0; column < sides.size(); ++column) {
      const auto advice = findings.advice(near_square(sides[column]).with_batch(batches[row]));
      const std::array<double, 4> box = {std::pow(side_borders[column], 2),
                                         std::pow(side_borders[column + 1], 2), batch_borders[row],
                                         batch_borders[row + 1]};
      const MapRegion region = region_of(advice);
      add_cell(panel.areas[region], box);
      if (region != no_region &&
          std::max(advice->best_cpu.source, advice->best_offload->source) == Source::extrapolated) {
        add_cell(panel.areas[beyond_region], box);
      }
    }
  }
  std::erase_if(panel.areas, [](const Area& area) { return area.boxes.empty(); });
  if (panel.areas.front().label == "not measured") return {};

  add_one_core_border(findings, sides, batches, panel);

  Series stars = lpcnet_stars("LPCNet's layers");
  bool any_line = false;
  for (const Layer& layer : distinct_layers(lpcnet_workload())) {
    const auto weights = static_cast<double>(layer.shape.nonzeros());
    stars.points.push_back({weights, 1});
    const std::optional<double> batch = lasting_break_even(findings.crossovers(layer.shape).batch);
    const bool on_map = batch && *batch > 1 && *batch <= batches.back();
    if (on_map) {
      any_line = true;
      panel.series.push_back({.colour = "#555555",
                              .marker = "_",
                              .size = 1.3,
                              .points = {{weights, *batch}},
                              .curve = {{weights, 1}, {weights, *batch}}});
    }
    panel.callouts.push_back(
        on_map ? Callout{fmt::format("{}: {}", layer.name, count_text(*batch)), {weights, *batch}}
               : Callout{layer.name, {weights, 1}, true});
  }
  if (any_line) panel.title += " A line ends at the batch from which offloading that layer pays.";
  panel.series.push_back(std::move(stars));
  return {panel};
}

}  // namespace breakeven
