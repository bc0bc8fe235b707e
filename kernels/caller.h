// What a program does to a product's vectors between two calls.
#pragma once

#include <cstddef>

#include "breakeven/executor.h"
#include "kernels/aligned.h"

namespace breakeven {

/// Takes each cache line into this core's cache, as writing the whole array would, at a small part
/// of that cost: only moving the lines between cores is a path's doing.
inline void claim_lines(Floats& values) {
  constexpr std::size_t line_floats = 64 / sizeof(float);
  volatile float* data = values.data();
  for (std::size_t i = 0; i < values.size(); i += line_floats) {
    const float value = data[i];
    data[i] = value;
  }
}

/// The caller writes the input and reads the output, which for a large batch can undo a gain.
inline void run_as_caller(Executor& executor, Floats& out, Floats& x) {
  claim_lines(x);
  executor.run(out.data(), x.data());
  claim_lines(out);
}

}  // namespace breakeven
