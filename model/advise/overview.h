// All that a profile says on one question about a workload, with its one conclusion.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "model/advise/network_advice.h"
#include "model/advise/sharing.h"
#include "model/advise/streams.h"
#include "model/advise/workload_advice.h"
#include "model/predict/selector.h"

namespace breakeven {

struct Question {
  Workload workload = lpcnet_workload();
  Usage usage;
  int streams = 1;
};

/// The few ways to run a product that a reader needs to tell apart.
namespace way {
enum Index : std::size_t { upstream, one_core, all_cores, launch, persistent, count };
}  // namespace way

/// The best time of each. All cores have one only where they beat one core.
using WayTimes = std::array<std::optional<PathTime>, way::count>;

/// The CPU against the best offload that an ordinary program can adopt.
struct Conclusion {
  Verdict verdict = Verdict::no_gpu;
  /// What the times are of: the layers' own, added up for a second or a pass; one period of the
  /// network; or LPCNet's whole frame.
  enum class Basis { layers, network, frame } basis = Basis::layers;
  /// Whether only some of the layers are offloaded.
  bool mixed = false;
  /// A sum has the path of its heaviest layer.
  PathTime cpu;
  std::optional<PathTime> offload;
  Crossover gpu_wins_from;

  [[nodiscard]] const PathTime& best() const {
    return verdict != Verdict::no_gpu && offload && offload->time_us < cpu.time_us ? *offload : cpu;
  }
};

/// One path over the count of streams, for the frame or the network that a conclusion rests on.
struct StreamCurve {
  std::string path;
  std::optional<HeldStreams> held;
  std::vector<std::pair<int, PathTime>> times;
};

/// The side n from which offloading a dense n x n matrix pays.
Crossover square_side(const Profile& profile, const Usage& usage, const WeightFormat& format);

struct Overview {
  /// Throws InputError, naming the layer, where no CPU path has data for one.
  Overview(const Profile& of, const Question& asked);

  Profile profile;
  Question question;
  /// The workload's, the one with the most multiply-adds first.
  std::vector<const WeightFormat*> formats;
  /// The question's usage without the persistent kernel, which few programs can adopt; and that
  /// on one core.
  Usage ordinary;
  Usage one_core;
  /// Call by call. The second lets the persistent kernel compete, where it can.
  WorkloadAdvice advice;
  std::optional<WorkloadAdvice> persistent;
  std::optional<FrameAdvice> frame;
  NetworkAdvice network;
  Conclusion conclusion;
  std::vector<SharingEvidence> sharing;

  /// Whether there is an offload, and it is not to a CPU.
  [[nodiscard]] bool has_gpu() const {
    return !is_other_than_gpu(profile.device_type()) && profile.data().has_offload();
  }
  /// Fastest first at the asked count. Empty where the conclusion rests on single layers.
  [[nodiscard]] std::vector<StreamCurve> stream_curves() const;
  /// The path of one side that holds the most streams.
  [[nodiscard]] std::optional<StreamCurve> best_for_many(bool offload) const;
  /// What those curves leave out.
  [[nodiscard]] Findings stream_findings() const;
  [[nodiscard]] WayTimes ways(const Shape& shape) const;
  /// What is said of matrices in general is said of this format.
  [[nodiscard]] const WeightFormat& main_format() const { return *formats.front(); }
  [[nodiscard]] Crossover square_side(const Usage& usage) const {
    return breakeven::square_side(profile, usage, main_format());
  }
  /// The layers that take the most CPU time, one for each shape, in the workload's order.
  [[nodiscard]] std::vector<const LayerAdvice*> heaviest_layers(std::size_t most) const;

 private:
  PathSelector asked_;
  PathSelector ordinary_;
  PathSelector one_core_;
};

/// `usage` as an ordinary program would have it: without the persistent kernel, if others offload.
Usage ordinary_usage(const Profile& profile, const Usage& usage);

}  // namespace breakeven
