// The model's answers as one JSON value on standard output. docs/json.md lists the fields.
#pragma once

#include "model/advise/model_answer.h"
#include "model/advise/round_trip.h"
#include "model/fit/validate.h"
#include "report/overview.h"

namespace breakeven {

void print_shape_json(const Profile& profile, const Shape& shape, const Usage& usage);

void print_workload_json(const Profile& profile, const Question& question);

void print_sweep_json(const Profile& profile, const SweepAnswer& sweep, const Question& question);

std::string round_trip_json(const Profile& profile, const RoundTripAdvice& advice);

std::string validation_json(const Validation& validation);

}  // namespace breakeven
