#include "model/predict/network.h"

#include <algorithm>

namespace breakeven {
namespace {

// A bare sum of steps leaves out the work between them, and perhaps their cold weights.
constexpr double uncalibrated_factor = 1.5;
// The host's own networks take from 128 to 256.
constexpr int streams_in_a_block = 128;
// In doublings of the time: for each doubling outside the measured range, and the most in all.
constexpr double network_doubt_rate = 0.15;
constexpr double most_network_doubt = 1;

// An answer predicts each shape some hundred times. Among very many, the first in a cell of 19% in
// rows, cols and density stands for the others there.
constexpr std::size_t most_exact_steps = 1000;
using ShapeCell = std::array<long, 5>;

ShapeCell cell_of(const Shape& shape) {
  const auto step = [](double size) { return std::lround(4 * std::log2(size)); };
  return {step(shape.rows()), step(shape.cols()), step(shape.density()), step(shape.batch()),
          &shape.format() - weight_formats().data()};
}

// How many times as many multiply-adds the threads do as one core. Two threads on one core, or a
// shared power limit, keep that below their number.
double threads_speed_up(const ProfileData& data, const std::string& path, double cores) {
  // The first format has the most shapes, and the machine is the same for all.
  const auto slope = [&](const std::string& of) {
    const Curve* curve = data.find({.path = of, .format = data.curves.front().key.format});
    return curve != nullptr ? double{curve->law[breakeven_further_products]} : 0;
  };
  return slope(path) > 0 ? std::clamp(slope(one_core_path()) / slope(path), 1.0, cores) : cores;
}

// On the host, a step's own time leaves only the work between two calls: making an input from an
// output. On the device the vectors stay there, and the weights spill by the whole working set.
Terms step_terms(const Shape& shape, double working_set, bool step_by_step) {
  Terms terms = Features(shape).terms;
  if (step_by_step) {
    std::fill(terms.begin() + breakeven_weight_bytes, terms.end(), 0.0F);
    return terms;
  }
  breakeven_spills(working_set, breakeven_first_weights_knee, 8,
                   breakeven_io_past - breakeven_weights_past, &terms[breakeven_weights_past]);
  for (int term = breakeven_weights_past; term < breakeven_io_past; ++term)
    terms.at(term) *= static_cast<float>(terms[breakeven_weight_bytes] / working_set);
  terms[breakeven_output_bytes] += std::exchange(terms[breakeven_input_bytes], 0.0F);
  std::fill(terms.begin() + breakeven_io_past, terms.begin() + breakeven_products_until, 0.0F);
  terms[breakeven_further_streams] = terms[breakeven_unaligned_bytes] = 0;
  return terms;
}

double doublings_outside(const NetworkFit& fit, const NetworkPlace& place) {
  double outside = 0;
  for (std::size_t axis = 0; axis < place.size(); ++axis)
    outside =
        std::max<double>({outside, place[axis] - fit.high[axis], fit.low[axis] - place[axis]});
  return outside;
}

}  // namespace

std::map<double, std::int64_t> working_sets(const Workload& workload) {
  std::map<double, double> bytes_by_calls;
  for (const Step& step : workload.steps)
    bytes_by_calls[step.calls] += static_cast<double>(step.shape.weight_bytes());
  double as_fast_bytes = workload.weight_bytes();
  double slower_bytes = 0;
  std::map<double, std::int64_t> sets;
  for (const auto& [calls, bytes] : bytes_by_calls) {
    sets[calls] = std::llround(std::min(as_fast_bytes + slower_bytes / calls, 0x1p62));
    as_fast_bytes -= bytes;
    slower_bytes += bytes * calls;
  }
  return sets;
}

const WeightFormat& main_format(const Case& id) {
  if (id.network.workload) return *id.network.workload->formats().front();
  return id.shape ? id.shape->format() : float32_format();
}

bool runs_step_by_step(const PathTraits& traits) { return !traits.chain && !traits.fused; }

std::array<std::pair<std::size_t, double>, 8> support_points(const NetworkPlace& place) {
  std::array<std::pair<std::size_t, double>, 8> points;
  points.fill({0, 1});
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    const auto& [first, step, count] = network_axes.at(axis);
    const double at = std::clamp((place[axis] - first) / step, 0.0, count - 1.0);
    const int below = std::min(static_cast<int>(at), count - 2);
    for (std::size_t corner = 0; corner < points.size(); ++corner) {
      const bool above = (corner >> axis & 1) != 0;
      points[corner].first = points[corner].first * count + below + (above ? 1 : 0);
      points[corner].second *= above ? at - below : 1 - (at - below);
    }
  }
  return points;
}

