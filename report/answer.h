// The answer in plain words: what `run` and `advise` print, and a report opens with.
#pragma once

#include "model/advise/explain.h"
#include "model/advise/model_answer.h"
#include "model/advise/round_trip.h"
#include "report/overview.h"
#include "report/page.h"

namespace breakeven {

struct Wording {
  std::string machine;
  /// "LPCNet, 1 stream: stay on the CPU."
  std::string conclusion;
  std::string reason;
  /// What would change it, then what to keep in mind. The last go first where room is short.
  std::vector<std::string> points;
  /// What was assumed and left out, which goes only when no point is left.
  std::vector<std::string> caveats;

  [[nodiscard]] std::vector<std::string> bullets() const;
};

/// Throws as `advise` does.
Wording shape_wording(const Profile& profile, const Shape& shape, const Usage& usage);

/// `warnings` are on the run, and its profile does not hold them.
Wording workload_wording(const Overview& overview, const Notes& warnings = {});

/// "mobilenet in int8, 4 streams, 2 cores".
std::string subject_text(const Question& question);
/// Its notes become points, and what it assumed and left out caveats.
void add_notes(Wording& wording, const Answer& answer);

// Sentences of the answer that also are the titles of plots.
std::string streams_sentence(const Overview& overview);
std::string capacity_sentence(const Overview& overview);
std::string size_sentence(const Overview& overview);
std::string memory_sentence(const Overview& overview);

/// The whole answer, for a terminal.
Page answer_page(const Wording& answer);
/// At most 25 lines, the last being `footer`.
std::string short_answer_text(Wording answer, const std::string& footer);

// What only a model's answer has.
/// Where each side wins in both kinds of runtime.
std::string either_runtime_text(Crossover crossover);

/// Puts the runtime into a workload's wording: both GPU times, and the budget for an operator.
void add_runtimes(Wording& wording, const Answer& answer, const Usage& usage);

/// `subject` names the model and the question.
Wording sweep_wording(const Profile& profile, const SweepAnswer& sweep, const std::string& subject);
void write_sweep_table(const SweepAnswer& sweep, Page& page);

/// Nothing for a workload that is no model.
void write_operator_table(const Overview& overview, Page& page);

/// For plain bytes, before there is any kernel.
std::string round_trip_text(const Profile& profile, const RoundTripAdvice& advice);

}  // namespace breakeven
