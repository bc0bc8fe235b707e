// The one predictor of a workload's time: its own measurements where it has any, else the model.
#pragma once

#include "model/predict/network.h"
#include "model/predict/runtime.h"

namespace breakeven {

class WorkloadModel {
 public:
  /// Throws InputError where `usage` or the workload makes no sense.
  WorkloadModel(const Profile& profile, const Workload& workload, const Usage& usage,
                int asked_streams = 1);

  /// Null unless the workload is a model, whose paths and times are then all this one's.
  [[nodiscard]] const RuntimeModel* runtime() const { return runtime_ ? &*runtime_ : nullptr; }
  /// Whether the times are of LPCNet's whole frames, which no model extends.
  [[nodiscard]] bool has_frames() const { return has_frames_; }
  /// The times of this very work on a path, by its own count of streams. Null without any.
  [[nodiscard]] const SizeCurve* measured(const std::string& path) const;

  [[nodiscard]] bool fits_host(double streams) const;
  [[nodiscard]] bool fits_device(double streams) const;

  /// One period. Empty where the path has no data for the workload, or no room for it.
  [[nodiscard]] std::optional<PathTime> time(const std::string& path, int streams) const;
  /// On every path that `usage` allows.
  [[nodiscard]] std::vector<PathTime> times(int streams) const;

 private:
  void gather_measurements(const Usage& usage);
  [[nodiscard]] std::optional<PathTime> predicted(const std::string& path, double streams) const;
  [[nodiscard]] std::optional<PathTime> as_timed(const std::string& path, int streams) const;
  [[nodiscard]] std::optional<double> upload_us(const std::string& path, int streams) const;

  Profile profile_;
  Workload workload_;
  double weight_bytes_;
  double vector_bytes_;
  int cores_;
  double one_core_share_;
  NetworkModel network_;
  /// With the caller's reuse of the weights; empty where that is unlimited.
  std::optional<NetworkModel> reloaded_;
  std::optional<RuntimeModel> runtime_;
  bool has_frames_ = false;
  std::vector<std::string> paths_;
  std::map<std::string, SizeCurve> measured_;
  /// The threaded paths whose measurements had just the asked cores.
  std::set<std::string> timed_on_fewer_cores_;
};

}  // namespace breakeven
