// Predicting a whole network's time on each path, from its layers and the networks that were timed.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "breakeven/advice.h"
#include "breakeven/workload.h"
#include "cases/workload.h"
#include "model/predict/network_layers.h"

namespace breakeven {

/// One period.
struct NetworkTime {
  PathTime time;
  Approach approach = Approach::cpu;
  /// Only of a measurement.
  std::optional<double> p99_us;
};

struct NetworkLaw;

class NetworkModel {
 public:
  /// Fits a law for each kind of path to the profile's `network` cases. Without any, a network
  /// takes the sum of its layers, on the paths that run it call by call. Throws InputError where
  /// `usage` makes no sense. The cases of the workloads named in `hidden` are not used.
  NetworkModel(const Profile& profile, const Usage& usage, const Workload& workload,
               const std::set<std::string>& hidden = {});

  /// Whether networks were timed, and not only single layers.
  [[nodiscard]] bool is_calibrated() const { return is_calibrated_; }
  /// Whether some of those were mostly of this one's format.
  [[nodiscard]] bool knows_format() const { return knows_format_; }
  [[nodiscard]] const WeightFormat& main_format() const { return layers_.main_format(); }
  /// Those that `usage` allows.
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }
  /// The times of this very network on a path, by streams.
  [[nodiscard]] std::map<std::int64_t, Timing> measured(const std::string& path) const;

  [[nodiscard]] bool fits_host(double streams) const;
  [[nodiscard]] bool fits_device(double streams) const;
  /// Past this many streams a vector is too large for a `Shape`.
  [[nodiscard]] double most_streams() const { return layers_.most_streams(); }

  /// Empty where the path has no data for the network, or no room for it.
  [[nodiscard]] std::optional<NetworkTime> time(const std::string& path, int streams) const;
  /// Fastest first.
  [[nodiscard]] std::vector<NetworkTime> times(int streams) const;

 private:
  [[nodiscard]] std::optional<PathTime> predicted(const std::string& path, int streams) const;
  [[nodiscard]] std::optional<NetworkTime> on_all_cores(const std::string& path, int streams) const;
  [[nodiscard]] std::optional<double> upload_us(const std::string& path, int streams) const;

  Profile profile_;
  Workload workload_;
  int cores_;
  double one_core_share_;
  NetworkLayers layers_;
  /// With the caller's reuse of the weights; empty where that is unlimited.
  std::optional<NetworkLayers> reloaded_;
  bool is_calibrated_ = false;
  bool knows_format_ = false;
  std::vector<std::string> paths_;
  std::map<std::string, std::shared_ptr<const NetworkLaw>> laws_;
  /// By path and limit on cores.
  std::map<std::pair<std::string, int>, std::map<std::int64_t, Timing>> measured_;
};

/// `cpu` or `offload` where the ratio's interval excludes 1. The two sides' laws are fitted apart,
/// so their errors are independent.
Verdict compare_network_times(const PathTime& cpu, const PathTime& offload);

/// Whether a round trip for each layer beats the CPU; empty where either has no time.
std::optional<bool> call_by_call_pays(const ProfileData& data, std::vector<NetworkTime> times);

/// The path to take on one side; empty where that has no time.
std::optional<NetworkTime> side_leader(const ProfileData& data,
                                       const std::vector<NetworkTime>& times, bool offload);

}  // namespace breakeven
