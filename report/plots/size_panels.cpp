// Plots over the size of the matrix.
#include <fmt/format.h>

#include <cmath>

#include "report/report.h"
#include "report/words.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

constexpr const char* weights_label = "size of the matrix (weights, rows × cols)";
// Within Shape's limits, whatever a file claims.
constexpr double longest_side = 1e6;

// The calls that the plots are about: hot, from ordinary memory, with the weights in place.
bool is_plain_dense(const Case& id, const WeightFormat& format) {
  return id.operation == Operation::dense && id.weights == Weights::once && id.io == Io::staged &&
         is_plain_loop(id) && id.shape->stride() == id.shape->rows() &&
         &id.shape->format() == &format;
}

// The largest side and batch.
std::pair<double, int> plotted_range(const Overview& overview) {
  double side = 512;
  int batch = 1;
  for (const auto& [id, timing] : overview.profile.data().cases) {
    if (!is_plain_dense(id, overview.main_format())) continue;
    side = std::max(side, std::sqrt(id.shape->nonzeros()));
    batch = std::max(batch, id.shape->batch());
  }
  if (const auto from = overview.square_side(overview.ordinary).break_even)
    side = std::max(side, 1.3 * from->at);
  return {std::min(side, longest_side), std::min(batch, 1 << 16)};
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
Shape near_square(const Overview& overview, double side) {
  const double factor = std::min(side, longest_side) / block_rows;
  return scaled_shape(Shape::dense(block_rows, block_rows), factor)
      .value()
      .with_format(overview.main_format());
}

// A curve for each way. The dotted line runs all the way, and shows where no solid one covers it.
void add_way_curves(const Overview& overview, double largest_side, Panel& panel) {
  std::array<Series, way::count> solid;
  std::array<Series, way::count> dotted;
  for (std::size_t i = 0; i < way::count; ++i) {
    solid.at(i) = way_series(overview.profile, way::Index{i});
    solid.at(i).size = 0.7;
    dotted.at(i) = {.colour = solid.at(i).colour, .line = ":"};
  }
  const auto for_each_way = [&](const Shape& shape, const auto& use) {
    const WayTimes times = overview.ways(shape);
    for (std::size_t i = 0; i < way::count; ++i) {
      if (times.at(i)) use(i, static_cast<double>(shape.nonzeros()), *times.at(i));
    }
  };
  for (const auto& [shape, cases] : overview.profile.data().by_shape) {
    if (shape.rows() != shape.cols() || shape.stride() != shape.rows() || shape.batch() != 1 ||
        &shape.format() != &overview.main_format())
      continue;
    for_each_way(shape, [&](std::size_t i, double weights, const PathTime& time) {
      if (time.source == Source::measured) solid.at(i).points.push_back({weights, time.time_us});
    });
  }
  for (const int groups : geometric_steps(1, std::floor(largest_side / block_rows), 80)) {
    // One block off square: a measured shape is answered by its measurement, and not by the fit.
    const int step = overview.main_format().block_cols;
    const int rows = groups * block_rows;
    for_each_way(Shape::dense(rows, groups == 1 ? rows + step : rows - step)
                     .with_format(overview.main_format()),
                 [&](std::size_t i, double weights, const PathTime& time) {
                   dotted.at(i).curve.push_back({weights, time.time_us});
                   if (time.source == Source::extrapolated) return;
                   solid.at(i).curve.push_back({weights, time.time_us});
                   solid.at(i).band.push_back({weights, time.low_us, time.high_us});
                 });
  }
  for (std::size_t i = 0; i < way::count; ++i) {
    if (!dotted.at(i).curve.empty())
      panel.series.insert(panel.series.end(), {dotted.at(i), solid.at(i)});
  }
}

void add_crossovers(const Overview& overview, double largest_side, Panel& panel) {
  const auto add = [&](const Usage& usage, const char* words, const char* marker) {
    const Crossover crossover = overview.square_side(usage);
    const double side = crossover.break_even ? crossover.break_even->at : 0;
    if (side <= crossover.searched_from || side > largest_side) return;
    const PlotPoint at = {
        side * side, advise(overview.profile, near_square(overview, side), usage).best_cpu.time_us};
    if (!panel.series.back().hollow_points.empty() && panel.series.back().hollow_points[0] == at)
      return;
    panel.series.push_back(
        {.label = fmt::format("{} at about {}", words, square_text(significant(side, 2))),
         .colour = "#000000",
         .marker = marker,
         .size = 2,
         .hollow_points = {at}});
  };
  add(overview.ordinary, "meets the CPU", "o");
  add(overview.one_core, "meets one core", "s");
  if (overview.persistent) add(overview.question.usage, "persistent: meets the CPU", "D");
}

// The workload's layers of the plot's format that lie within it. Over several batches a star's
// height is its batch, and otherwise its time.
void add_layer_stars(const Overview& overview, double largest_side, int largest_batch,
                     Panel& panel) {
  Series stars{
      .label = overview.question.workload.is_lpcnet ? "LPCNet's layers" : "the workload's layers",
      .colour = "#F0E442",
      .marker = "*",
      .size = 2};
  for (const Layer& layer : overview.heaviest_layers(12)) {
    const Shape& shape = layer.shape;
    const auto weights = static_cast<double>(shape.nonzeros());
    if (&shape.format() != &overview.main_format() || shape.batch() > largest_batch) continue;
    if (weights >= 256 && weights <= largest_side * largest_side)
      stars.points.push_back({weights, largest_batch > 1 ? shape.batch() : layer.cpu_us});
  }
  if (!stars.points.empty()) panel.series.push_back(std::move(stars));
}

// The areas of the winner's map, in their order.
enum MapRegion { cpu_region, close_region, gpu_region, persistent_region, far_region, no_region };

// By the times alone where the device is a CPU, whose verdict is always no_gpu.
MapRegion region_of(const PathTime& cpu, const WayTimes& times) {
  const Verdict verdict = compare_times(cpu, *times[way::launch]);
  if (verdict == Verdict::offload) return gpu_region;
  if (times[way::persistent] && compare_times(cpu, *times[way::persistent]) == Verdict::offload)
    return persistent_region;
  return verdict == Verdict::cpu ? cpu_region : close_region;
}

// The borders of the cells around values on a logarithmic axis.
std::vector<double> cell_borders(const std::vector<int>& values) {
  std::vector<double> borders;
  for (std::size_t i = 1; i < values.size(); ++i)
    borders.push_back(std::sqrt(1.0 * values[i - 1] * values[i]));
  borders.insert(borders.begin(), 1.0 * values.front() * values.front() / borders.front());
  borders.push_back(1.0 * values.back() * values.back() / borders.back());
  return borders;
}

void add_cell(Area& area, const std::array<double, 4>& box) {
  if (!area.boxes.empty() && area.boxes.back()[1] == box[0] && area.boxes.back()[2] == box[2]) {
    area.boxes.back()[1] = box[1];
  } else {
    area.boxes.push_back(box);
  }
}

}  // namespace

