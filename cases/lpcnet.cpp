#include "cases/lpcnet.h"

#include <algorithm>

#include "breakeven/workload.h"

namespace breakeven {

Workload lpcnet_workload() {
  constexpr double samples = lpcnet_frame_us / lpcnet_sample_us;
  constexpr double input_bytes = 480;  // The features, the filter, the sharpening and a seed.
  return {.name = "lpcnet",
          .steps = {{"conv1", Shape::dense(128, 306), 1, input_bytes},
                    {"conv2", Shape::dense(128, 384)},
                    {"dense1", Shape::dense(128, 128)},
                    {"dense2", Shape::dense(128, 128)},
                    {"gru_a condition", Shape::dense(1152, 128)},
                    {"gru_a recurrent", lpcnet_sparse_shape(), samples},
                    {"gru_b input", Shape::dense(48, 512), samples},
                    {"gru_b recurrent", Shape::dense(48, 16), samples},
                    {"dual_fc", Shape::dense(512, 16), samples, 0, sizeof(float)}},
          .period_us = lpcnet_frame_us,
          .is_lpcnet = true};
}

std::vector<Shape> lpcnet_dense_shapes() {
  std::vector<Shape> shapes;
  for (const Step& layer : lpcnet_workload().steps) {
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
