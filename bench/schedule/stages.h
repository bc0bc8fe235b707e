// The stages that a run is made of: which cases each measures, and with what effort.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "bench/suite/formats.h"
#include "bench/supervise/supervisor.h"
#include "breakeven/workload.h"

namespace breakeven {

/// Each stage may take a share of the time that is left, so a slow start shortens all of them
/// alike, and what a stage does not use goes to the later ones.
class Stages {
 public:
  /// The variants are `weights:each_call` and `io:in_place`. The plain cases compete for the
  /// verdict, so those of a shape are timed together.
  enum class Part { plain, variants };

  Stages(Supervisor& supervisor, const Workload& workload, Formats asked, bool quick);

  [[nodiscard]] const Catalog& paths() const { return paths_; }
  /// Beside float32: the formats that the user or the workload asks for, and all.
  [[nodiscard]] const Formats& asked_formats() const { return asked_; }
  [[nodiscard]] const Formats& other_formats() const { return others_; }
  [[nodiscard]] std::vector<NetworkId> built_in_networks() const;
  /// Whether the answer is to compare LPCNet's whole frames on the CPU and on a GPU.
  [[nodiscard]] bool sets_frames_against_a_gpu() const;

  void compile_ahead(double share);
  void lpcnet_layers(Part part, double share);
  void quantised_layers(double share);
  /// A user's own, layer by layer and as a whole.
  void workload(const Catalog& paths, double layers_share, double network_share);
  /// The stream counts around the break-even of each workload that the run answers for.
  void near_break_even(double share);
  void stream_limits(int steps, double share);
  void grid(int layer, Part part, double share);
  void format_grid(const Formats& formats, int layer, Part part, double share);
  void format_networks(double cold_share, double networks_share);
  void host_formats(double grid_share, double networks_share);
  void probes(double share);
  void more_transfers(double share);
  void slow_starters(double share);
  void paced(double share);
  void crossings(double share);
  /// What the earlier stages left out, for as long as there is time.
  void remaining_cases();

 private:
  /// Prints the sentence once, and keeps it in the results.
  void tell(const std::string& key, const std::string& sentence);
  void workload_layers(const Catalog& paths, double share);
  /// The frame, or the user's network, without a path or a count of streams.
  [[nodiscard]] Case own_case() const;
  [[nodiscard]] std::set<std::string> lead_paths() const;
  [[nodiscard]] Catalog format_paths() const;
  [[nodiscard]] Effort grid_effort(Part part) const;
  [[nodiscard]] Effort layer_effort(Part part) const;
  [[nodiscard]] Cases by_speed(const Shape& shape, bool offload) const;
  void measure_sizes(const std::string& stage, Cases cases, Part part, double share);

  Supervisor* supervisor_;
  const Workload* workload_;
  std::vector<Step> layers_;
  NetworkId network_;
  Formats asked_;
  Formats others_;
  bool quick_;
  Catalog paths_;
  Catalog slow_starters_;
  bool has_offload_ = false;
};

/// The paths that do not offload.
Catalog host_paths(Catalog paths);

/// The few cases that tell sharing from copying, however little time is left.
void measure_sharing(Supervisor& supervisor, const Catalog& paths);

/// `paths` with only one memory mode: the one in which LPCNet's layers took the least time.
Catalog with_best_memory_mode(Catalog paths, const ResultsLog& log);

/// A few layers that go through copies of their weights, from a core's cache to main memory.
void measure_cold_weights(Supervisor& supervisor, const Catalog& paths, bool quick, double share,
                          const WeightFormat& format = float32_format());

/// The threaded path on 2, 4, 8 and more cores.
void measure_fewer_cores(Supervisor& supervisor, const Catalog& paths, double share);

/// Counts that grow by twos and then by fours, until a frame takes several times its 10 ms.
void measure_frame_ladder(Supervisor& supervisor, const Catalog& paths, bool quick, double share);

/// The grid's networks at these counts, on the paths that a verdict needs most. A single count is
/// measured even where it has times already.
void measure_grid_networks(Supervisor& supervisor, const Catalog& paths,
                           const std::vector<int>& stream_counts, bool quick, double share,
                           const WeightFormat& format = float32_format());

/// A user's network on every path, at counts that grow by fours.
void measure_network_ladder(Supervisor& supervisor, const Catalog& paths, const NetworkId& network,
                            bool quick, double share);

/// The same with less effort, on the leading paths alone.
void measure_short_ladder(Supervisor& supervisor, const Catalog& paths, const NetworkId& network,
                          double share);

/// Each side's fastest paths for `like`'s frame or network, at counts a quarter apart around the
/// one from which the offload has been ahead. None where it always or never was.
Cases cases_near_break_even(const ResultsLog& log, const Case& like);

/// The count of `like`'s frame or network that tells most about its path's limit; empty where that
/// is known to 2%.
std::optional<Case> next_stream_count(const ResultsLog& log, const Case& like, bool first_step);

/// Closes in on the most streams whose p99 is within the period, with 100 periods for each count.
void measure_stream_limits(Supervisor& supervisor, const Catalog& paths, const Case& like,
                           int steps, double share);

}  // namespace breakeven
