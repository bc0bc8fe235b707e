// The cases that give the rates of a model's operators: a function of every value, in place.
#pragma once

#include "kernels/aligned.h"
#include "kernels/catalog.h"

namespace breakeven {

class OperatorTrial : public Trial {
 public:
  explicit OperatorTrial(const Case& id);

  void check() final;

 protected:
  /// From `values_` to `values_`.
  virtual void apply_once() { run(); }

  Operation operation_;
  Floats values_;
};

std::unique_ptr<Trial> make_host_operator_trial(const Case& id, const DevicePtr& device);

}  // namespace breakeven
