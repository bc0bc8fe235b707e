// The cases that give the rates of a model's operators: a function of every value, in place.
#pragma once

#include "kernels/aligned.h"
#include "kernels/catalog.h"

namespace breakeven {

/// Fills `values`, has `apply` change them once, and compares them with float64. Throws
/// WrongAnswer.
void check_operator(Operation operation, Floats& values, const std::function<void()>& apply);

std::unique_ptr<Trial> make_host_operator_trial(const Case& id, const DevicePtr& device);

}  // namespace breakeven