Plot size_plot(const ReportedRun& run) {
  const Overview& overview = *run.overview;
  const double largest_side = plotted_range(overview).first;
  Panel panel{
      .title = fmt::format(
          "Square{} matrices. Marks are measured. Curves are fitted, with 90% intervals, and "
          "dotted where extrapolated.",
          format_suffix(overview.main_format())),
      .x = {.label = weights_label},
      .y = {.label = "time of one call at batch 1 (µs)"}};
  add_way_curves(overview, largest_side, panel);
  if (panel.series.empty()) return {};
  add_crossovers(overview, largest_side, panel);
  add_layer_stars(overview, largest_side, 1, panel);
  if (const std::string finding = size_sentence(overview); !finding.empty())
    return {finding.substr(0, finding.find(". ")), {panel}};
  const Advice advice = advise(overview.profile, near_square(overview, 512), overview.ordinary);
  return {fmt::format("The CPU takes {} for a 512x512{} matrix", time_text(advice.best_cpu.time_us),
                      format_suffix(overview.main_format())),
          {panel}};
}

Plot winner_plot(const ReportedRun& run) {
  const Overview& overview = *run.overview;
  if (!overview.profile.data().has_offload()) return {};
  const auto [largest_side, largest_batch] = plotted_range(overview);
  const std::vector<int> sides = geometric_steps(16, largest_side, 90);
  const std::vector<int> batches = geometric_steps(1, std::max(largest_batch, 16), 48);
  const std::vector<double> side_borders = cell_borders(sides);
  const std::vector<double> batch_borders = cell_borders(batches);
  Panel panel{.title = fmt::format("Square{} matrices, call by call.",
                                   format_suffix(overview.main_format())),
              .x = {.label = weights_label},
              .y = {.label = "batch (streams in one call)"},
              .areas = {{"CPU wins", "#A6D0EE"},
                        {"too close to call", "#FFFFFF"},
                        {overview.has_gpu() ? "GPU wins" : "OpenCL wins", "#EFA05A"},
                        {"only a persistent kernel wins", "#FBE0B0"},
                        {"extrapolated", "none", "//"},
                        {"not measured", "#999999"}}};
  // Many programs have one core to spare, and then offloading pays much sooner.
  Series border{.label = "beats one core from here", .colour = "#333333", .line = "--"};
  bool has_threads = false;
  for (std::size_t row = 0; row < batches.size(); ++row) {
    for (std::size_t column = 0; column < sides.size(); ++column) {
      const WayTimes times =
          overview.ways(near_square(overview, sides[column]).with_batch(batches[row]));
      const std::array<double, 4> box = {std::pow(side_borders[column], 2),
                                         std::pow(side_borders[column + 1], 2), batch_borders[row],
                                         batch_borders[row + 1]};
      const auto& cpu = times[way::all_cores] ? times[way::all_cores] : times[way::one_core];
      const MapRegion region = cpu && times[way::launch] ? region_of(*cpu, times) : no_region;
      add_cell(panel.areas[region], box);
      if (region == no_region) continue;
      if (std::max(cpu->source, times[way::launch]->source) == Source::extrapolated)
        add_cell(panel.areas[far_region], box);
      has_threads = has_threads || times[way::all_cores];
      const bool is_first = border.curve.empty() || border.curve.back()[1] != batches[row];
      if (is_first && times[way::one_core] &&
          times[way::launch]->time_us < times[way::one_core]->time_us) {
        border.curve.push_back({std::pow(sides[column], 2), 1.0 * batches[row]});
      }
    }
  }
  const auto& wins = panel.areas[gpu_region].boxes;
  const auto smallest = std::ranges::min_element(wins, {}, [](const auto& box) { return box[0]; });
  const std::string device = device_text(overview.profile);
  std::string finding = fmt::format("At no size or batch shown does {} clearly win", device);
  if (smallest != wins.end())
    finding = fmt::format("At any batch, {} needs a matrix of at least about {} to win clearly",
                          device, square_text(significant(std::sqrt((*smallest)[0]), 2)));
  std::erase_if(panel.areas, [](const Area& area) { return area.boxes.empty(); });
  if (panel.areas.front().label == "not measured") return {};
  if (has_threads && !border.curve.empty()) panel.series.push_back(std::move(border));
  add_layer_stars(overview, largest_side, batches.back(), panel);
  return {finding, {panel}};
}

}  // namespace breakeven
