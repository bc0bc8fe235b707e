#include "model/advise/crossovers.h"

#include <algorithm>
#include <numbers>

#include "breakeven/error.h"
#include "model/predict/breakdown.h"
#include "model/predict/selector.h"

namespace breakeven {
namespace {

class CrossoverFinder {
 public:
  CrossoverFinder(const PathSelector& selector, const Shape& shape)
      : selector_(selector),
        shape_(shape),
        asked_(selector.leaders(shape, selector.reuse(), Trust::all)),
        pays_(asked_.lead() && asked_.lead()->doublings > 0) {}

  [[nodiscard]] bool has_cpu_path() const { return asked_.cpu.has_value(); }

  [[nodiscard]] Crossover batch() const {
    const std::optional<double> limit = selector_.batch_limit(Family::of(shape_));
    if (!limit || !asked_.offload) return unmeasured_crossover(shape_.batch(), pays_);
    const auto lead = [&](double batch) -> std::optional<Lead> {
      if (batch == shape_.batch()) return asked_.lead();
      const Shape batched = shape_.with_batch(static_cast<std::int64_t>(batch));
      return selector_.leaders(batched, selector_.reuse(), Trust::unsuspected).lead();
    };
    return search_crossover({.to = std::min(*limit, largest_batch(shape_)),
                             .step = std::numbers::sqrt2,
                             .asked = static_cast<double>(shape_.batch()),
                             .lead = lead});
  }

  // Scaled shapes are hardly ever measured ones, so this follows the model, which it shifts to meet
  // the asked shape's own measurement.
  [[nodiscard]] Crossover scale() const {
    const std::optional<double> reach = selector_.reach(Family::of(shape_), breakeven_weights);
    const auto modelled = [&](double factor) -> std::optional<Lead> {
      const std::optional<Shape> scaled = scaled_shape(shape_, factor);
      if (!scaled) return {};
      return selector_.leaders(*scaled, selector_.reuse(), Trust::none).lead();
    };
    const std::optional<Lead> here = modelled(1);
    if (!reach || !here || !asked_.lead()) return unmeasured_crossover(1, pays_);
    const double shift = asked_.lead()->doublings - here->doublings;
    const auto lead = [&](double factor) {
      std::optional<Lead> found = factor == 1 ? asked_.lead() : modelled(factor);
      if (found && factor != 1) {
        found->doublings += shift * std::max(0.0, 1 - std::abs(std::log2(factor)));
      }
      return found;
    };
    const double room =
        *reach + search_margin_doublings - Features(shape_).place[breakeven_weights];
    const double smallest = std::min(shape_.rows(), shape_.cols());
    return search_crossover({.from = 1 / smallest,
                             .to = std::exp2(std::max(room / 2, 1.0)),
                             .step = std::numbers::sqrt2,
                             .whole_numbers = false,
                             .lead = lead});
  }

  [[nodiscard]] Crossover reuse() const {
    const auto lead = [&](double reuse) {
      return selector_.leaders(shape_, reuse, Trust::all).lead();
    };
    if (!lead(2)) return unmeasured_crossover(selector_.reuse(), pays_);
    Crossover crossover = search_crossover(
        {.to = std::exp2(30), .step = 8, .asked = selector_.reuse(), .lead = lead});
    // The only path that wins has no weights:each_call cases.
    const std::optional<Lead> kept = lead(Usage{}.reuse);
    const std::optional<Entry> winner =
        selector_.leaders(shape_, crossover.break_even.value_or(Usage{}.reuse), Trust::all).offload;
    if (kept && kept->doublings > 0 &&
        (!crossover.break_even || !winner || winner->candidate->each_call == nullptr)) {
      crossover = unmeasured_crossover(selector_.reuse(), pays_);
    }
    return crossover;
  }

  [[nodiscard]] Crossover fixed_cost() const {
    const auto parts = asked_.offload ? break_down(*asked_.offload, shape_) : std::nullopt;
    if (!parts) return {.pays_already = pays_};
    Crossover crossover{.measured = true,
                        .pays_already = pays_,
                        .extrapolated = asked_.lead()->extrapolated,
                        .searched_to = parts->fixed_us};
    const double crossing_us = parts->fixed_us + asked_.cpu->time_us - asked_.offload->time_us;
    if (crossing_us > 0) {
      crossover.crossings = {crossing_us};
      crossover.break_even = pays_ ? parts->fixed_us : crossing_us;
    }
    return crossover;
  }

 private:
  const PathSelector& selector_;
  const Shape& shape_;
  Leaders asked_;
  bool pays_;
};

}  // namespace

Crossovers find_crossovers(const Profile& profile, const Shape& shape, const Usage& usage) {
  const PathSelector selector(profile, usage);
  const CrossoverFinder finder(selector, shape);
  if (!finder.has_cpu_path()) throw_no_cpu_path(shape);
  return {finder.batch(), finder.scale(), finder.reuse(), finder.fixed_cost()};
}

std::optional<Shape> scaled_shape(const Shape& shape, double factor) {
  const auto whole = [](double size) {
    return std::llround(std::clamp(size, 1.0, 2.0 * Shape::max_dimension));
  };
  const int unit = shape.format().block_rows;
  const auto stays_aligned = [&](int size) { return size % unit == 0 && size * factor >= unit; };
  std::int64_t rows = whole(shape.rows() * factor);
  std::int64_t cols = whole(shape.cols() * factor);
  if (stays_aligned(shape.rows())) {
    rows = whole(shape.rows() * factor / unit) * unit;
    cols = whole(shape.cols() * factor * shape.rows() * factor / static_cast<double>(rows));
  }
  std::int64_t stride = whole(static_cast<double>(rows) * shape.stride() / shape.rows());
  if (stays_aligned(shape.stride())) stride = (stride + unit - 1) / unit * unit;
  if (shape.stride() % unit != 0 && stride % unit == 0) {
    if (stride++ == rows) ++rows;
  }
  try {
    const Shape one = shape.is_sparse() ? Shape::sparse(rows, cols, shape.density())
                                        : Shape::dense(rows, cols, stride);
    return one.with_batch(shape.batch()).with_format(shape.format());
  } catch (const InputError&) {
    return {};
  }
}

double largest_batch(const Shape& shape) {
  return static_cast<double>(
      std::min(Shape::max_dimension, Shape::max_floats / std::max(shape.rows(), shape.cols())));
}

}  // namespace breakeven
