// What steps cost as part of a network, from the networks that were timed.
#include <Eigen/Core>
#include <algorithm>

#include "model/fit/adaptation.h"
#include "model/fit/fit.h"
#include "model/predict/network.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

// The fit's time grows with the cube of this, and a run has about half as many.
constexpr std::size_t most_network_samples = 500;
// Without the steps' own times to start from, a format needs this many samples for a cost model.
constexpr std::size_t least_device_samples = 4;
// In doublings: two runs on one machine, minutes apart, differ by about this much.
constexpr double least_network_spread = 0.25;

struct NetworkSample {
  std::string path;
  const WeightFormat* main_format;
  std::vector<StepCost> steps;
  double trip_us;
  /// Those that cross the bus once for the whole network; 0 where each step is a call.
  double trip_bytes;
  double time_us;
};

using Laws = std::map<const WeightFormat*, Terms>;

// The single products of a format on the device, on the path that has the most of them.
const Curve* richest_device_curve(const ProfileData& data, const WeightFormat& format) {
  const Curve* richest = nullptr;
  for (const Curve& curve : data.curves) {
    const CurveKey plain{.path = curve.key.path, .format = &format};
    if (curve.key != plain || !curve.fitted || !data.traits(plain.path).memory_mode) continue;
    if (richest == nullptr || curve.shapes > richest->shapes) richest = &curve;
  }
  return richest;
}

// The least that a round trip costs: an empty launch, and for each byte half of what the best
// memory mode takes, since a network's copies may overlap its kernels.
std::array<float, 3> round_trip_costs(const ProfileData& data) {
  const Timing* launch =
      data.timing({.operation = Operation::launch, .path = plain_offload_path()});
  std::array<float, 3> costs{launch != nullptr ? static_cast<float>(launch->time_us) : 0};
  const Curve* products = richest_device_curve(data, *data.formats().front());
  for (const Direction direction : {Direction::to_device, Direction::to_host}) {
    const bool up = direction == Direction::to_device;
    std::vector<double> slopes;
    for (const std::string& path : data.network_paths()) {
      if (const auto line = transfer_line(data, path, direction))
        slopes.push_back(line->us_per_byte);
    }
    if (slopes.empty() && products != nullptr)
      slopes.push_back(products->law.at(up ? breakeven_input_bytes : breakeven_output_bytes));
    if (!slopes.empty()) costs.at(up ? 1 : 2) = static_cast<float>(std::ranges::min(slopes) / 2);
  }
  return costs;
}

// Paths of one kind share a cost model: those on one core, and those that offload call by call.
std::string network_kind(const ProfileData& data, const std::string& path) {
  const PathTraits traits = data.traits(path);
  if (traits.threaded || !runs_step_by_step(traits)) return path;
  return traits.device ? plain_offload_path() : one_core_path();
}

// For a format without networks of its own. Another's law gives only what lies between the kernels.
// A chain's kernels are then like those of single calls; a fused kernel and a peer's are not.
std::optional<Terms> with_own_kernels(Terms law, const ProfileData& data, const PathTraits& traits,
                                      const WeightFormat& format) {
  if (runs_step_by_step(traits)) return law;
  const Curve* single = richest_device_curve(data, format);
  if (single == nullptr || traits.fused || traits.cooperative || traits.peer) return {};
  for (int term = 0; term < breakeven_terms; ++term) {
    if (!is_overhead(term)) law.at(term) = single->law.at(term);
  }
  law[breakeven_weight_bytes] += single->far_slopes[breakeven_far_us_per_byte];
  law[breakeven_further_products] += single->far_slopes[breakeven_far_us_per_product];
  return law;
}

// The steps of `format` are to be explained, and the others take their own laws' times.
std::optional<Observation> observe(const NetworkSample& sample, const Laws& laws,
                                   const WeightFormat* format) {
  Observation seen{.base_us = sample.trip_us, .time_us = sample.time_us};
  for (const StepCost& step : sample.steps) {
    seen.base_us += step.calls * step.alone.time_us;
    if (step.format == format) {
      for (int term = 0; term < breakeven_terms; ++term)
        seen.terms.at(term) += static_cast<float>(step.calls) * step.terms.at(term);
    } else if (const auto law = laws.find(step.format); law != laws.end()) {
      seen.base_us += step.calls * breakeven_law(law->second.data(), step.terms.data(), 0);
    } else {
      return {};
    }
  }
  return seen;
}

// What a byte costs beyond that least. No weight format changes it, so the first one's networks
// tell.
float further_us_a_byte(const std::vector<NetworkSample>& samples) {
  std::vector<Observation> observations;
  for (const NetworkSample& sample : samples) {
    auto seen = sample.trip_bytes > 0 ? observe(sample, {}, &float32_format()) : std::nullopt;
    if (!seen) continue;
    seen->terms[breakeven_input_bytes] = static_cast<float>(sample.trip_bytes);
    observations.push_back(*seen);
  }
  return observations.size() < least_device_samples ? 0
                                                    : fit_law(observations)[breakeven_input_bytes];
}

