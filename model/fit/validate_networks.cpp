// How well the model predicts networks that it never saw, and what following it costs.
#include <algorithm>
#include <set>

#include "model/advise/workload_advice.h"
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

double fastest_of_side(const MeasuredTimes& times, bool offload) {
  double least_us = HUGE_VAL;
  for (const auto& [path, time_us] : times) {
    if (is_offload(path) == offload) least_us = std::min(least_us, time_us);
  }
  return least_us;
}

void add_question(Regret& regret, const MeasuredTimes& times, Verdict verdict, bool offloads,
                  double taken_us) {
  const double other_us = fastest_of_side(times, !offloads);
  const double loss = taken_us / std::min(fastest_of_side(times, offloads), other_us) - 1;
  regret.mean += (loss - regret.mean) / ++regret.questions;
  if (verdict != Verdict::too_close)
    regret.worst_confident = std::max(regret.worst_confident, taken_us / other_us - 1);
}

// The totals name no one path, so each side is taken at its best. Only `offload` leaves the CPU.
void judge_totals(Regret& regret, const Profile& profile, const Workload& workload, int streams,
                  MeasuredTimes times, std::optional<bool> pays_as_a_network) {
  std::erase_if(times, [&](const auto& item) {
    const PathTraits traits = profile.data().traits(item.first);
    return traits.chain || traits.fused;
  });
  if (std::isinf(fastest_of_side(times, true) + fastest_of_side(times, false))) return;
  Usage usage;
  for (const auto& [path, time_us] : times) usage.paths.push_back(path);
  WorkloadAdvice advice = advise_workload(profile, workload, usage, streams);
  if (!advice.offloaded) return;
  temper_totals(advice, pays_as_a_network);
  const bool offloads = advice.verdict == Verdict::offload;
  add_question(regret, times, advice.verdict, offloads, fastest_of_side(times, offloads));
}

void hold_out_network(NetworkValidation& validation, const Profile& profile,
                      const TimedNetwork& network, const std::set<std::string>& hidden) {
  const NetworkModel model(profile, {}, *network.id.workload, hidden);
  if (!model.is_calibrated()) return;
  validation.names.push_back(network.id.name);
  for (auto [streams, measured] : network.by_streams) {
    std::vector<NetworkTime> times = model.times(streams);
    std::erase_if(times, [&, &all = measured](const NetworkTime& each) {
      return !all.contains(each.time.path);
    });
    for (const NetworkTime& each : times) {
      validation.held_out.push_back({network_case(each.time.path, network.id, streams),
                                     measured.at(each.time.path), each.time});
    }
    const auto cpu = side_leader(profile.data(), times, false);
    const auto offload = side_leader(profile.data(), times, true);
    if (!cpu || !offload) continue;
    const bool offloads = offload->time.time_us < cpu->time.time_us;
    add_question(validation.answer, measured, compare_network_times(cpu->time, offload->time),
                 offloads, measured.at((offloads ? offload : cpu)->time.path));
    judge_totals(validation.call_by_call, profile, *network.id.workload, streams, measured,
                 call_by_call_pays(profile.data(), times));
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
  Results any_device = results;
  any_device.machine.device_type.clear();  // the regret is about times, whatever the device is
  const Profile profile = fit_profile(any_device);
  std::set<const WeightFormat*> users_formats;
  for (const std::string& name : users)
    users_formats.insert(&main_format(*networks.at(name).id.workload));
  NetworkValidation validation;
  for (const auto& [name, network] : networks) {
    const bool together = users.size() < networks.size() &&
                          users_formats.contains(&main_format(*network.id.workload));
    if (together && !users.contains(name)) continue;
    hold_out_network(validation, profile, network, together ? users : std::set{name});
  }
  return validation.held_out.empty() ? std::nullopt : std::optional(std::move(validation));
}

}  // namespace breakeven
