#include "bench/suite/grid.h"

#include <fmt/format.h>

#include "bench/suite/formats.h"
#include "cases/operator_rates.h"
#include "cases/workload.h"

namespace breakeven {
namespace {

struct GridPoint {
  int rows;
  int cols;
  int batch = 1;
  double density = 1;
};

// Some sizes are no power of two on purpose: real layers are not, and powers of two meet the
// caches' worst case. Every path runs the first two layers, so those hold the three shapes with
// misaligned columns that a fit needs.
const std::vector<GridPoint>& grid_points(int layer) {
  // clang-format off
  static const std::vector<std::vector<GridPoint>> layers = {
      {{16, 16}, {64, 64}, {256, 256}, {512, 512}, {1024, 1024}, {2048, 2048},
       {2048, 32}, {32, 2048}, {330, 330}, {1, 1024},
       {96, 96, 16}, {1152, 128, 16}, {1152, 128, 128}, {512, 512, 4},
       {128, 128, 1, 0.25}, {2048, 1024, 1, 0.05}, {2048, 2048, 1, 0.25}, {1152, 384, 16, 0.1}},

      {{32, 48}, {160, 160}, {384, 384}, {720, 720}, {1440, 1440}, {4096, 4096},
       {384, 8}, {16, 384}, {768, 96}, {80, 640}, {8192, 128}, {128, 8192},
       {150, 150}, {700, 260}, {1, 64}, {1, 300}, {1, 6000}, {1, 400, 4}, {1, 3000, 8}, {1, 1200, 64},
       {32, 32, 4}, {32, 32, 256}, {256, 256, 2}, {256, 256, 64}, {1024, 1024, 16},
       {64, 768, 8}, {64, 768, 128}, {768, 24, 8}, {768, 24, 128}, {1152, 128, 4},
       {64, 16, 1, 0.5}, {768, 512, 1, 0.12}, {4096, 256, 1, 0.3}, {256, 4096, 1, 0.1},
       {512, 256, 4, 0.2}, {1024, 512, 64, 0.08}, {1152, 384, 128, 0.1}},

      {{96, 96}, {2896, 2896}, {8192, 8192}, {64, 8}, {1536, 192}, {192, 448}, {40, 280},
       {16384, 16}, {16, 16384}, {3072, 768}, {640, 3072}, {250, 100},
       {660, 660}, {2432, 2432}, {6144, 6144, 1, 0.1}, {4096, 4096, 4, 0.3},
       {192, 320, 16}, {192, 320, 256}, {512, 512, 32}, {1024, 1024, 128}, {2048, 2048, 4},
       {2048, 2048, 32}, {2048, 96, 64}, {48, 48, 32}, {128, 128, 1024}, {1152, 128, 1024},
       {48, 512, 16}, {48, 512, 256}, {512, 16, 16}, {512, 16, 256}, {48, 16, 16}, {48, 16, 256},
       {384, 384, 1, 0.05}, {1024, 1024, 1, 0.5}, {4096, 4096, 1, 0.02}, {8192, 4096, 1, 0.2},
       {256, 256, 32, 0.1}, {2048, 2048, 8, 0.1}, {768, 384, 256, 0.15}, {1152, 384, 1024, 0.1}},

      {{24, 24}, {200, 200}, {600, 600}, {880, 880}, {1200, 1200}, {1760, 1760}, {5792, 5792},
       {640, 32}, {4096, 64}, {64, 1024}, {144, 256}, {1000, 150}, {256, 1536}, {32768, 256},
       {256, 32768}, {64, 24, 2}, {64, 24, 1024}, {160, 128, 4}, {160, 128, 64}, {384, 384, 8},
       {384, 384, 128}, {720, 720, 2}, {720, 720, 256}, {1536, 160, 32}, {896, 112, 256},
       {32, 448, 32}, {56, 640, 1024}, {448, 12, 32}, {640, 20, 1024}, {96, 4096, 16},
       {4096, 4096, 8}, {128, 384, 16}, {128, 384, 256}, {1152, 128, 48},
       {32, 8, 1, 0.5}, {1536, 320, 1, 0.08}, {512, 512, 1, 0.3}, {1536, 1536, 1, 0.15},
       {4096, 4096, 1, 0.15}, {128, 1024, 8, 0.2}, {1536, 448, 2, 0.1}, {960, 320, 16, 0.12},
       {1280, 448, 128, 0.1}, {512, 256, 1024, 0.1}, {4096, 2048, 64, 0.1},
       {800, 800}, {3456, 3456}, {8192, 8192, 1, 0.2}, {6144, 4096, 16, 0.15},
       {8192, 4096, 2, 0.35}}};
  // clang-format on
  return layers.at(layer);
}

}  // namespace

std::vector<Shape> by_work(std::vector<Shape> shapes) {
  std::ranges::stable_sort(shapes, {}, [](const Shape& shape) { return work_of(shape); });
  return shapes;
}

std::vector<Shape> grid_shapes(int layer) {
  return by_work(transformed(grid_points(layer), [](const GridPoint& point) {
    const Shape shape = point.density < 1 ? Shape::sparse(point.rows, point.cols, point.density)
                                          : Shape::dense(point.rows, point.cols);
    return shape.with_batch(point.batch);
  }));
}

Cases grid_cases(const Catalog& paths, int layer, const WeightFormat& format) {
  const std::vector<Shape> shapes = in_format(grid_shapes(layer), format);
  const std::size_t step = std::max(1, layer);
  Cases cases;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    for (const Case& id : shape_cases(paths, {shapes[i]})) {
      if (i % step == 0 || is_contender(id)) cases.push_back(id);
    }
  }
  return cases;
}

