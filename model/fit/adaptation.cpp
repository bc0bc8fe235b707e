#include "model/fit/adaptation.h"

#include <Eigen/Cholesky>
#include <algorithm>

namespace breakeven {
namespace {

namespace cost {
enum Kind { trip, vectors, reading, spilling, arithmetic, filling, kinds };
}  // namespace cost

using Factors = Eigen::Matrix<double, cost::kinds, 1>;
using FactorMatrix = Eigen::Matrix<double, cost::kinds, cost::kinds>;

// In log2 units: how far a measurement usually lies from a good law.
constexpr double usual_miss = 0.15;

cost::Kind kind_of_cost(int term) {
  if (term == breakeven_fixed || term == breakeven_batch_setup) return cost::trip;
  if (is_overhead(term)) return cost::vectors;
  if (term >= breakeven_products_until) return cost::filling;
  if (term >= breakeven_weights_past) return cost::spilling;
  const bool of_batches =
      term == breakeven_further_products || term == breakeven_batch_weight_bytes;
  return of_batches ? cost::arithmetic : cost::reading;
}

// In log2 units: how far each kind of cost is expected to move from one format to another. A byte
// from a far cache costs about the same whatever it holds.
Factors leeway(bool device) { return {device ? 0.15 : 1, device ? 0.3 : 1, 1, 0.5, 2, 1}; }

// Threads and work-groups share out bytes, so narrower weights fill them only with more products.
Terms in_new_format(const Loan& loan) {
  Terms law = loan.law;
  law[breakeven_columns] *=
      static_cast<float>(loan.from->block_cols) / static_cast<float>(loan.to->block_cols);
  if (loan.to->is_quantised) law[breakeven_unaligned_bytes] = 0;
  if (loan.from->bytes >= 4 * loan.to->bytes) {
    std::shift_right(law.begin() + breakeven_products_until, law.end(), 1);
    law[breakeven_products_until] = 0;
    for (int term = breakeven_products_until; term < breakeven_terms; ++term) law.at(term) /= 4;
  }
  return law;
}

// Gauss-Newton on the logarithms of the factors, each drawn towards 0, under a Huber loss.
SpentLaw scaled_by_kind(const Terms& lent, const Factors& prior_spread,
                        const std::vector<Observation>& observations) {
  constexpr int rounds = 12;
  const Factors pull = (usual_miss / prior_spread.array()).square();
  Factors logs = Factors::Zero();
  SpentLaw scaled{lent};
  for (int round = 0; round < rounds; ++round) {
    FactorMatrix gram = FactorMatrix::Zero();
    Factors moments = -pull.cwiseProduct(logs);
    const std::vector<double> misses = errors_of(scaled.law, observations);
    for (const Observation& seen : observations) {
      Factors shares = Factors::Zero();
      for (int term = 0; term < breakeven_terms; ++term) {
        shares[kind_of_cost(term)] += double{scaled.law.at(term)} * seen.terms.at(term);
      }
      shares /= breakeven_law(scaled.law.data(), seen.terms.data(), seen.base_us);
      const double miss = misses[&seen - observations.data()];
      const double weight = seen.trust * usual_miss / std::max(std::abs(miss), usual_miss);
      gram += weight * shares * shares.transpose();
      moments += weight * miss * shares;
    }
    const auto solver = FactorMatrix(gram + FactorMatrix(pull.asDiagonal())).llt();
    logs += solver.solve(moments).cwiseMax(-1).cwiseMin(1);
    scaled.parameters = solver.solve(gram).trace();
    for (int term = 0; term < breakeven_terms; ++term) {
      scaled.law.at(term) = static_cast<float>(
          std::min(lent.at(term) * std::exp2(logs[kind_of_cost(term)]), max_time_us));
    }
  }
  return scaled;
}

// Generalised cross-validation: the mean square of the misses that unseen shapes should have.
double unseen_squares(const SpentLaw& fitted, const std::vector<Observation>& observations) {
  constexpr double best_miss = 0.03;
  constexpr double outlier_miss = 1;
  const auto count = static_cast<double>(observations.size());
  double squares = best_miss * best_miss;
  const std::vector<double> misses = errors_of(fitted.law, observations);
  for (std::size_t i = 0; i < misses.size(); ++i)
    squares +=
        observations[i].trust * std::pow(std::min(std::abs(misses[i]), outlier_miss), 2) / count;
  return squares / std::pow(std::max(1 - fitted.parameters / count, 0.1), 2);
}

bool is_felt(const Terms& law, int term, const std::vector<Observation>& observations) {
  constexpr double least_share = 0.05;
  return std::ranges::any_of(observations, [&](const Observation& seen) {
    return law.at(term) * seen.terms.at(term) > least_share * seen.time_us;
  });
}

}  // namespace

bool has_batches(const std::vector<Observation>& observations) {
  return std::ranges::any_of(observations, [](const Observation& seen) {
    return seen.terms[breakeven_further_products] > 0;
  });
}

// Choosing a term among many uses up more than fitting its coefficient does.
SpentLaw chosen_law(const Terms& law) {
  return {law, 1.5 * static_cast<double>(
                         std::ranges::count_if(law, [](float value) { return value > 0; }))};
}

SpentLaw adapt_law(const Loan& loan, const SpentLaw& own,
                   const std::vector<Observation>& observations) {
  const SpentLaw scaled = scaled_by_kind(in_new_format(loan), leeway(loan.device), observations);
  const double ratio = unseen_squares(own, observations) / unseen_squares(scaled, observations);
  const double own_share = 1 / (1 + ratio * ratio);
  SpentLaw mean{.parameters = std::lerp(scaled.parameters, own.parameters, own_share)};
  for (int term = 0; term < breakeven_terms; ++term) {
    // Only the lender knows of a cache that these shapes never outgrew.
    const bool only_lent = kind_of_cost(term) == cost::spilling && own.law.at(term) == 0 &&
                           !is_felt(scaled.law, term, observations);
    mean.law.at(term) = static_cast<float>(
        std::lerp(scaled.law.at(term), own.law.at(term), only_lent ? 0 : own_share));
  }
  // The lender's arithmetic says nothing of this format's.
  if (!has_batches(observations)) {
    for (const int term : {breakeven_further_products, breakeven_batch_weight_bytes})
      mean.law.at(term) = own.law.at(term);
  }
  return mean;
}

}  // namespace breakeven
