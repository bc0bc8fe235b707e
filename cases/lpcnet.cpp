#include "cases/lpcnet.h"

#include "breakeven/workload.h"
#include "support/lists.h"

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
  const std::vector<Shape> shapes = transformed(lpcnet_workload().steps, &Step::shape);
  return without_repeats(only(shapes, std::not_fn(&Shape::is_sparse)));
}

std::vector<Shape> lpcnet_shapes() {
  std::vector<Shape> shapes = lpcnet_dense_shapes();
  shapes.push_back(lpcnet_sparse_shape());
  return shapes;
}

}  // namespace breakeven
