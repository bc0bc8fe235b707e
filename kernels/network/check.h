// Checking a network's path layer by layer.
#pragma once

#include "kernels/network/stack.h"

namespace breakeven {

/// What a layer's sum may be off by, as a multiple of epsilon (|bias| + sum of |w x|).
enum class Signs {
  mixed,    ///< 16, as for a single product: rounding errors mostly cancel
  unknown,  ///< the worst case of any order of additions, for a caller's own weights
};

/// Compares every output of every call with the float64 result for the input that the path gave
/// that call, and then an ordinary run with the observed one. Throws WrongAnswer.
void check_network(NetworkExecutor& executor, const Stack& stack, int streams, Signs signs);

}  // namespace breakeven
