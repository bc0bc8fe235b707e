// Plots with a row for each layer.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/words.h"
#include "report/plots/panels.h"
#include "workloads/lpcnet.h"

namespace breakeven {
namespace {

struct TimedRow {
  std::string label;
  std::vector<PathTime> times;
};

std::string layer_label(const Layer& layer) {
  return fmt::format("{}\n{}", shortened(layer.name, 24), shortened(layer.shape.text(), 30));
}

// Every offload, our own CPU paths, and whichever other CPU path is the best for some layer.
Panel rows_panel(const std::vector<TimedRow>& rows) {
  std::map<std::pair<bool, std::string>, Series> shown;
  const auto key = [](const PathTime& time) { return std::pair(is_offload(time.path), time.path); };
  for (const TimedRow& row : rows) {
    bool best_cpu = true;
    for (const PathTime& time : row.times) {
      const bool offload = is_offload(time.path);
      if (offload || best_cpu || time.path == "cpu_simd" || time.path == "cpu_lpcnet") {
        shown.try_emplace(key(time), explained_series(time.path));
      }
      best_cpu = best_cpu && offload;
    }
  }
  Panel panel{.x = {.label = "time of one call, copies and waits included (µs)"},
              .y = {.scale = "rows"}};
  for (const TimedRow& row : rows) {
    for (const PathTime& time : row.times) {
      const auto found = shown.find(key(time));
      if (found == shown.end()) continue;
      // Each path has its own height within a row, since many take nearly the same time.
      const double height = (std::distance(shown.begin(), found) + 0.5) / std::ssize(shown) - 0.5;
      Series& series = found->second;
      (time.source == Source::measured ? series.points : series.hollow_points)
          .push_back({time.time_us, std::ssize(panel.y.rows) + 0.8 * height});
    }
    panel.y.rows.push_back(row.label);
  }
  bool predicted = false;
  for (auto& entry : shown) {
    predicted = predicted || !entry.second.hollow_points.empty();
    panel.series.push_back(std::move(entry.second));
  }
  if (predicted) panel.title = "Filled marks are measured, hollow ones predicted";
  return panel;
}

// What the budget is for: the layers that run for every sample, one after the other.
std::optional<TimedRow> sample_row(const Findings& findings) {
  std::optional<TimedRow> sum;
  for (const Layer& layer : lpcnet_workload().layers) {
    if (layer.calls_per_second * lpcnet_sample_us < 1e6) continue;
    const std::optional<Advice> advice = findings.advice(layer.shape);
    if (!advice) return std::nullopt;
    if (!sum) {
      sum = {"one sample\nthe sum of its four layers", advice->paths};
      continue;
    }
    std::erase_if(sum->times, [&](const PathTime& time) { return !time_of(*advice, time.path); });
    for (PathTime& time : sum->times) {
      const PathTime& added = *time_of(*advice, time.path);
      time.time_us += added.time_us;
      time.source = std::max(time.source, added.source);
    }
  }
  if (sum) {
    std::sort(sum->times.begin(), sum->times.end(),
              [](const PathTime& a, const PathTime& b) { return a.time_us < b.time_us; });
  }
  return sum;
}

}  // namespace

std::vector<const LayerAdvice*> heaviest_layers(const WorkloadAdvice& advice, std::size_t count) {
  std::vector<const LayerAdvice*> layers;
  layers.reserve(advice.layers.size());
  for (const LayerAdvice& layer : advice.layers) layers.push_back(&layer);
  std::stable_sort(layers.begin(), layers.end(), [](const LayerAdvice* a, const LayerAdvice* b) {
    return a->advice.best_cpu.time_us * a->layer.calls_per_second >
           b->advice.best_cpu.time_us * b->layer.calls_per_second;
  });
  layers.resize(std::min(count, layers.size()));
  std::sort(layers.begin(), layers.end());
  return layers;
}

std::vector<Panel> lpcnet_panels(const Findings& findings) {
  std::vector<TimedRow> rows;
  for (const Layer& layer : distinct_layers(lpcnet_workload())) {
    if (const auto advice = findings.advice(layer.shape)) {
      rows.push_back({layer_label(layer), advice->paths});
    }
  }
  if (rows.empty()) return {};
  if (auto sum = sample_row(findings)) rows.push_back(std::move(*sum));
  Panel panel = rows_panel(rows);
  panel.rules = {{fmt::format("{} µs a sample", lpcnet_sample_us), "x", lpcnet_sample_us}};
  return {panel};
}

std::vector<Panel> workload_panels(const Findings& findings) {
  if (!findings.own_workload || !findings.own_workload->advice) return {};
  std::vector<TimedRow> rows;
  for (const LayerAdvice* layer : heaviest_layers(*findings.own_workload->advice, 12)) {
    rows.push_back({layer_label(layer->layer), layer->advice.paths});
  }
  return {rows_panel(rows)};
}

Shape largest_lpcnet_shape() {
  const std::vector<Shape> shapes = lpcnet_shapes();
  return *std::max_element(shapes.begin(), shapes.end(), [](const Shape& a, const Shape& b) {
    return a.nonzeros() < b.nonzeros();
  });
}

std::vector<SplitCall> split_calls(const Findings& findings) {
  std::vector<SplitCall> calls;
  const std::vector<Shape> shapes = lpcnet_shapes();
  Usage usage = findings.with_launch();
  const auto add = [&](const Shape& shape, const std::string& call) {
    const std::optional<Advice> advice = findings.advice(shape, usage);
    if (!advice || !advice->best_offload) return;
    if (advice->best_offload->source == Source::extrapolated && calls.size() >= shapes.size())
      return;
    if (const auto parts = break_down(findings.profile, shape, usage, *advice->best_offload)) {
      calls.push_back({call, *advice->best_offload, advice->best_cpu, *parts});
    }
  };
  for (const Shape& shape : shapes) add(shape, shape.text());
  const Shape largest = largest_lpcnet_shape();
  add(largest.with_batch(64), largest.with_batch(64).text());
  const Shape large = Shape::dense(4096, 4096);
  add(large, large.text());
  usage.reuse = 1;
  add(largest, largest.text() + ", weights each call");
  return calls;
}

std::vector<Panel> breakdown_panels(const Findings& findings) {
  const std::vector<SplitCall> calls = split_calls(findings);
  if (calls.empty()) return {};
  // Greys and hatches, since every colour stands for a path.
  Panel panel{
      .title = "The split is estimated from the fitted law; on the right is the whole call.",
      .x = {.label = "share of the offloaded call (%)", .scale = "percent"},
      .y = {.scale = "rows"},
      .areas = {{"launch and waits", "#D9D9D9"},
                {"upload", "#FFFFFF", "////"},
                {"kernel", "#404040"},
                {"download", "#A0A0A0", "...."}}};
  for (const SplitCall& call : calls) {
    const std::array<double, 4> parts_us = {call.parts.fixed_us,
                                            call.parts.upload_us + call.parts.weights_us,
                                            call.parts.kernel_us, call.parts.download_us};
    const auto row = static_cast<double>(panel.y.rows.size());
    double left = 0;
    for (std::size_t i = 0; i < parts_us.size(); ++i) {
      const double right = left + 100 * parts_us[i] / call.offload.time_us;
      if (right > left) panel.areas[i].boxes.push_back({left, right, row - 0.35, row + 0.35});
      left = right;
    }
    panel.y.rows.push_back(fmt::format("{}\n{}", call.call, shortened(call.offload.path, 24)));
    panel.y.row_ends.push_back(
        fmt::format("{}\nCPU: {}", time_text(call.offload.time_us), time_text(call.cpu.time_us)));
  }
  return {panel};
}

}  // namespace breakeven
