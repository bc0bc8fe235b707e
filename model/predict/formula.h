// The model's equations, and a shape in the form that they take.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "breakeven/shape.h"

namespace breakeven {

inline double breakeven_log2(double value) { return std::log2(value); }

#include "model/predict/formula.inc"

/// A shape's quantities, or a law's coefficients.
using Terms = std::array<float, breakeven_terms>;
using Place = std::array<float, breakeven_axes>;
using FarSlopes = std::array<float, breakeven_far_values>;
using Ladder = std::array<float, breakeven_ladder_values>;

struct Features {
  explicit Features(const Shape& shape) {
    const bool in_blocks = shape.format().is_quantised;
    breakeven_describe(shape.rows(), shape.cols(), in_blocks ? 0 : shape.stride(), shape.density(),
                       static_cast<double>(in_blocks ? shape.weight_floats() : shape.nonzeros()),
                       shape.format().bytes, shape.batch(), terms.data(), place.data());
  }

  Terms terms;
  Place place;
};

/// The largest batch that Shape's limits allow for these rows and cols.
double largest_batch(const Shape& shape);

/// The size at which a term of a family sets in or levels off.
double knee_of(int term);

/// Whether a term is for launching, waiting or moving vectors, and so not for the weights.
bool is_overhead(int term);

/// A term's key in profile.json: "weight_bytes", "weights_past_65536".
std::string term_name(int term);

/// The measured shapes at which corrections are kept: at most `breakeven_max_anchors`.
struct Anchors {
  explicit Anchors(std::vector<Shape> of = {});

  /// The length of a curve's arrays: the shapes, padded to whole lanes.
  [[nodiscard]] int count() const { return static_cast<int>(places.size()) / breakeven_axes; }

  std::vector<Shape> shapes;
  /// One axis after the other.
  std::vector<float> places;
};

/// A shape among the anchors of its family.
struct PlacedShape : Features {
  PlacedShape(const Shape& shape, const Anchors& anchors)
      : Features(shape), count(anchors.count()) {
    breakeven_likeness(place.data(), anchors.places.data(), count, likeness.data());
  }

  /// The first `count` entries are set.
  std::array<float, breakeven_max_anchors> likeness;
  int count;
};

}  // namespace breakeven
