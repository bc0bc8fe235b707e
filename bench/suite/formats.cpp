#include "bench/suite/formats.h"

#include "support/lists.h"
#include "workloads/built_in.h"

namespace breakeven {
void add_formats(Formats& formats, std::string list) {
  std::erase(list, ' ');
  for (const std::string& name : split_at(list, ',')) formats.push_back(&weight_format(name));
  formats = without_repeats(formats);
}

std::vector<Shape> in_format(const std::vector<Shape>& shapes, const WeightFormat& format) {
  std::vector<Shape> held;
  for (const Shape& shape : shapes) {
    if (shape.can_have(format)) held.push_back(shape.with_format(format));
  }
  return held;
}

std::vector<Shape> quantised_workload_shapes() {
  std::vector<Shape> shapes;
  for (const Workload& workload : quantised_workloads())
    append(shapes, transformed(workload.steps, &Step::shape));
  return without_repeats(shapes);
}

}  // namespace breakeven
