#include <vector>

#include "breakeven/kernels.h"

// Returns the first output, which is 4096.
extern "C" float run_on_threads() {
  const breakeven::Shape shape = breakeven::Shape::dense(2048, 4096);
  const std::vector<float> ones(shape.weight_floats(), 1);
  std::vector<float> out(shape.rows());
  breakeven::make_executor("cpu_threads", {shape, ones.data()})->run(out.data(), ones.data());
  return out[0];
}
