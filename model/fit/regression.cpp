#include "model/fit/regression.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numbers>
#include <numeric>

#include "support/lists.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int basic_terms = breakeven_further_products + 1;
constexpr double huber_doublings = 0.12;
/// No cache or kernel sets one shape this far apart from both its law and its neighbours.
constexpr double outlier_doublings = 1.6;

// No other shape says anything of a single row, so one of them is enough for its term.
bool is_basic(int term) { return term < basic_terms || term == breakeven_row_products; }

struct Solution {
  std::vector<int> terms;
  VectorXd coefficients;
  double squares = 0;
};

// Weighted least squares over a subset of the terms, through the normal equations.
class SubsetProblem {
 public:
  SubsetProblem(MatrixXd design, const VectorXd& target)
      : norms_(design.colwise().norm().transpose()),
        points_(static_cast<double>(design.rows())),
        total_(target.squaredNorm()) {
    for (int term = 0; term < breakeven_terms; ++term) {
      if (norms_[term] > 0) design.col(term) /= norms_[term];
      // A term that only one or two points feel would just fit their noise.
      const double support = design.col(term).cwiseAbs().sum();
      usable_.at(term) = norms_[term] > 0 && (is_basic(term) || support * support >= 2.5);
    }
    gram_ = design.transpose() * design;
    gram_.diagonal().array() += 1e-9;
    moments_ = design.transpose() * target;
  }

  // Adds the best term, or drops the worst, for as long as that lowers `cost`.
  [[nodiscard]] Terms solve() const {
    // Shapes of equal rows cannot tell the weights from the input, nor those of equal cols from the
    // output. The weights start, and so stay, since they grow with both.
    Solution best{.squares = total_};
    if (usable_.at(breakeven_weight_bytes)) best = solve_non_negative({breakeven_weight_bytes});
    for (const int offered : {basic_terms, int{breakeven_terms}}) {
      for (bool improved = true; improved;) {
        improved = false;
        const std::vector<int> chosen = best.terms;
        for (int term = 0; term < offered; ++term) {
          if (!usable_.at(term)) continue;
          std::vector<int> terms = chosen;
          if (std::erase(terms, term) == 0) terms.push_back(term);
          Solution tried = solve_non_negative(std::move(terms));
          if (cost(tried) < cost(best) - 1e-6) {
            best = std::move(tried);
            improved = true;
          }
        }
      }
    }
    Terms law{};
    for (int i = 0; i < std::ssize(best.terms); ++i) {
      const int term = best.terms[i];
      law.at(term) = static_cast<float>(std::min(best.coefficients[i] / norms_[term], max_time_us));
    }
    return law;
  }

 private:
  // The Bayesian information criterion, with a steeper price for terms as the points run out. No
  // timing is better than 1%, so a closer fit earns nothing.
  [[nodiscard]] double cost(const Solution& solution) const {
    const auto count = static_cast<double>(solution.terms.size());
    const double extra =
        count - static_cast<double>(std::ranges::count_if(solution.terms, is_basic));
    if (extra > 0 && 2 * count > points_) return HUGE_VAL;
    return points_ * std::log(std::max(solution.squares, 0.0) / points_ + 1e-4) + 0.1 * count +
           extra * (std::log(points_) + 2) * points_ / std::max(points_ - count, 1.0);
  }

  [[nodiscard]] Solution solve_non_negative(std::vector<int> terms) const {
    while (!terms.empty()) {
      const VectorXd moments = moments_(terms);
      const MatrixXd gram = gram_(terms, terms);
      const VectorXd coefficients = gram.llt().solve(moments);
      Eigen::Index lowest = 0;
      if (coefficients.minCoeff(&lowest) > 0 && coefficients.allFinite()) {
        return {std::move(terms), coefficients, total_ - coefficients.dot(moments)};
      }
      terms.erase(terms.begin() + lowest);
    }
    return {.squares = total_};
  }

  VectorXd norms_;
  double points_;
  double total_;
  std::array<bool, breakeven_terms> usable_{};
  MatrixXd gram_;
  VectorXd moments_;
};

double robust_weight(double error_doublings) {
  const double size = std::abs(error_doublings);
  if (size <= huber_doublings) return 1;
  return huber_doublings / size * (size > outlier_doublings ? 0.1 : 1);
}

// The measured times, but none far below those of its neighbours in size: weighting by a time that
// is much too short would hand that point the whole fit.
std::vector<double> starting_times_us(const std::vector<Observation>& observations) {
  std::vector<std::pair<double, std::size_t>> by_size;
  by_size.reserve(observations.size());
  for (const Observation& seen : observations) {
    by_size.emplace_back(std::accumulate(seen.terms.begin(), seen.terms.begin() + basic_terms, 0.0),
                         by_size.size());
  }
  std::sort(by_size.begin(), by_size.end());
  std::vector<double> times_us(observations.size());
  for (std::size_t rank = 0; rank < by_size.size(); ++rank) {
    const std::size_t reach = std::min({std::size_t{2}, rank, by_size.size() - 1 - rank});
    std::vector<double> near_us;
    for (std::size_t other = rank - reach; other <= rank + reach; ++other) {
      near_us.push_back(observations[by_size[other].second].time_us);
    }
    const double own_us = near_us[reach];
    const double usual_us = median(near_us);
    times_us[by_size[rank].second] = own_us < usual_us / 4 ? usual_us : own_us;
  }
  return times_us;
}

