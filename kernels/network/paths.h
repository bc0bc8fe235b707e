// The catalog's entries for networks, and what keeps a path from one.
#pragma once

#include "kernels/catalog.h"

namespace breakeven {

/// Our CPU paths, and each memory mode call by call. The entries for products must be there.
void add_network_paths(Catalog& entries);

/// Lets each memory mode and CPU peer that has no network yet run one call by call.
void add_call_by_call_networks(Catalog& entries);

/// Runs each layer as a product of `products_path`.
CatalogEntry layer_by_layer_entry(const Catalog& entries, const std::string& path,
                                  const std::string& products_path);

/// Why the case does not fit the host's memory or, for an offload, the device's; or else the first
/// layer that `refuses` refuses as a single product.
SkipReason layers_skip_reason(const Case& id, const DeviceInfo* device,
                              const decltype(CatalogEntry::refuses)& refuses);

}  // namespace breakeven
