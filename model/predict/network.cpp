#include "model/predict/network.h"

#include <algorithm>
#include <set>

#include "model/fit/network_law.h"
#include "model/predict/size_curve.h"

namespace breakeven {
namespace {

// A bare sum of layers leaves out the work between them, and perhaps their cold weights.
constexpr double uncalibrated_factor = 1.5;

void scale_time(PathTime& time, double factor) {
  for (double* time_us : {&time.time_us, &time.low_us, &time.high_us}) *time_us *= factor;
}

using SamplesByLaw = std::map<std::string, std::vector<NetworkSample>>;

SamplesByLaw network_samples(const Profile& profile, const std::set<std::string>& hidden) {
  const ProfileData& data = profile.data();
  const PathSelector selector(profile, {});
  std::map<std::string, NetworkLayers> layers;
  SamplesByLaw samples;
  for (const auto& [id, timing] : data.cases) {
    if (id.operation != Operation::network || !is_plain_loop(id) ||
        hidden.contains(id.network.name))
      continue;
    const Workload& workload = *id.network.workload;
    const NetworkLayers& own =
        layers.try_emplace(id.network.name, selector, workload).first->second;
    if (id.streams > own.most_streams()) continue;
    if (auto point = network_point(data, own, workload, id.path, id.streams)) {
      samples[network_law_key(data, id.path)].push_back({std::move(*point), timing.time_us});
    }
  }
  return samples;
}

// A persistent kernel holds one matrix, and the others only show what a kernel gains.
bool can_run_networks(const PathTraits& traits) {
  if (traits.device) return traits.memory_mode || traits.chain || traits.fused;
  return !traits.scalar && !traits.upstream && traits.alias_of.empty();
}

}  // namespace

NetworkModel::NetworkModel(const Profile& profile, const Usage& usage, const Workload& workload,
                           const std::set<std::string>& hidden)
    : profile_(profile),
      workload_(workload),
      cores_(usage.cores),
      one_core_share_(one_core_share(profile.data(), std::max(usage.cores, 0))),
      layers_(PathSelector(profile, {.working_set = usage.working_set}), workload) {
  const ProfileData& data = profile.data();
  const PathSelector asked(
      profile, {.reuse = usage.reuse, .cores = usage.cores, .working_set = usage.working_set});
  if (std::isfinite(usage.reuse)) reloaded_.emplace(asked, workload);

  std::set<std::string> known;
  for (const Curve& curve : data.curves) known.insert(curve.key.path);
  std::map<std::string, std::int64_t> widest_timed;
  for (const auto& [id, timing] : data.cases) {
    if (id.operation != Operation::network || id.pace_us != 0 || hidden.contains(id.network.name))
      continue;
    known.insert(id.path);
    const Workload& timed = *id.network.workload;
    widest_timed[id.path] = std::max(widest_timed[id.path], fused_local_bytes(timed));
    // Beside other weights, the network is not as it was timed.
    if (steps_text(timed) == steps_text(workload) &&
        static_cast<double>(usage.working_set) <= workload.weight_bytes()) {
      measured_[{id.path, id.cores}].emplace(id.streams, timing);
    }
  }
  SamplesByLaw samples = network_samples(profile, hidden);
  is_calibrated_ = !samples.empty();
  for (const auto& [key, own] : samples) {
    knows_format_ = knows_format_ || std::ranges::any_of(own, [&](const NetworkSample& sample) {
                      return sample.point.main_format == &layers_.main_format();
                    });
  }
  std::map<std::string, std::shared_ptr<const NetworkLaw>> by_key;
  for (auto& [key, own] : samples)
    by_key[key] = std::make_shared<const NetworkLaw>(data, std::move(own));
  for (const std::string& path : known) {
    const PathTraits traits = data.traits(path);
    const auto law = by_key.find(network_law_key(data, path));
    if (law != by_key.end()) laws_[path] = law->second;
    // A fused kernel keeps its vectors in local memory, which is known to hold only what it ran.
    const bool too_wide = traits.fused && fused_local_bytes(workload) > widest_timed[path];
    if (can_run_networks(traits) && !too_wide && is_allowed(data, {path}, usage)) {
      paths_.push_back(path);
    }
  }
}

std::map<std::int64_t, Timing> NetworkModel::measured(const std::string& path) const {
  const bool limited = one_core_share_ > 0 && profile_.data().traits(path).threaded;
  const auto found = measured_.find({path, limited ? cores_ : 0});
  if (found == measured_.end() || (reloaded_ && is_offload(path))) return {};
  return found->second;
}

bool NetworkModel::fits_host(double streams) const {
  const auto memory = static_cast<double>(profile_.machine().host_memory_bytes);
  const double vectors =
      2 * sizeof(float) * streams * static_cast<double>(workload_.widest_floats());
  return streams <= most_streams() && (memory == 0 || workload_.weight_bytes() + vectors <= memory);
}

bool NetworkModel::fits_device(double streams) const {
  const DeviceLimits limits = device_limits(profile_.data());
  const double vector = sizeof(float) * streams * static_cast<double>(workload_.widest_floats());
  const auto too_large = [&](const Step& layer) {
    return static_cast<double>(layer.shape.weight_bytes()) > limits.buffer_bytes;
  };
  return workload_.weight_bytes() + 2 * vector <= limits.memory_bytes &&
         vector <= limits.buffer_bytes && std::ranges::none_of(workload_.steps, too_large);
}

std::optional<PathTime> NetworkModel::predicted(const std::string& path, int streams) const {
  const auto law = laws_.find(path);
  if (law != laws_.end()) {
    const auto point = network_point(profile_.data(), layers_, workload_, path, streams);
    if (auto time = point ? law->second->time(*point) : std::nullopt) return time;
  }
  std::optional<PathTime> sum = layers_.sum(path, streams);
  if (sum) sum->high_us *= uncalibrated_factor;
  return sum;
}

// Between and beyond its own measurements, a network keeps their ratio to the prediction.
std::optional<NetworkTime> NetworkModel::on_all_cores(const std::string& path, int streams) const {
  const Approach approach = approach_of(profile_.data().traits(path));
  std::optional<PathTime> time = predicted(path, streams);
  const auto own = measured_.find({path, 0});
  if (own == measured_.end())
    return time ? std::optional(NetworkTime{*time, approach}) : std::nullopt;
  const SizeCurve curve{path, own->second};
  const SizeEstimate joined = curve.at(streams);
  if (joined.time.source == Source::measured)
    return NetworkTime{joined.time, approach, joined.p99_us};
  if (!time) return NetworkTime{joined.time, approach};
  const auto above = curve.points.upper_bound(streams);
  const auto& [fewer, low] = *(above == curve.points.begin() ? above : std::prev(above));
  const auto& [more, high] = *(above == curve.points.end() ? std::prev(above) : above);
  const auto miss = [&](std::int64_t count, const Timing& timing) {
    const auto there = static_cast<double>(count) <= most_streams()
                           ? predicted(path, static_cast<int>(count))
                           : std::nullopt;
    return there ? std::log2(timing.time_us / there->time_us) : 0;
  };
  const double span = std::log2(static_cast<double>(more) / static_cast<double>(fewer));
  const double share = span > 0 ? std::log2(streams / static_cast<double>(fewer)) / span : 0;
  scale_time(*time, std::exp2(std::lerp(miss(fewer, low), miss(more, high), share)));
  if (span > 0) {
    time->low_us = time->time_us * joined.time.low_us / joined.time.time_us;
    time->high_us = time->time_us * joined.time.high_us / joined.time.time_us;
    time->source = Source::model;
  }
  return NetworkTime{*time, approach};
}

// Each period's share of uploading the weights. A chain uploads them as a plain copy does.
std::optional<double> NetworkModel::upload_us(const std::string& path, int streams) const {
  if (!reloaded_ || !is_offload(path)) return 0;
  for (const std::string& like : {path, plain_offload_path()}) {
    const std::optional<PathTime> reloaded = reloaded_->sum(like, streams);
    const std::optional<PathTime> kept = layers_.sum(like, streams);
    if (reloaded && kept) return std::max(0.0, reloaded->time_us - kept->time_us);
  }
  return {};
}

std::optional<NetworkTime> NetworkModel::time(const std::string& path, int streams) const {
  if (!fits_host(streams) || (is_offload(path) && !fits_device(streams))) return {};
  std::optional<NetworkTime> found = on_all_cores(path, streams);
  const std::optional<double> upload = upload_us(path, streams);
  if (!found || !upload) return {};
  double added_us = *upload;
  if (one_core_share_ > 0 && profile_.data().traits(path).threaded) {
    const std::map<std::int64_t, Timing> limited = measured(path);
    if (limited.contains(streams)) {
      const SizeEstimate exact = SizeCurve{path, limited}.at(streams);
      return NetworkTime{exact.time, found->approach, exact.p99_us};
    }
    const std::optional<NetworkTime> alone = on_all_cores(one_core_path(), streams);
    if (!alone) return {};
    added_us = one_core_share_ * std::max(alone->time.time_us - found->time.time_us, 0.0);
  }
  if (added_us == 0) return found;
  add_estimated_time(found->time, added_us);
  found->p99_us.reset();
  return found;
}

std::vector<NetworkTime> NetworkModel::times(int streams) const {
  std::vector<NetworkTime> all;
  for (const std::string& path : paths_) {
    if (std::optional<NetworkTime> found = time(path, streams)) all.push_back(std::move(*found));
  }
  std::ranges::stable_sort(all, {}, [](const NetworkTime& each) { return each.time.time_us; });
  return all;
}

Verdict compare_network_times(const PathTime& cpu, const PathTime& offload) {
  const bool pays = offload.time_us < cpu.time_us;
  const PathTime& fast = pays ? offload : cpu;
  const PathTime& slow = pays ? cpu : offload;
  const double margin =
      std::hypot(std::log(fast.high_us / fast.time_us), std::log(slow.time_us / slow.low_us));
  if (!(std::log(slow.time_us / fast.time_us) > margin)) return Verdict::too_close;
  return pays ? Verdict::offload : Verdict::cpu;
}

std::optional<bool> call_by_call_pays(const ProfileData& data, std::vector<NetworkTime> times) {
  std::erase_if(times, [](const NetworkTime& each) {
    return each.approach == Approach::chain || each.approach == Approach::fused;
  });
  const auto cpu = side_leader(data, times, false);
  const auto offload = side_leader(data, times, true);
  return cpu && offload ? std::optional(offload->time.time_us < cpu->time.time_us) : std::nullopt;
}

// An extrapolated time competes with half of its interval added.
std::optional<NetworkTime> side_leader(const ProfileData& data,
                                       const std::vector<NetworkTime>& times, bool offload) {
  const auto rank = [&](const NetworkTime& each) {
    const PathTime& time = each.time;
    return handicap(data.traits(time.path)) * (time.source == Source::extrapolated
                                                   ? std::sqrt(time.time_us * time.high_us)
                                                   : time.time_us);
  };
  std::optional<NetworkTime> leader;
  for (const NetworkTime& each : times) {
    if (is_offload(each.time.path) == offload && (!leader || rank(each) < rank(*leader)))
      leader = each;
  }
  return leader;
}

}  // namespace breakeven