// Their sizes step by about three, across a core's cache, all cores' caches and the last level.
// No layer has a shape of the reference networks, on which the predictions are judged.
Cases grid_networks(const WeightFormat& format) {
  const bool is_float32 = &format == &float32_format();
  Cases networks;
  const auto add = [&](const char* name, int blocks, const std::string& block) {
    std::string layers;
    for (int i = 0; i < blocks; ++i) layers += block + ' ';
    Workload workload = parse_steps(layers);
    for (Step& layer : workload.steps) layer.shape = layer.shape.with_format(format);
    const std::string suffix = is_float32 ? "" : fmt::format("_{}", format.name);
    networks.push_back(network_case(
        "", network_id(std::string(grid_network_prefix) + name + suffix, workload), 1));
  };
  add("tiny", 1, "96x48 288x96@2 288x96@2 96x96@2 24x96@2");
  add("recurrent", 1,
      "112x40 224x112 336x224@3 336x112@3 112x112@3 672x112@3 672x224@3 224x224@3 8x224@3 "
      "56x448@3");
  add("wide", 2, "352x352 1056x352 352x704 88x352");
  add("small", 4, "960x320 320x320 1280x320 320x1280");
  add("medium", 6, "3*448x448 448x448 1792x448 448x1792");
  if (!is_float32) return networks;
  add("deep", 12, "512x512 2*128x512 512x512 2*1344x512 512x1344");
  add("large", 4, "3120x1040 1040x1040 4160x1040 1040x4160");
  return networks;
}

std::vector<std::int64_t> sharing_sizes(bool fine) {
  if (!fine) return {4 * kib, mib, 16 * mib};
  return {4 * kib, 64 * kib, mib, 4 * mib, 16 * mib, 64 * mib};
}

Cases probe_cases(const Catalog& paths, bool fine) {
  using enum Operation;
  std::vector<std::int64_t> transfer_sizes = {kib, 64 * kib, 4 * mib};
  if (fine)
    transfer_sizes = {64, kib, 8 * kib, 64 * kib, 256 * kib, mib, 4 * mib, 16 * mib, 64 * mib};
  Cases works = {{.operation = launch}};
  for (const auto bytes : sharing_sizes(fine))
    works.push_back({.operation = sharing, .bytes = bytes});
  for (const std::int64_t bytes : transfer_sizes) {
    for (const Direction direction : {Direction::to_device, Direction::to_host})
      works.push_back({.operation = transfer, .direction = direction, .bytes = bytes});
  }
  for (const std::int64_t bytes : operator_sizes) {
    for (const Operation operation : {relu, sigmoid, multiply_add}) {
      // Only the cheapest function shows what lies beyond the caches.
      if (operation != sigmoid || bytes < operator_sizes.back())
        works.push_back({.operation = operation, .bytes = bytes});
    }
  }
  for (const std::int64_t bytes : {16 * kib, 256 * kib, 4 * mib, 64 * mib, 256 * mib}) {
    if (fine) works.push_back({.operation = read_memory, .bytes = bytes});
  }
  return on_each_path(paths, works);
}

}  // namespace breakeven
