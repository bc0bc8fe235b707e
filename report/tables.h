// The figures behind an answer, for --verbose and for the report alike.
#pragma once

#include "model/advise/explain.h"
#include "model/fit/validate.h"
#include "report/overview.h"
#include "report/page.h"

namespace breakeven {

/// Every path's time, where the offload's goes, and what would change the answer.
void write_shape_tables(const Profile& profile, const Shape& shape, const Usage& usage, Page& page);

/// The layers that take the most CPU time, at most `most`, and their single calls.
void write_layer_tables(const Overview& overview, std::size_t most, Page& page);
/// Each path's time for one period or pass.
void write_streams_table(const Overview& overview, Page& page);
void write_crossover_table(const Overview& overview, Page& page);
void write_sharing_table(const std::vector<SharingEvidence>& modes, Page& page);

/// The best offload of one call, split into its parts.
struct SplitCall {
  std::string call;
  PathTime offload;
  PathTime cpu;
  Breakdown parts;
};

/// The heaviest layers, then for contrast, where they are within the measured range: a batch, a
/// large matrix, and weights that are uploaded in each call.
std::vector<SplitCall> split_calls(const Overview& overview);
void write_breakdown_table(const std::vector<SplitCall>& calls, Page& page);

/// All of the above that are about a workload.
void write_workload_tables(const Overview& overview, Page& page);

/// A large matrix and the crossover in each format, then the built-in quantised workloads. `usage`
/// is that of an ordinary program.
void write_format_tables(const Profile& profile, const Usage& usage, Page& page);

/// In units that a person can check against a data sheet.
void write_parameter_tables(const Profile& profile, Page& page);

void write_accuracy_table(const Validation& validation, Page& page);

/// That, each path's accuracy, and the widest misses.
std::string validation_text(const Validation& validation);

}  // namespace breakeven
