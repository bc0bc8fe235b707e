#include "bench/supervise/costs.h"

#include <algorithm>

#include "bench/suite/footprint.h"
#include "bench/suite/grid.h"
#include "cases/operation.h"
#include "cases/workload.h"

namespace breakeven {
namespace {

// Checking, warming up and timing the phases.
constexpr int calls_in_set_up = 5;

double log_batch_of(const Case& id) {
  if (id.network.workload) return 2 * std::log(id.streams);  // Few streams wait for memory instead.
  return id.shape ? std::log(id.shape->batch()) : 0;
}

// It makes the float64 reference of up to three streams, and compares every call's outputs.
double network_check_seconds(const Case& id) {
  constexpr double seconds_a_product = 1e-9;
  constexpr double seconds_an_output = 1e-9;
  const Workload& workload = *id.network.workload;
  double outputs = 0;
  for (const Step& step : workload.steps)
    outputs += static_cast<double>(step.shape.output_floats()) * step.calls;
  return workload.multiply_adds() * std::min(id.streams, 3) * seconds_a_product +
         outputs * id.streams * seconds_an_output;
}

Case without_size(Case id) {
  if (id.shape) id.shape = Shape::dense(1, 1).with_format(id.shape->format());
  id.user.n = id.bytes = id.working_set = id.streams = id.pace_us = id.cores = 0;
  id.network = {};
  return id;
}

}  // namespace

void CostModel::learn(const Case& id, double call_seconds, double set_up_seconds) {
  known_[without_size(id)].push_back(
      {std::log(work_of(id).size), log_batch_of(id), call_seconds,
       std::max(0.0, set_up_seconds - calls_in_set_up * call_seconds)});
}

std::vector<CostModel::Known> CostModel::neighbours(const Case& id) const {
  const auto found = known_.find(without_size(id));
  if (found == known_.end()) return {};
  const double log_work = std::log(work_of(id).size);
  const double log_batch = log_batch_of(id);
  const auto distance = [&](const Known& known) {
    return std::abs(known.log_work - log_work) + std::abs(known.log_batch - log_batch) / 2;
  };
  std::vector<Known> nearest(std::min<std::size_t>(3, found->second.size()));
  std::ranges::partial_sort_copy(found->second, nearest, {}, distance, distance);
  return nearest;
}

double CostModel::call_seconds(const Case& id) const {
  const std::vector<Known> nearest = neighbours(id);
  if (nearest.empty()) return work_of(id).size * work_of(id).seconds_each;
  const double size = std::exp(nearest[0].log_work);
  const double in_proportion = nearest[0].call_seconds * work_of(id).size / size;
  if (id.streams == 0 || id.network.workload || nearest.size() < 2 || work_of(id).size <= size ||
      nearest[0].log_work == nearest[1].log_work)
    return in_proportion;
  // An offloaded frame is mostly fixed cost, so it follows the line through two counts.
  const double slope =
      (nearest[0].call_seconds - nearest[1].call_seconds) / (size - std::exp(nearest[1].log_work));
  return std::min(in_proportion,
                  nearest[0].call_seconds + std::max(0.0, slope) * (work_of(id).size - size));
}

double CostModel::set_up_seconds(const Case& id) const {
  // The least of the neighbours, and none for a lone one: a path's first cases pay for compiling.
  const std::vector<Known> nearest = neighbours(id);
  double overhead = nearest.size() < 2 ? 0 : HUGE_VAL;
  for (const Known& known : nearest) overhead = std::min(overhead, known.overhead_seconds);
  constexpr double first_touch_seconds_a_byte = 0.3e-9;
  const double check = id.network.workload ? network_check_seconds(id) : 0;
  return calls_in_set_up * call_seconds(id) + 1e-3 +
         std::max(overhead, check + footprint_bytes(id) * first_touch_seconds_a_byte);
}

int CostModel::slices(const Case& id, const Effort& effort) const {
  const int most = is_offload(id.path) ? effort.slices / 2 : effort.slices;
  return static_cast<int>(std::max(1.0, std::min<double>(most, effort.seconds / call_seconds(id))));
}

double CostModel::repetition_seconds(const Case& id, const Effort& effort) const {
  const double call = call_seconds(id);
  const double step = std::max(call, id.pace_us * 1e-6);
  const int pieces = slices(id, effort);
  const double calls =
      std::max(static_cast<double>(effort.least_calls), std::ceil(effort.seconds / pieces / step));
  // Short calls run twice, the second time for their percentiles.
  const double loops = step < 10e-6 ? 1.5 : 1;
  const double rounds = id.working_set != 0 ? 2 * static_cast<double>(weight_copies(id)) * call : 0;
  const double warm_up = std::max({0.2e-3, call, std::min(4 * call, 4e-3), rounds});
  return pieces * (loops * calls * step + warm_up + 0.15e-3);
}

double CostModel::problem_seconds(const Case& id) {
  if (!id.shape) return 0;
  return 1e-9 * (work_of(*id.shape) + 5.0 * static_cast<double>(id.shape->weight_floats()));
}

double affordable_cost(std::vector<double> costs, double seconds) {
  std::sort(costs.begin(), costs.end());
  for (const double cost : costs) {
    seconds -= cost;
    if (seconds < 0) return cost;
  }
  return HUGE_VAL;
}

}  // namespace breakeven
