#include "model/advise/crossovers.h"

#include <algorithm>
#include <numbers>

#include "breakeven/error.h"
#include "model/advise/search.h"
#include "model/predict/breakdown.h"

namespace breakeven {
namespace {

Crossover over_batch(const PathSelector& selector, const Shape& shape, const Leaders& asked) {
  const std::optional<double> limit = selector.batch_limit(Family::of(shape));
  if (!limit || !asked.offload) return unsearched_crossover(shape.batch(), asked.lead());
  const auto lead = [&](double batch) -> std::optional<Lead> {
    if (batch == shape.batch()) return asked.lead();
    const Shape batched = shape.with_batch(static_cast<std::int64_t>(batch));
    return selector.leaders(batched, selector.reuse(), Trust::unsuspected).lead();
  };
  return search_crossover({.to = std::min(*limit, largest_batch(shape)),
                           .step = std::numbers::sqrt2,
                           .asked = static_cast<double>(shape.batch()),
                           .lead = lead});
}

// Scaled shapes are hardly ever measured ones, so this follows the model, which it shifts to meet
// the asked shape's own measurement.
Crossover over_scale(const PathSelector& selector, const Shape& shape, const Leaders& asked) {
  const std::optional<double> reach = selector.reach(Family::of(shape), breakeven_weights);
  const auto modelled = [&](double factor) -> std::optional<Lead> {
    const std::optional<Shape> scaled = scaled_shape(shape, factor);
    if (!scaled) return {};
    return selector.leaders(*scaled, selector.reuse(), Trust::none).lead();
  };
  const std::optional<Lead> here = modelled(1);
  if (!reach || !here || !asked.lead()) return unsearched_crossover(1, asked.lead());
  const double shift = asked.lead()->doublings - here->doublings;
  const auto lead = [&](double factor) {
    if (factor == 1) return asked.lead();
    std::optional<Lead> found = modelled(factor);
    if (found) found->doublings += shift * std::max(0.0, 1 - std::abs(std::log2(factor)));
    return found;
  };
  const double room = *reach + search_margin_doublings - Features(shape).place[breakeven_weights];
  const double smallest = std::min(shape.rows(), shape.cols());
  return search_crossover({.from = 1 / smallest,
                           .to = std::exp2(std::max(room / 2, 1.0)),
                           .step = std::numbers::sqrt2,
                           .whole_numbers = false,
                           .lead = lead});
}

Crossover over_reuse(const PathSelector& selector, const Shape& shape, const Leaders& asked) {
  const auto lead = [&](double reuse) { return selector.leaders(shape, reuse, Trust::all).lead(); };
  if (!lead(2)) return unsearched_crossover(selector.reuse(), asked.lead());
  Crossover crossover =
      search_crossover({.to = std::exp2(30), .step = 8, .asked = selector.reuse(), .lead = lead});
  // The only path that wins has no weights:each_call cases.
  const std::optional<Lead> kept = lead(Usage{}.reuse);
  const double at = crossover.break_even ? crossover.break_even->at : HUGE_VAL;
  const std::optional<Entry> winner = selector.leaders(shape, at, Trust::all).offload;
  if (kept && kept->doublings > 0 &&
      (!crossover.break_even || !winner || winner->candidate->each_call == nullptr))
    return unsearched_crossover(selector.reuse(), asked.lead());
  return crossover;
}

Crossover over_fixed_cost(const Shape& shape, const Leaders& asked) {
  const auto parts = asked.offload ? break_down(*asked.offload, shape) : std::nullopt;
  if (!parts) return {};
  Crossover crossover = unsearched_crossover(parts->fixed_us, asked.lead());
  crossover.searched_to = std::max(parts->fixed_us, min_time_us);
  crossover.extrapolated = asked.lead()->extrapolated;
  const auto meets_us = [&](double cpu_us) {
    return std::max(parts->fixed_us + cpu_us - asked.offload->time_us, 0.0);
  };
  const double cpu_us = asked.cpu->time_us;
  const double factor = std::exp2(asked.lead()->margin);
  if (meets_us(cpu_us) == 0) return crossover;
  crossover.break_even = {meets_us(cpu_us), meets_us(cpu_us / factor), meets_us(cpu_us * factor)};
  crossover.crossings = {*crossover.break_even};
  return crossover;
}

}  // namespace

Crossovers find_crossovers(const Profile& profile, const Shape& shape, const Usage& usage) {
  const PathSelector selector(profile, usage);
  const Leaders asked = selector.leaders(shape, usage.reuse, Trust::all);
  if (!asked.cpu) throw_no_cpu_path(shape);
  return {over_batch(selector, shape, asked), over_scale(selector, shape, asked),
          over_reuse(selector, shape, asked), over_fixed_cost(shape, asked)};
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

Crossover square_side(const Profile& profile, const Usage& usage, const WeightFormat& format) {
  const PathSelector selector(profile, usage);
  const std::optional<double> reach = selector.reach({&format}, breakeven_weights);
  if (!reach) return {};
  const Shape smallest = Shape::dense(block_rows, block_rows).with_format(format);
  const auto lead = [&](double side) -> std::optional<Lead> {
    const std::optional<Shape> square = scaled_shape(smallest, side / block_rows);
    return square ? selector.leaders(*square, usage.reuse, Trust::none).lead() : std::nullopt;
  };
  const double longest = std::sqrt(std::exp2(*reach + search_margin_doublings) / format.bytes);
  return search_crossover({.from = block_rows,
                           .to = std::round(std::max(longest, 2.0 * block_rows)),
                           .step = std::numbers::sqrt2,
                           .asked = block_rows,
                           .lead = lead});
}

}  // namespace breakeven
