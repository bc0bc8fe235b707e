// How well the model predicts networks that it never saw, and what following it costs.
#include <algorithm>

#include "model/fit/fit.h"
#include "model/fit/validate.h"
#include "model/predict/network.h"

namespace breakeven {
namespace {

/// By path.
using MeasuredTimes = std::map<std::string, double>;

struct TimedNetwork {
  NetworkId id;
  std::map<int, MeasuredTimes> by_streams;
};

void add_question(Regret& regret, const MeasuredTimes& times, const Advice& advice) {
  const double taken_us = times.at(advice.best.path);
  double fastest_us = taken_us;
  double other_us = HUGE_VAL;
  for (const auto& [path, time_us] : times) {
    fastest_us = std::min(fastest_us, time_us);
    if (is_offload(path) != is_offload(advice.best.path)) other_us = std::min(other_us, time_us);
  }
  const double loss = taken_us / fastest_us - 1;
  regret.mean += (loss - regret.mean) / ++regret.questions;
  if (advice.verdict != Verdict::too_close)
    regret.worst_confident = std::max(regret.worst_confident, taken_us / other_us - 1);
}

void hold_out_network(NetworkValidation& validation, const Profile& profile,
                      const TimedNetwork& network, const NetworkFits& fits) {
  if (fits.empty()) return;
  const NetworkModel model(PathSelector(profile, {}), *network.id.workload);
  const std::vector<std::string> paths = profile.data().network_paths();
  validation.names.push_back(network.id.name);
  for (const auto& [streams, measured] : network.by_streams) {
    if (streams > model.most_streams()) continue;
    std::vector<PathTime> times;
    for (const std::string& path : paths) {
      const auto time = measured.contains(path) ? model.time(fits, path, streams) : std::nullopt;
      if (!time) continue;
      times.push_back(*time);
      validation.held_out.push_back(
          {network_case(path, network.id, streams), measured.at(path), *time});
    }
    if (side_leader(times, false) && side_leader(times, true))
      add_question(validation.answer, measured, advice_of(times, true));
  }
}

}  // namespace

std::optional<NetworkValidation> validate_networks(const Results& results) {
  std::map<std::string, TimedNetwork> networks;
  std::set<std::string> users;
  for (const Measurement& measurement : results.measurements) {
    const Case& id = measurement.id;
    if (id.operation != Operation::network || !is_plain_loop(id) ||
        !traits_of(id.path, results.traits).alias_of.empty())
      continue;
    TimedNetwork& network =
        networks.try_emplace(id.network.name, TimedNetwork{id.network}).first->second;
    network.by_streams[id.streams][id.path] = measurement.median_us();
    if (!id.network.name.starts_with(grid_network_prefix)) users.insert(id.network.name);
  }
  if (networks.size() < 2) return {};
  const Profile profile = fit_profile(results);
  const NetworkFits without_users = fit_networks(profile, users);
  std::set<const WeightFormat*> users_formats;
  for (const std::string& name : users)
    users_formats.insert(networks.at(name).id.workload->formats().front());
  NetworkValidation validation;
  for (const auto& [name, network] : networks) {
    const bool together = users.size() < networks.size() &&
                          users_formats.contains(network.id.workload->formats().front());
    if (together && !users.contains(name)) continue;
    hold_out_network(validation, profile, network,
                     together ? without_users : fit_networks(profile, {name}));
  }
  return validation.held_out.empty() ? std::nullopt : std::optional(std::move(validation));
}

}  // namespace breakeven
