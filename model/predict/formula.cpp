#include "model/predict/formula.h"

#include <fmt/format.h>

#include <algorithm>

namespace breakeven {

double largest_batch(const Shape& shape) {
  return static_cast<double>(
      std::min(Shape::max_dimension, Shape::max_floats / std::max(shape.rows(), shape.cols())));
}

double knee_of(int term) {
  if (term < breakeven_io_past) {
    return double{breakeven_first_weights_knee} * std::exp2((term - breakeven_weights_past) / 2.0);
  }
  const int first = term < breakeven_products_until ? breakeven_io_past : breakeven_products_until;
  return double{breakeven_first_knee} * std::pow(4, term - first);
}

bool is_overhead(int term) {
  return term <= breakeven_output_bytes || term == breakeven_batch_setup ||
         term == breakeven_further_streams ||
         (term >= breakeven_io_past && term < breakeven_products_until);
}

std::string term_name(int term) {
  constexpr std::array<const char*, breakeven_weights_past> names = {
      "fixed",       "input_bytes",        "output_bytes",    "weight_bytes", "further_products",
      "batch_setup", "batch_weight_bytes", "further_streams", "columns",      "unaligned_bytes",
      "row_products"};
  if (term < breakeven_weights_past) return names.at(term);
  const char* family = term < breakeven_io_past          ? "weights_past"
                       : term < breakeven_products_until ? "io_past"
                                                         : "products_until";
  return fmt::format("{}_{:.0f}", family, knee_of(term));
}

Anchors::Anchors(std::vector<Shape> of) : shapes(std::move(of)) {
  const std::size_t count =
      (shapes.size() + breakeven_lanes - 1) / breakeven_lanes * breakeven_lanes;
  constexpr float far_away = 1000;  // so that the padding is like no shape
  places.assign(count * breakeven_axes, far_away);
  for (std::size_t j = 0; j < shapes.size(); ++j) {
    const Place place = Features(shapes[j]).place;
    for (std::size_t axis = 0; axis < place.size(); ++axis) places[axis * count + j] = place[axis];
  }
}

}  // namespace breakeven
