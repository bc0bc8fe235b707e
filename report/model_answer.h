// The words and the table that only a model's answer has.
#pragma once

#include "model/advise/model_answer.h"
#include "report/answer.h"

namespace breakeven {

/// Where each side wins in both kinds of runtime.
std::string either_runtime_text(Crossover crossover);

/// Puts the runtime into a workload's wording: both GPU times, and the budget for an operator.
void add_runtimes(Wording& wording, const Answer& answer, const Usage& usage);

/// `subject` names the model and the question.
Wording sweep_wording(const Profile& profile, const SweepAnswer& sweep, const std::string& subject);
void write_sweep_table(const SweepAnswer& sweep, Page& page);

/// Nothing for a workload that is no model.
void write_operator_table(const Overview& overview, Page& page);

}  // namespace breakeven