// The first format with enough networks gets a law of its own, and lends it to the others.
Laws fit_network_laws(const ProfileData& data, const std::vector<NetworkSample>& samples) {
  const PathTraits traits = data.traits(samples.front().path);
  Laws laws;
  std::optional<Loan> loan;
  for (const WeightFormat& format : weight_formats()) {
    std::vector<Observation> observations;
    for (const NetworkSample& sample : samples) {
      const auto seen =
          sample.main_format == &format ? observe(sample, laws, &format) : std::nullopt;
      if (seen) observations.push_back(*seen);
    }
    if (observations.size() < (runs_step_by_step(traits) ? 1 : least_device_samples)) continue;
    const Terms own = fit_law(observations);
    if (loan) {
      loan->to = &format;
      Terms& law = laws[&format] = adapt_law(*loan, chosen_law(own), observations).law;
      // Each further stream is then taken to cost what the first does.
      if (!has_batches(observations))
        law[breakeven_further_products] =
            static_cast<float>(format.bytes) * law[breakeven_weight_bytes];
      continue;
    }
    loan = {.law = own, .from = &format, .device = traits.device};
    for (const WeightFormat& other : weight_formats()) {
      if (const auto law = with_own_kernels(own, data, traits, other)) laws[&other] = *law;
    }
    laws[&format] = own;
  }
  return laws;
}

// How alike the support points of all formats are, one format after another.
Eigen::MatrixXd support_likeness() {
  constexpr std::array<double, 3> rates = {0.01, 0.08, 0.01};
  constexpr double other_format = 0.7;
  const auto count = static_cast<Eigen::Index>(network_support * weight_formats().size());
  return Eigen::MatrixXd::NullaryExpr(count, count, [&](Eigen::Index a, Eigen::Index b) {
    double distance = 1;
    for (std::size_t axis = rates.size(); axis-- > 0;) {
      const auto& [first, step, points] = network_axes.at(axis);
      const double apart = step * static_cast<double>(a % points - b % points);
      distance += rates.at(axis) * apart * apart;
      a /= points;
      b /= points;
    }
    return (a == b ? 1 : other_format) / (distance * distance);
  });
}

// Halfway between the least table above that never falls with the working set, and the greatest
// below.
void set_corrections(NetworkFit& fit, const double* doublings) {
  constexpr int rungs = network_axes.back().count;
  for (int point = 0; point < network_support; ++point) {
    const double* first = doublings + (point - point % rungs);
    const double middle = (*std::max_element(first, doublings + point + 1) +
                           *std::min_element(doublings + point, first + rungs)) /
                          2;
    fit.corrections.at(point) = static_cast<float>(significant(std::clamp(middle, -3.0, 3.0), 3));
  }
}

Eigen::Index first_point(const WeightFormat* format) {
  return (format - weight_formats().data()) * network_support;
}

// The held-out errors of the host's networks, or the device's, and the range of their steps.
struct NetworkSide {
  std::vector<double> misses;
  std::map<const WeightFormat*, std::pair<NetworkPlace, NetworkPlace>> ranges;

  void add(const NetworkSample& sample, double miss) {
    misses.push_back(std::abs(miss));
    for (const StepCost& step : sample.steps) {
      auto& [low, high] = ranges.try_emplace(step.format, step.place, step.place).first->second;
      std::ranges::transform(low, step.place, low.begin(), std::ranges::min);
      std::ranges::transform(high, step.place, high.begin(), std::ranges::max);
    }
  }

  void bound(NetworkFit& fit, const WeightFormat* format) const {
    // For a format without networks, a factor of about 1.5 each way. Real quantised networks mix
    // in sparse and float32 layers, which the calibration networks do not show.
    const double unmeasured_spread = !ranges.contains(format) ? 0.5
                                     : format->is_quantised   ? 0.4
                                                              : 0;
    const double ignorance = 1.2 / static_cast<double>(misses.size());
    const double spread = std::hypot(quantile(misses, 0.9), least_network_spread, ignorance);
    fit.spread = static_cast<float>(std::min(std::hypot(spread, unmeasured_spread), 8.0));
    if (ranges.contains(format)) std::tie(fit.low, fit.high) = ranges.at(format);
  }
};

