// What a reader of an answer should also know. The model finds it, and report/ words it.
#pragma once

#include <string>
#include <vector>

#include "breakeven/weight_format.h"

namespace breakeven {

struct Finding {
  /// Each says what it has for `names` and `values`. Times are in µs.
  enum class Kind {
    // Of the run.
    run_note,  ///< the run's own sentence
    unknown_device_type,
    no_offload,
    device_is_cpu,
    persistent_not_tried,  ///< the skip reason, if any
    threads_had_one_core,  ///< the cores that the run counted
    noisy,                 ///< the spread of repetitions
    inaccurate,            ///< the median error; has a format
    // Of the question.
    fewer_cores_not_timed,  ///< the cores asked for
    threads_keep_weights,
    frames_keep_weights,
    upload_not_measured,
    only_each_call_measured,
    // Of a shape, or of some of a workload's layers.
    extrapolated,          ///< the paths
    batches_not_measured,  ///< the paths
    passed_over,           ///< the faster path, and the one advised
    columns_overlap,
    too_few_offloads,  ///< has a format
    only_threads_win_batch,
    only_persistent_wins,
    persistent_keeps_weights,
    only_in_place_wins,
    in_place_would_win,
    pace_on_other_paths,
    offload_wins_at_pace,
    cpu_wins_at_pace,
    // Of a workload.
    pace_undoes_winner,  ///< the CPU and the offload paced, then both in a hot loop
    only_a_mix_pays,     ///< the mix, and the CPU
    network_undoes_winner,
    only_round_trips_timed,
    hot_loops_only,  ///< the bytes of weights
    derived_shapes,
    networks_not_timed,  ///< has a format
    network_refused,     ///< the error
    exceeds_host,        ///< the bytes of weights, and of memory
    exceeds_device,      ///< the same, and of its largest buffer
    exceeds_any_device,  ///< the same, where the profile does not know the device's memory
  };

  Kind kind;
  std::vector<std::string> names;
  std::vector<double> values;
  /// The layers that it is about, where that is not all.
  std::vector<std::string> layers;
  const WeightFormat* format = &float32_format();
};

using Findings = std::vector<Finding>;

}  // namespace breakeven
