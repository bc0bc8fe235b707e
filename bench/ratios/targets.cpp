#include "bench/ratios/targets.h"

#include <fmt/format.h>

#include <algorithm>

#include "cases/topology.h"
#include "workloads/built_in.h"
#include "workloads/lpcnet.h"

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

std::vector<Shape> batched_lpcnet_shapes() {
  std::vector<Shape> shapes;
  for (const Shape& shape : lpcnet_dense_shapes()) {
    for (const int batch : {16, 64, 256}) shapes.push_back(shape.with_batch(batch));
  }
  return shapes;
}

Case weights_read(const std::string& path, const Shape& shape) {
  return {.operation = Operation::read_memory, .path = path, .bytes = 4 * shape.weight_floats()};
}

Case empty_launch(const std::string& path) {
  return {.operation = Operation::launch, .path = path};
}

std::optional<Case> floor_under(const std::string& path, const Shape& shape) {
  if (path == "cl_persistent") return empty_launch(path);
  if (shape == gibibyte_shape()) return weights_read("cl_copy", shape);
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

// Only the first network is small enough for one work-group to gain from taking it whole.
Comparisons compare_device_networks() {
  Comparisons comparisons;
  for (const Workload& workload : reference_networks()) {
    const bool is_small = comparisons.empty();
    const PathList ours = is_small ? PathList{"cl_chain", "cl_fused"} : PathList{"cl_chain"};
    for (const int streams : {1, 64, is_small ? 1024 : 256}) {
      comparisons.push_back(compare_network(workload, streams, ours, "cuda_graph"));
    }
  }
  return comparisons;
}

}  // namespace

std::vector<SpeedTarget> speed_targets() {
  const std::vector<Shape> seven = lpcnet_dense_shapes();
  const PathList simd = {"cpu_simd"};
  const PathList lpcnet = {"cpu_lpcnet"};
  const PathList peers = {"cpu_eigen", "cpu_openblas", "cpu_libxsmm"};
  const PathList cublas = {"cuda_cublas"};
  const PathList standard = {"cl_copy",       "cl_pinned",     "cl_host_ptr",
                             "cl_alloc_host", "cl_svm_coarse", "cl_svm_fine"};
  PathList launched = standard;
  launched.emplace_back("cl_host_mem");
  // Every path runs the same kernel on a matrix this large, and each needs its own copy.
  Comparisons large = compare_on(batched_lpcnet_shapes(), launched, cublas);
  large.push_back(compare_on({gibibyte_shape()}, {"cl_pinned", "cl_host_mem"}, cublas)[0]);

  const std::string fastest_peer = "the fastest CPU peer";
  return {
      {.ours = "cpu_simd, seven dense shapes",
       .against = "cpu_lpcnet",
       .figure = FigureKind::speed_up,
       .mean_limit = 1.5,
       .each_limit = 1 / 1.05,
       .comparisons = compare_on(seven, simd, lpcnet)},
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
       .comparisons = compare_on({lpcnet_sparse_shape()}, simd, lpcnet)},
      {.ours = "cpu_simd, batch 16 to 256",
       .against = fastest_peer,
       .mean_limit = 1.1,
       .comparisons = compare_on(batched_lpcnet_shapes(), simd, peers)},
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
      {.ours = "best OpenCL path, four whole networks",
       .against = "cuda_graph",
       .mean_limit = 1.0,
       .each_limit = 1.5,
       .comparisons = compare_device_networks()},
      {.ours = "cpu_threads, FARGAN at 1,024 streams",
       .against = "cpu_split",
       .figure = FigureKind::speed_up,
       .each_limit = 2.5,
       .comparisons = {compare_network(reference_networks()[0], 1024, {"cpu_threads"},
                                       "cpu_split")},
       .least_cores = 16},
  };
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
      cases.insert(id.shape ? std::ranges::find(cases, id.shape, &Case::shape) : cases.end(), id);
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