// A network's error is the mean of its steps' errors, each by its share of the time, so a step's
// correction is a kernel ridge regression on sums.
NetworkFits fit_kind(const ProfileData& data, const Eigen::MatrixXd& likeness, NetworkSide& side,
                     std::vector<NetworkSample> samples, const std::vector<std::string>& paths,
                     NetworkFit start) {
  // Paths of one kind share their host's caches and glue, but not their kernels.
  constexpr double other_path = 0.6;
  const float us_a_byte = further_us_a_byte(samples);
  for (NetworkSample& sample : samples) sample.trip_us += us_a_byte * sample.trip_bytes;
  for (const int direction : {1, 2}) start.trip.at(direction) += us_a_byte;
  const Laws laws = fit_network_laws(data, samples);
  std::erase_if(samples, [&](const auto& sample) { return !observe(sample, laws, nullptr); });
  if (samples.empty()) return {};
  const auto count = std::ssize(samples);
  Eigen::MatrixXd shares = Eigen::MatrixXd::Zero(likeness.rows(), count);
  std::vector<double> errors;
  for (Eigen::Index i = 0; i < count; ++i) {
    const double plain_us = observe(samples[i], laws, nullptr)->base_us;
    errors.push_back(std::log2(samples[i].time_us / plain_us));
    for (const StepCost& step : samples[i].steps) {
      const double step_us =
          breakeven_law(laws.at(step.format).data(), step.terms.data(), step.alone.time_us);
      for (const auto& [point, share] : support_points(step.place))
        shares(first_point(step.format) + point, i) += share * step.calls * step_us / plain_us;
    }
  }
  const auto alike = [&](const std::string& path) {
    return Eigen::VectorXd::NullaryExpr(
               count, [&](Eigen::Index i) { return samples[i].path == path ? 1 : other_path; })
        .eval();
  };
  const Eigen::MatrixXd reach = likeness * shares;
  Eigen::MatrixXd kernel = shares.transpose() * reach;
  for (Eigen::Index i = 0; i < count; ++i) kernel.col(i).array() *= alike(samples[i].path).array();
  const Smoothing smoothing = smooth_errors({kernel.data(), kernel.data() + kernel.size()}, errors,
                                            std::vector(errors.size(), 1.0), {2, 0.4, 0.1});
  for (Eigen::Index i = 0; i < count; ++i) side.add(samples[i], errors[i] - smoothing.held_out[i]);
  NetworkFits fits;
  for (const std::string& path : paths) {
    const Eigen::VectorXd doublings =
        reach * alike(path).cwiseProduct(Eigen::VectorXd::Map(smoothing.pulls.data(), count));
    for (const auto& [format, law] : laws) {
      NetworkFit& fit = fits[{path, format}] = start;
      fit.law = law;
      set_corrections(fit, doublings.data() + first_point(format));
    }
  }
  return fits;
}

}  // namespace

NetworkFits fit_networks(const Profile& profile, const std::set<std::string>& hidden) {
  const ProfileData& data = profile.data();
  const PathSelector selector(profile, {});
  const NetworkFit on_device{.trip = round_trip_costs(data)};
  const auto start_of = [&](const std::string& path) {
    return runs_step_by_step(data.traits(path)) ? NetworkFit{} : on_device;
  };
  std::map<std::string, std::vector<std::string>> paths;
  for (const std::string& path : data.network_paths())
    paths[network_kind(data, path)].push_back(path);
  std::map<std::string, NetworkModel> models;
  std::map<std::string, std::vector<NetworkSample>> samples;
  for (const auto& [id, timing] : data.cases) {
    if (!id.network.workload || !is_plain_loop(id) || hidden.contains(id.network.name)) continue;
    const NetworkModel& model =
        models.try_emplace(id.network.name, selector, *id.network.workload).first->second;
    auto steps =
        id.streams <= model.most_streams() ? model.steps(id.path, id.streams) : std::nullopt;
    if (!steps) continue;
    if (data.traits(id.path).cooperative && !is_one_launch(*id.network.workload, id.streams))
      continue;
    samples[network_kind(data, id.path)].push_back(
        {id.path, &main_format(id), std::move(*steps), model.trip_us(start_of(id.path), id.streams),
         runs_step_by_step(data.traits(id.path)) ? 0
                                                 : model.trip_us({.trip = {0, 1, 1}}, id.streams),
         timing.time_us});
  }
  if (samples.empty()) return {};
  const Eigen::MatrixXd likeness = support_likeness();
  std::map<bool, NetworkSide> by_offload;
  NetworkFits fits;
  for (auto& [kind, all] : samples) {
    std::vector<NetworkSample> some;
    for (std::size_t i = 0; i < all.size(); i += (all.size() - 1) / most_network_samples + 1)
      some.push_back(std::move(all[i]));
    fits.merge(fit_kind(data, likeness, by_offload[is_offload(kind)], std::move(some), paths[kind],
                        start_of(kind)));
  }
  for (auto& [key, fit] : fits) by_offload.at(is_offload(key.first)).bound(fit, key.second);
  return fits;
}

}  // namespace breakeven
