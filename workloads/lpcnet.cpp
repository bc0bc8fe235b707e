#include "workloads/lpcnet.h"

#include <algorithm>

#include "breakeven/workload.h"

namespace breakeven {

Workload lpcnet_workload() {
  constexpr double each_frame = 1e6 / lpcnet_frame_us;
  constexpr double each_sample = 1e6 / lpcnet_sample_us;
  return {.name = "lpcnet",
          .layers = {{"conv1", Shape::dense(128, 306), each_frame},
                     {"conv2", Shape::dense(128, 384), each_frame},
                     {"dense1", Shape::dense(128, 128), each_frame},
                     {"dense2", Shape::dense(128, 128), each_frame},
                     {"gru_a condition", Shape::dense(1152, 128), each_frame},
                     {"gru_a recurrent", lpcnet_sparse_shape(), each_sample},
                     {"gru_b input", Shape::dense(48, 512), each_sample},
                     {"gru_b recurrent", Shape::dense(48, 16), each_sample},
                     {"dual_fc", Shape::dense(512, 16), each_sample}},
          .is_lpcnet = true};
}

std::vector<Shape> lpcnet_dense_shapes() {
  std::vector<Shape> shapes;
  for (const Layer& layer : lpcnet_workload().layers) {
    const bool seen = std::find(shapes.begin(), shapes.end(), layer.shape) != shapes.end();
    if (!seen && !layer.shape.is_sparse()) shapes.push_back(layer.shape);
  }
  return shapes;
}

Shape lpcnet_sparse_shape() { return Shape::sparse(1152, 384, 0.1); }

std::vector<Shape> lpcnet_shapes() {
  std::vector<Shape> shapes = lpcnet_dense_shapes();
  shapes.push_back(lpcnet_sparse_shape());
  return shapes;
}

Shape test_vec_dense_shape() { return Shape::dense(160, 2, 1); }
Shape test_vec_sparse_shape() { return Shape::sparse(32, 2, 0.75); }

}  // namespace breakeven
