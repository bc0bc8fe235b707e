// The axes that case names are made of.
#pragma once

#include "cases/operation.h"

namespace breakeven::axis {

/// A shape is built up in this order: rows, cols, then stride or density, then batch.
extern const Axis rows, cols, dense_cols, stride, density, batch;
extern const Axis weights, streams, direction, bytes, workload, kernel, n;

}  // namespace breakeven::axis
