#include "model/advise/network_advice.h"

#include <algorithm>

#include "breakeven/error.h"
#include "model/advise/explain.h"
#include "model/advise/search.h"

namespace breakeven {
namespace {

// A network that was never timed is given the tails of the others on its path.
std::vector<double> network_tails(const ProfileData& data, const NetworkModel& model,
                                  const std::string& path, double period_us) {
  std::vector<Timing> timings;
  for (const auto& [streams, timing] : model.measured(path)) timings.push_back(timing);
  if (timings.empty()) {
    for (const auto& [id, timing] : data.cases) {
      if (id.operation == Operation::network && id.path == path) timings.push_back(timing);
    }
  }
  return tail_factors(timings, period_us);
}

NetworkPath network_path(const ProfileData& data, const NetworkModel& model,
                         const NetworkTime& asked, double period_us) {
  constexpr int most_plotted_streams = 4096;
  NetworkPath path{asked};
  const auto time_at = [&](int streams) {
    const std::optional<NetworkTime> found = model.time(asked.time.path, streams);
    return found ? std::optional(found->time) : std::nullopt;
  };
  if (period_us > 0) {
    path.held =
        held_streams(time_at, network_tails(data, model, asked.time.path, period_us), period_us);
  }
  const int last = std::max(most_plotted_streams, path.held ? 2 * path.held->streams : 0);
  for (int streams = 1; streams <= last; streams *= 2) {
    if (const auto time = time_at(streams)) path.curve.emplace_back(streams, *time);
  }
  return path;
}

Crossover network_crossover(const Profile& profile, const NetworkModel& model, int streams) {
  const auto lead = [&](double count) -> std::optional<Lead> {
    const std::vector<NetworkTime> times = model.times(static_cast<int>(count));
    const auto cpu = side_leader(profile.data(), times, false);
    const auto offload = side_leader(profile.data(), times, true);
    if (!cpu || !offload) return {};
    return Lead{std::log2(cpu->time.time_us / offload->time.time_us),
                std::max(cpu->time.source, offload->time.source) == Source::extrapolated};
  };
  const std::optional<double> limit = PathSelector(profile, {}).batch_limit({&model.main_format()});
  if (!limit) return unmeasured_crossover(streams, lead(streams).value_or(Lead{}).doublings > 0);
  return search_crossover({.to = std::max(1.0, std::min(*limit, model.most_streams())),
                           .asked = static_cast<double>(streams),
                           .lead = lead});
}

}  // namespace

NetworkAdvice advise_network(const Profile& profile, const Workload& workload, const Usage& usage,
                             int streams) {
  const ProfileData& data = profile.data();
  const NetworkModel model(profile, usage, workload);
  NetworkAdvice advice{.period_us = workload.period_us, .is_calibrated = model.is_calibrated()};
  const bool has_gpu = !is_other_than_gpu(profile.device_type()) && data.has_offload();
  if (!model.fits_host(streams)) {
    advice.findings.push_back(
        {Finding::Kind::exceeds_host,
         {},
         {workload.weight_bytes(), static_cast<double>(profile.machine().host_memory_bytes)}});
    return advice;
  }
  if (has_gpu && !model.fits_device(streams)) {
    advice.verdict = Verdict::cpu;
    advice.findings.push_back(exceeds_device_finding(profile, workload.weight_bytes()));
  }
  if (model.is_calibrated() && !model.knows_format()) {
    advice.findings.push_back(
        {.kind = Finding::Kind::networks_not_timed, .format = &model.main_format()});
  }
  const std::vector<NetworkTime> times = model.times(streams);
  const auto cpu = side_leader(data, times, false);
  const auto offload = side_leader(data, times, true);
  for (const NetworkTime& time : times) {
    const NetworkPath& path =
        advice.paths.emplace_back(network_path(data, model, time, advice.period_us));
    if (cpu && cpu->time.path == time.time.path) advice.cpu = path;
    if (offload && offload->time.path == time.time.path) advice.offload = path;
  }
  if (!cpu || !offload) return advice;
  if (model.is_calibrated()) advice.call_by_call_pays = call_by_call_pays(data, times);
  advice.gpu_wins_from = network_crossover(profile, model, streams);
  if (has_gpu) advice.verdict = compare_network_times(cpu->time, offload->time);
  return advice;
}

}  // namespace breakeven
