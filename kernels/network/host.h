// A whole network on our CPU kernels.
#pragma once

#include <memory>

#include "kernels/network/stack.h"

namespace breakeven {

/// Each thread takes blocks of streams through all layers, so that the cores never meet and only
/// weights enter their caches.
std::unique_ptr<NetworkExecutor> make_own_streams_network(const Stack& stack, int streams,
                                                          int threads);

/// The threads share each layer, and so each reads only a part of the weights, from a copy.
std::unique_ptr<NetworkExecutor> make_shared_layers_network(const Stack& stack, int streams,
                                                            int threads);

/// An estimate of the first way's time over the second's.
double gain_of_shared_layers(const Stack& stack, int streams, int threads);

/// The faster way: by that estimate where it is clear, and else by timing both.
std::unique_ptr<NetworkExecutor> make_threads_network(const Stack& stack, int streams, int threads);

}  // namespace breakeven
