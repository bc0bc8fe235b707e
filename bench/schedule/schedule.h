// What `breakeven run` measures, most important first.
#pragma once

#include "bench/suite/formats.h"
#include "bench/suite/grid.h"
#include "bench/supervise/supervisor.h"
#include "breakeven/profile.h"
#include "cases/workload.h"

namespace breakeven {

/// The time for measuring, and for the fit, the validation and the plots after it.
SupervisorOptions run_time_limits(bool quick);

/// Throws InputError for a layer that this machine's memory cannot hold.
void require_memory(const Workload& workload);

/// The count of `like`'s frame or network that tells most about its path's limit; empty where that
/// is known to 2%.
std::optional<Case> next_stream_count(const ResultsLog& log, const Case& like, bool first_step);

/// Each stage may take a share of the time that is left, so a slow start shortens all of them
/// alike, and what a stage does not use goes to the later ones.
class Schedule {
 public:
  /// It measures float32, the formats of the built-in workloads and of this one, and `asked`.
  Schedule(Supervisor& supervisor, const Workload& workload, Formats asked, bool quick);
  void measure() { quick_ ? quick_run() : full_run(); }

 private:
  /// The variants are `weights:each_call` and `io:in_place`. The plain cases compete for the
  /// verdict, so those of a shape are timed together.
  enum Part { plain, variants };

  void quick_run();
  void full_run();
  void compile_ahead(double share);
  void own_workload(const Catalog& paths, double layers_share, double network_share);
  void tell_once(const std::string& key, const std::string& sentence);

  // matrices.cpp
  static Cases part_of(Cases cases, Part part);
  [[nodiscard]] Cases by_speed(const Shape& shape, bool offload) const;
  [[nodiscard]] std::set<std::string> lead_paths() const;
  [[nodiscard]] Catalog format_paths() const;
  [[nodiscard]] Effort grid_effort(Part part) const;
  [[nodiscard]] Effort layer_effort(Part part) const;
  void sizes(const std::string& stage, const Cases& cases, Part part, double share);
  void lpcnet_layers(Part part, double share);
  void workload_layers(const Catalog& paths, double share);
  void grid(int layer, Part part, double share);
  void format_grid(const Formats& formats, int layer, Part part, double share);
  void host_formats(double grid_share, double networks_share);
  void slow_starters(double share);
  void paced(double share);
  void crossings(double share);

  // memory.cpp
  void ask_fit(const std::function<void(const Profile&)>& ask) const;
  [[nodiscard]] Catalog with_best_memory_mode(const Catalog& paths) const;
  void probes(double share);
  void sharing();
  void cold_weights(const Catalog& paths, bool brief, double share,
                    const WeightFormat& format = float32_format());
  void fewer_cores(double share);

  // stream_counts.cpp
  [[nodiscard]] Catalog leading_paths(const Catalog& paths) const;
  void frame_ladder(double share);
  void networks(const Catalog& paths, const std::vector<int>& counts, bool brief, double share,
                const WeightFormat& format = float32_format());
  void workload_ladder(const Catalog& paths, double share);
  void short_ladder(const Case& work, double share);
  void near_break_even(double share);
  void stream_limits(const Case& work, int steps, double share);

  Supervisor& supervisor_;
  const ResultsLog& log_;
  const Workload& workload_;
  bool quick_;
  /// One for each of the workload's shapes, those with the most work first.
  std::vector<Step> layers_;
  /// LPCNet's frame or the user's network, and the networks that the run answers for beside it.
  Case own_ = lpcnet_frame_case;
  Cases built_ins_;
  /// Beside float32: the formats that the user or the workload asks for, and all.
  Formats asked_;
  Formats others_;
  Catalog paths_;
  Catalog hosts_;
  Catalog slow_starters_;
  bool has_offload_ = false;
  bool has_gpu_;
};

}  // namespace breakeven
