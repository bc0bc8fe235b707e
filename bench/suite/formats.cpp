#include "bench/suite/formats.h"

#include <algorithm>
#include <sstream>

#include "workloads/built_in.h"

namespace breakeven {
namespace {

template <typename Value>
void add_once(std::vector<Value>& values, const Value& value) {
  if (std::ranges::count(values, value) == 0) values.push_back(value);
}

}  // namespace

void add_formats(Formats& formats, const std::string& list) {
  std::istringstream names(list + ',');
  for (std::string name; std::getline(names, name, ',');) {
    std::erase(name, ' ');
    add_once(formats, &weight_format(name));
  }
}

void add_formats(Formats& formats, const Workload& workload) {
  for (const Step& layer : workload.steps) add_once(formats, &layer.shape.format());
}

std::string format_names() {
  std::string names;
  for (const WeightFormat& format : weight_formats()) {
    names.append(names.empty() ? "" : ", ").append(format.name);
  }
  return names;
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
  for (const Workload& workload : quantised_workloads()) {
    for (const Step& layer : workload.steps) add_once(shapes, layer.shape);
  }
  return shapes;
}

}  // namespace breakeven
