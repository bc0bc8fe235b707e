#include "bench/ratios/targets.h"

#include <fmt/format.h>

#include <algorithm>

#include "bench/suite/formats.h"
#include "cases/lpcnet.h"
#include "cases/workload.h"
#include "support/lists.h"
#include "workloads/built_in.h"

namespace breakeven {
namespace {

using PathList = std::vector<std::string>;
using Comparisons = std::vector<Comparison>;

Shape gibibyte_shape() { return Shape::dense(16384, 16384); }

// Between the smallest and the largest that have targets of their own: short, tall and square,
// with and without whole vectors of rows.
std::vector<Shape> other_dense_shapes() {
  return {Shape::dense(64, 64),    Shape::dense(24, 700),  Shape::dense(200, 96),
          Shape::dense(640, 40),   Shape::dense(256, 256), Shape::dense(100, 1000),
          Shape::dense(320, 640),  Shape::dense(777, 333), Shape::dense(2048, 512),
          Shape::dense(1500, 2000)};
}

std::vector<Shape> batched(const std::vector<Shape>& single) {
  std::vector<Shape> shapes;
  for (const Shape& shape : single) {
    for (const int batch : {16, 64, 256}) shapes.push_back(shape.with_batch(batch));
  }
  return shapes;
}

// Layers of language models, and convolutions as products, that are large enough to share.
std::vector<Shape> all_core_shapes() {
  constexpr int sizes[][3] = {{4096, 4096, 8},   {1024, 1024, 16}, {2048, 2048, 32},
                              {512, 4608, 49},   {384, 1536, 64},  {512, 512, 64},
                              {2048, 2048, 128}, {3072, 768, 128}, {256, 2304, 196},
                              {1152, 384, 256},  {128, 1152, 784}, {64, 576, 3136}};
  std::vector<Shape> shapes;
  for (const auto& [rows, cols, batch] : sizes) {
    shapes.push_back(Shape::dense(rows, cols).with_batch(batch));
  }
  return shapes;
}

Case weights_read(const std::string& path, const Shape& shape) {
  return {.operation = Operation::read_memory, .path = path, .bytes = shape.weight_bytes()};
}

Case empty_launch(const std::string& path) {
  return {.operation = Operation::launch, .path = path};
}

std::optional<Case> floor_under(const std::string& path, const Shape& shape) {
  if (path == "cl_persistent") return empty_launch(path);
  if (shape.with_format(float32_format()) == gibibyte_shape())
    return weights_read("cl_copy", shape);
  if (is_offload(path)) return empty_launch("cl_copy");
  // A batch is bound by arithmetic, so reading its weights says nothing.
  if (shape.batch() > 1) return {};
  return weights_read("cpu_simd", shape);
}

// Both sides keep their weights from call to call, and take ordinary memory.
Comparisons compare_on(const std::vector<Shape>& shapes, const PathList& ours,
                       const PathList& rivals) {
  Comparisons comparisons;
  for (const Shape& shape : shapes) {
    Comparison comparison{.label = shape.text(), .floor = floor_under(ours[0], shape)};
    for (const std::string& path : ours) comparison.ours.push_back(matvec_case(path, shape));
    for (const std::string& path : rivals) comparison.rivals.push_back(matvec_case(path, shape));
    comparisons.push_back(std::move(comparison));
  }
  return comparisons;
}

// At equal counts the ratio of the frame times is that of the streams held in real time.
Comparisons compare_frames() {
  Comparisons comparisons;
  for (const int streams : {8, 24}) {
    const auto frame = [&](const char* path) {
      return Case{.operation = Operation::lpcnet_frame, .path = path, .streams = streams};
    };
    comparisons.push_back(
        {std::to_string(streams) + " streams", {frame("cpu_simd")}, {frame("cpu_lpcnet")}});
  }
  return comparisons;
}

Comparison compare_network(const Workload& workload, int streams, const PathList& ours,
                           const std::string& rival) {
  const NetworkId network = network_id(workload);
  Comparison comparison{.label = fmt::format("{} x {}", workload.name, streams),
                        .rivals = {network_case(rival, network, streams)}};
  for (const std::string& path : ours)
    comparison.ours.push_back(network_case(path, network, streams));
  return comparison;
}

// Only a small network gains from a work-group that takes it whole.
Comparison compare_with_graph(const Workload& workload, int streams) {
  PathList ours = {"cl_cooperative", "cl_chain", "cl_fused"};
  if (workload.weight_bytes() > 10e6) ours.pop_back();
  if (streams > most_joined_batch) ours.erase(ours.begin());
  return compare_network(workload, streams, ours, "cuda_graph");
}

std::vector<SpeedTarget> device_network_targets() {
  Comparisons all;
  Comparisons decoders;
  for (const Workload& workload : reference_networks()) {
    const bool is_decoder = workload.period_us == 0;
    if (is_decoder) decoders.push_back(compare_with_graph(workload, 1));
    for (const int streams : {1, 64, is_decoder ? 256 : 1024})
      all.push_back(compare_with_graph(workload, streams));
  }
  Workload lstm = parse_steps("160x40#512>81920 160x40@512=recurrent 40x40#512<81920");
  lstm.name = "lstm";
  const auto over_graph = [](const char* what, std::optional<double> mean, double each,
                             const Comparisons& comparisons) {
    return SpeedTarget{.ours = fmt::format("best OpenCL path, {}", what),
                       .against = "cuda_graph",
                       .mean_limit = mean,
                       .each_limit = each,
                       .comparisons = comparisons};
  };
  Comparison real_time =
      compare_network(quantised_workloads().front(), 120'000, {"cl_chain", "cl_fused"}, "");
  real_time.rivals.clear();
  return {over_graph("three decoders, one stream", 0.5, 0.7, decoders),
          over_graph("four whole networks", 0.6, 1.1, all),
          over_graph("512 recurrent steps", {}, 0.2, {compare_with_graph(lstm, 1)}),
          {.ours = "best OpenCL path, 120,000 streams of fargan",
           .against = "a limit for H100, H200",
           .figure = FigureKind::p99,
           .each_limit = 10'000,
           .comparisons = {real_time}}};
}

PathList standard_modes() {
  return {"cl_copy", "cl_pinned", "cl_host_ptr", "cl_alloc_host", "cl_svm_coarse", "cl_svm_fine"};
}

PathList launched_modes() {
  PathList modes = standard_modes();
  modes.emplace_back("cl_host_mem");
  return modes;
}

// Every path runs the same kernel on a matrix of 1 GiB, and each needs its own copy.
PathList modes_for_a_gibibyte() { return {"cl_pinned", "cl_host_mem"}; }

PathList best_cublas() { return {"cuda_cublas", "cuda_cublas_mapped"}; }

std::vector<SpeedTarget> float32_targets() {
  const std::vector<Shape> seven = lpcnet_dense_shapes();
  const PathList simd = {"cpu_simd"};
  const PathList lpcnet = {"cpu_lpcnet", "cpu_lpcnet_fma", "cpu_lpcnet_no_fma"};
  const PathList peers = {"cpu_eigen", "cpu_openblas", "cpu_libxsmm"};
  const PathList cublas = {"cuda_cublas"};
  const PathList standard = standard_modes();
  const PathList launched = launched_modes();
  Comparisons large = compare_on(batched(seven), launched, cublas);
  large.push_back(compare_on({gibibyte_shape()}, modes_for_a_gibibyte(), cublas)[0]);

  const std::string fastest_peer = "the fastest CPU peer";
  return {
      {.ours = "cpu_simd, seven dense shapes",
       .against = "cpu_lpcnet",
       .figure = FigureKind::speed_up,
       .mean_limit = 1.5,
       .each_limit = 1 / 1.05,
       .comparisons = compare_on(seven, simd, lpcnet),
       .needs_every_rival = true},
      {.ours = "cpu_simd, seven dense shapes",
       .against = fastest_peer,
       .mean_limit = 1.0,
       .each_limit = 1.08,
       .comparisons = compare_on(seven, simd, peers)},
      {.ours = "cpu_simd, 1024x1024 and 4096x4096",
       .against = fastest_peer,
       .each_limit = 1.05,
       .comparisons =
           compare_on({Shape::dense(1024, 1024), Shape::dense(4096, 4096)}, simd, peers)},
      {.ours = "cpu_simd, other shapes",
       .against = fastest_peer,
       .mean_limit = 1.08,
       .comparisons = compare_on(other_dense_shapes(), simd, peers)},
      {.ours = "cpu_simd, the sparse layer",
       .against = "cpu_lpcnet",
       .each_limit = 0.85,
       .comparisons = compare_on({lpcnet_sparse_shape()}, simd, lpcnet),
       .needs_every_rival = true},
      {.ours = "cpu_simd, batch 16 to 256",
       .against = fastest_peer,
       .mean_limit = 1.1,
       .comparisons = compare_on(batched(seven), simd, peers)},
      {.ours = "cpu_simd, whole frames (random weights)",
       .against = "cpu_lpcnet",
       .figure = FigureKind::speed_up,
       .each_limit = 1.3,
       .comparisons = compare_frames()},
      {.ours = "best standard OpenCL path, seven shapes",
       .against = "cl_clblast",
       .each_limit = 0.8,
       .comparisons = compare_on(seven, standard, {"cl_clblast"})},
      {.ours = "best path with a launch, seven shapes",
       .against = "cuda_cublas",
       .mean_limit = 0.8,
       .comparisons = compare_on(seven, launched, cublas)},
      {.ours = "best path with a launch, batches and 1 GiB",
       .against = "cuda_cublas",
       .each_limit = 1.15,
       .comparisons = large},
      {.ours = "cl_persistent, seven shapes",
       .against = "a limit for H100, H200",
       .figure = FigureKind::microseconds,
       .each_limit = 6,
       .comparisons = compare_on(seven, {"cl_persistent"}, {})},
      {.ours = "cpu_threads, FARGAN at 1,024 streams",
       .against = "cpu_split",
       .figure = FigureKind::speed_up,
       .each_limit = 2.5,
       .comparisons = {compare_network(reference_networks()[0], 1024, {"cpu_threads"},
                                       "cpu_split")},
       .least_cores = 16},
      {.ours = "cpu_threads, float32, a dozen products at batch 8 to 3,136",
       .against = "the fastest threaded peer",
       .mean_limit = 0.9,
       .each_limit = 1.15,
       .comparisons = compare_on(all_core_shapes(), {"cpu_threads"},
                                 {"cpu_openblas_threads", "cpu_onednn_threads"}),
       .least_cores = 16},
      {.ours = "best path with copies, seven shapes",
       .against = "cuda_cublas",
       .mean_limit = 1.0,
       .comparisons = compare_on(seven, {"cl_copy", "cl_pinned"}, cublas)},
      {.ours = "best path with a launch, seven shapes",
       .against = "cuBLAS at its best",
       .mean_limit = 1.0,
       .comparisons = compare_on(seven, launched, best_cublas()),
       .needs_every_rival = true},
  };
}

// The same paths, with each of these formats against float32.
Comparisons compare_with_float32(const Shape& shape, std::initializer_list<const char*> formats,
                                 const PathList& paths) {
  Comparisons comparisons;
  for (const char* format : formats) {
    comparisons.push_back(compare_on({shape.with_format(weight_format(format))}, paths, {})[0]);
    comparisons.back().rivals = compare_on({shape}, paths, {})[0].ours;
  }
  return comparisons;
}

std::vector<SpeedTarget> int8_cpu_targets() {
  const auto quantised = only(quantised_workload_shapes(), std::not_fn(&Shape::is_float32));
  const auto dense = only(quantised, std::not_fn(&Shape::is_sparse));
  const auto sparse = only(quantised, &Shape::is_sparse);
  const std::vector<Shape> others = in_format(other_dense_shapes(), weight_format("int8"));
  std::vector<Shape> shared = in_format(all_core_shapes(), weight_format("int8"));
  std::erase_if(shared,
                [](const Shape& shape) { return shape.batch() < 16 || shape.batch() > 256; });
  const auto over_lpcnet = [](const std::string& path, const char* what,
                              const std::vector<Shape>& shapes, double mean_limit) {
    return SpeedTarget{.ours = fmt::format("{}, int8, {}", path, what),
                       .against = "cpu_lpcnet",
                       .figure = FigureKind::speed_up,
                       .mean_limit = mean_limit,
                       .each_limit = 0.95,
                       .comparisons = compare_on(shapes, {path}, {"cpu_lpcnet"})};
  };
  return {
      over_lpcnet("cpu_avx512_vnni", "the workloads' shapes", dense, 1.7),
      over_lpcnet("cpu_avx512_vnni", "other shapes", others, 1.7),
      over_lpcnet("cpu_avx512_vnni", "sparse", sparse, 1.25),
      over_lpcnet("cpu_avx2", "the workloads' shapes", dense, 1.05),
      over_lpcnet("cpu_avx2", "other shapes", others, 1.05),
      over_lpcnet("cpu_avx2", "sparse", sparse, 1.0),
      {.ours = "cpu_simd, int8, the workloads' shapes",
       .against = "oneDNN at its best",
       .each_limit = 1.0,
       .comparisons = compare_on(dense, {"cpu_simd"}, {"cpu_onednn", "cpu_onednn_amx"})},
      {.ours = "cpu_simd, int8, batch 16 to 256",
       .against = "cpu_onednn",
       .mean_limit = 1.15,
       .comparisons = compare_on(batched(dense), {"cpu_simd"}, {"cpu_onednn"})},
      {.ours = "cpu_simd, int8, batch 16 to 256",
       .against = "oneDNN with AMX",
       .mean_limit = 0.95,
       .each_limit = 1.3,
       .comparisons = compare_on(batched(dense), {"cpu_simd"}, {"cpu_onednn_amx"})},
      {.ours = "cpu_threads, int8, batch 16 to 256",
       .against = "oneDNN on all cores, with any AMX",
       .mean_limit = 0.95,
       .each_limit = 1.3,
       .comparisons = compare_on(shared, {"cpu_threads"}, {"cpu_onednn_threads"}),
       .least_cores = 16},
  };
}

std::vector<SpeedTarget> other_format_targets() {
  const std::vector<Shape> seven = in_format(lpcnet_dense_shapes(), weight_format("int8"));
  return {
      {.ours = "cpu_simd, 16 bits, 4096x4096",
       .against = "its float32",
       .each_limit = 0.6,
       .comparisons =
           compare_with_float32(Shape::dense(4096, 4096), {"float16", "bfloat16"}, {"cpu_simd"})},
      {.ours = "best path with a launch, int8, 16384x16384",
       .against = "its float32",
       .each_limit = 0.4,
       .comparisons = compare_with_float32(gibibyte_shape(), {"int8"}, modes_for_a_gibibyte())},
      {.ours = "best path with a launch, int8, seven shapes",
       .against = "cuBLAS at its best",
       .mean_limit = 0.9,
       .comparisons = compare_on(seven, launched_modes(), best_cublas()),
       .needs_every_rival = true},
      {.ours = "best path with a launch, int8, batches",
       .against = "cuBLAS at its best",
       .each_limit = 1.15,
       .comparisons = compare_on(batched(seven), launched_modes(), best_cublas()),
       .needs_every_rival = true},
  };
}

}  // namespace

const std::vector<SpeedTarget>& speed_targets() {
  static const std::vector<SpeedTarget> all = [] {
    std::vector<SpeedTarget> targets;
    for (const auto& part :
         {float32_targets(), int8_cpu_targets(), other_format_targets(), device_network_targets()})
      append(targets, part);
    return targets;
  }();
  return all;
}

bool needs_p99(const Case& id) {
  return std::ranges::any_of(speed_targets(), [&](const SpeedTarget& target) {
    return target.figure == FigureKind::p99 &&
           std::ranges::count(target.comparisons[0].ours, id) > 0;
  });
}

std::vector<Case> device_floor_cases() {
  return {empty_launch("cl_copy"), empty_launch("cuda_cublas"), empty_launch("cl_persistent"),
          weights_read("cl_copy", gibibyte_shape())};
}

std::vector<Case> ratio_cases(const std::function<bool(const Case&)>& can_run, bool has_gpu) {
  std::vector<Case> cases;
  const auto add = [&](const std::vector<Case>& more) {
    for (const Case& id : more) {
      if (!can_run(id) || std::ranges::count(cases, id) > 0) continue;
      // A shape's other formats stand beside it, so that they are timed in the same moments.
      auto place = id.shape ? std::ranges::find(cases, id.shape, &Case::shape) : cases.end();
      if (id.shape && place == cases.end()) {
        place = std::ranges::find(cases, id.shape->with_format(float32_format()), &Case::shape);
      }
      cases.insert(place, id);
    }
  };
  for (const SpeedTarget& target : speed_targets()) {
    if (target.needs_gpu() && !has_gpu) continue;
    for (const Comparison& comparison : target.comparisons) {
      if (std::ranges::none_of(comparison.ours, can_run)) continue;
      if (!comparison.rivals.empty() && std::ranges::none_of(comparison.rivals, can_run)) continue;
      add(comparison.ours);
      add(comparison.rivals);
      if (comparison.floor) add({*comparison.floor});
    }
  }
  if (has_gpu) add(device_floor_cases());
  return cases;
}

}  // namespace breakeven