NetworkModel::NetworkModel(const PathSelector& selector, const Workload& workload)
    : trips_(std::min(1.0, workload.calls())),
      upload_bytes_(workload.upload_bytes()),
      download_bytes_(workload.download_bytes()),
      cores_(measured_cores(selector.data())) {
  std::map<double, std::map<Shape, double>> calls;
  std::map<ShapeCell, Shape> firsts;
  for (const Step& step : workload.steps) {
    const Shape& first = firsts.try_emplace(cell_of(step.shape), step.shape).first->second;
    calls[step.calls][workload.steps.size() > most_exact_steps ? first : step.shape] += step.calls;
    most_streams_ =
        std::min(most_streams_, std::floor(largest_batch(step.shape) / step.shape.batch()));
  }
  for (const auto& [rate, working_set] : working_sets(workload)) {
    tiers_.push_back({selector, std::move(calls[rate])});
    tiers_.back().selector.set_working_set(
        std::max(working_set, selector.conditions().working_set));
  }
}

std::optional<std::vector<StepCost>> NetworkModel::steps(const std::string& path,
                                                         int streams) const {
  const PathTraits traits = data().traits(path);
  const bool is_ours = traits.threaded || path == one_core_path();
  const int cores = traits.threaded ? cores_ : 1;
  const double speed_up = traits.threaded ? threads_speed_up(data(), path, cores) : 1;
  std::vector<StepCost> costs;
  for (const auto& [selector, calls] : tiers_) {
    const auto working_set = std::max(1.0, static_cast<double>(selector.conditions().working_set));
    for (const auto& [one, count] : calls) {
      const Shape shape = one.with_batch(std::int64_t{one.batch()} * streams);
      std::optional<PathTime> alone =
          runs_step_by_step(traits) ? selector.time(shape, path, Io::staged) : PathTime{};
      if (!alone) return {};
      // Each core may take its share of the batch through the steps, a block at a time, so that no
      // vector changes cores or leaves the cache.
      const int threads = std::min(shape.batch(), cores);
      const Shape share = shape.with_batch((shape.batch() - 1) / threads + 1);
      const Shape block = share.with_batch(std::min(share.batch(), streams_in_a_block));
      if (auto own = is_ours ? selector.time(block, one_core_path(), Io::staged) : std::nullopt) {
        scale_time(*own, std::max(1.0, threads / speed_up) * share.batch() / block.batch());
        if (!traits.threaded || own->time_us < alone->time_us) alone = own;
      }
      const Place place = Features(shape).place;
      costs.push_back({&shape.format(),
                       count,
                       count * static_cast<double>(shape.nonzeros()) * shape.batch(),
                       *alone,
                       step_terms(share, working_set, runs_step_by_step(traits)),
                       {place[breakeven_weights], place[breakeven_batch],
                        static_cast<float>(std::log2(working_set))}});
    }
  }
  return costs;
}

double NetworkModel::trip_us(const NetworkFit& fit, int streams) const {
  const auto& [fixed_us, upload_us_a_byte, download_us_a_byte] = fit.trip;
  return trips_ * fixed_us +
         streams * (upload_bytes_ * upload_us_a_byte + download_bytes_ * download_us_a_byte);
}

std::optional<PathTime> NetworkModel::sum(const std::string& path, int streams) const {
  const auto costs = runs_step_by_step(data().traits(path)) ? steps(path, streams) : std::nullopt;
  if (!costs) return {};
  PathTime total{.path = path};
  for (const StepCost& cost : *costs) {
    total.time_us += cost.calls * cost.alone.time_us;
    total.low_us += cost.calls * cost.alone.low_us;
    total.high_us += cost.calls * cost.alone.high_us * uncalibrated_factor;
    total.source = std::max(total.source, cost.alone.source);
  }
  return total;
}

std::optional<PathTime> NetworkModel::time(const NetworkFits& fits, const std::string& path,
                                           int streams) const {
  const auto costs = steps(path, streams);
  if (!costs) return {};
  PathTime total{.path = path};
  double work = 0;
  double spread = 0;
  double outside = 0;
  for (const StepCost& cost : *costs) {
    const auto found = fits.find({path, cost.format});
    if (found == fits.end()) return sum(path, streams);
    const NetworkFit& fit = found->second;
    double correction = 0;
    for (const auto& [point, share] : support_points(cost.place))
      correction += share * fit.corrections.at(point);
    if (&cost == &costs->front()) total.time_us = trip_us(fit, streams);
    total.time_us += cost.calls * std::exp2(correction) *
                     breakeven_law(fit.law.data(), cost.terms.data(), cost.alone.time_us);
    const double weight = cost.multiply_adds + cost.calls;
    work += weight;
    spread += weight * fit.spread;
    outside += weight * doublings_outside(fit, cost.place);
  }
  const double doubt = std::min(network_doubt_rate * outside / work, most_network_doubt);
  const double factor = std::exp2(std::hypot(spread / work, doubt));
  total.low_us = total.time_us / factor;
  total.high_us = total.time_us * factor;
  // A small step outside the range says little of the whole.
  if (outside / work > 0.25) total.source = Source::extrapolated;
  return total;
}

}  // namespace breakeven
