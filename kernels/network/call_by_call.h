// A network as a program runs it that knows only single products: one call for each layer, with the
// bias and the activation on its own thread.
#pragma once

#include <memory>

#include "kernels/catalog.h"
#include "kernels/network/stack.h"

namespace breakeven {

/// `make_product` gets each layer's matrix, with the batch of all streams.
std::unique_ptr<NetworkExecutor> make_call_by_call_network(
    const Stack& stack, int streams,
    const std::function<std::unique_ptr<Executor>(const Matrix&)>& make_product);

}  // namespace breakeven