// A knee beyond the data could not be told from a plain slope, and would bend every extrapolation.
bool is_within_reach(int term, const std::vector<Observation>& observations) {
  if (term < breakeven_weights_past) return true;
  // At its knee, half of the bytes spill.
  const double reached = knee_of(term) / (term < breakeven_products_until ? 2 : 1);
  const auto is_past = [&](const Observation& seen) { return seen.terms.at(term) >= reached; };
  return std::ranges::count_if(observations, is_past) >= 2;
}

Smoothing ridge(MatrixXd likeness, const VectorXd& errors, const VectorXd& noise) {
  likeness.diagonal() += noise;
  const MatrixXd root_inverse =
      likeness.llt().matrixL().solve(MatrixXd::Identity(errors.size(), errors.size()));
  const VectorXd pulls = root_inverse.transpose() * (root_inverse * errors);
  Smoothing result{.pulls = {pulls.begin(), pulls.end()}};
  for (Eigen::Index i = 0; i < errors.size(); ++i) {
    result.held_out.push_back(errors[i] - pulls[i] / root_inverse.col(i).squaredNorm());
  }
  return result;
}

}  // namespace

std::vector<double> errors_of(const Terms& law, const std::vector<Observation>& observations) {
  return transformed(observations, [&](const Observation& seen) {
    return std::log2(seen.time_us / breakeven_law(law.data(), seen.terms.data(), seen.base_us));
  });
}

// Gauss-Newton on the logarithm. The first round weights by the measured time, under which a slow
// outlier can be wrong by at most 100%.
Terms fit_law(const std::vector<Observation>& observations) {
  constexpr int rounds = 4;
  const std::vector<double> start_us = starting_times_us(observations);
  Terms law{};
  MatrixXd design(std::ssize(observations), int{breakeven_terms});
  VectorXd target(design.rows());
  for (int round = 0; round < rounds; ++round) {
    for (Eigen::Index i = 0; i < design.rows(); ++i) {
      const Observation& seen = observations[i];
      const double around_us =
          round == 0 ? start_us[i] : breakeven_law(law.data(), seen.terms.data(), seen.base_us);
      const double error = std::log2(seen.time_us / around_us);
      const double weight = std::sqrt(seen.trust * robust_weight(error)) / around_us;
      design.row(i) =
          weight * Eigen::RowVectorXf::Map(seen.terms.data(), breakeven_terms).cast<double>();
      const double step = std::max(error * std::numbers::ln2, -0.9);
      target[i] = weight * (around_us * (1 + step) - seen.base_us);
    }
    for (int term = 0; term < breakeven_terms; ++term) {
      if (!is_within_reach(term, observations)) design.col(term).setZero();
    }
    law = SubsetProblem(design, target).solve();
  }
  return law;
}

std::optional<Line> transfer_line(const ProfileData& data, const std::string& path,
                                  Direction direction) {
  static_assert(breakeven_fixed == 0 && breakeven_input_bytes == 1);
  std::vector<Observation> observations;
  for (const auto& [bytes, time_us] : data.probes(Operation::transfer, path, direction))
    observations.push_back({.terms = {1, static_cast<float>(bytes)}, .time_us = time_us});
  if (observations.size() < 2) return {};
  const Terms law = fit_law(observations);
  return Line{law[breakeven_fixed], law[breakeven_input_bytes]};
}

Smoothing smooth_errors(const std::vector<double>& likeness, const std::vector<double>& errors,
                        const std::vector<double>& trusts,
                        std::initializer_list<double> noise_levels) {
  const Eigen::Index size = std::ssize(errors);
  const MatrixXd matrix = Eigen::Map<const MatrixXd>(likeness.data(), size, size);
  const VectorXd target = Eigen::Map<const VectorXd>(errors.data(), size);
  VectorXd noise(size);
  // A point that the others miss by far more than usual gets less say.
  const auto distrust = [&](const VectorXd& expected) {
    const Eigen::ArrayXd misses = (target - expected).array().abs();
    const double usual = std::max(3 * median({misses.begin(), misses.end()}), huber_doublings);
    noise = (misses > outlier_doublings).select(1e4, (misses / usual).max(1.0).square()) /
            Eigen::ArrayXd::Map(trusts.data(), size);
  };
  distrust(VectorXd::Zero(size));
  distrust(VectorXd::Map(ridge(matrix, target, 0.1 * noise).held_out.data(), size));

  Smoothing best;
  double least = HUGE_VAL;
  for (const double level : noise_levels) {
    Smoothing tried = ridge(matrix, target, level * noise);
    double loss = 0;
    for (Eigen::Index i = 0; i < size; ++i) {
      loss += std::min(std::abs(errors[i] - tried.held_out[i]), outlier_doublings);
    }
    if (best.pulls.empty() || loss < least) {
      least = loss;
      best = std::move(tried);
    }
  }
  return best;
}

}  // namespace breakeven
