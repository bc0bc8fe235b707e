// The shapes that one curve can stand for.
#pragma once

#include <vector>

#include "breakeven/shape.h"

namespace breakeven {

/// Those of one weight format, dense or sparse. No time is ever taken from another family.
struct Family {
  const WeightFormat* format = &float32_format();
  bool sparse = false;

  static Family of(const Shape& shape) { return {&shape.format(), shape.is_sparse()}; }

  static std::vector<Family> all() {
    std::vector<Family> families;
    for (const WeightFormat& each : weight_formats()) {
      families.insert(families.end(), {{&each, false}, {&each, true}});
    }
    return families;
  }
};

template <typename Value>
class PerFamily {
 public:
  Value& operator[](Family family) { return values_[index_of(family)]; }
  const Value& operator[](Family family) const { return values_[index_of(family)]; }

 private:
  [[nodiscard]] std::size_t index_of(Family family) const {
    return 2 * (family.format - first_) + (family.sparse ? 1 : 0);
  }

  const WeightFormat* first_ = weight_formats().data();
  std::vector<Value> values_ = std::vector<Value>(2 * weight_formats().size());
};

}  // namespace breakeven
