// What needs OpenCL of a user's kernel. These call the driver, so only a child process may.
#pragma once

#include "kernels/catalog.h"
#include "kernels/user/description.h"

namespace breakeven::user {

/// Builds the source, with its own folder searched for includes. The log names the user's files,
/// and the kernels have the source's names.
Device::Build build_source(const DevicePtr& device, const Source& source);

/// The parameters of these kernels of a source that builds, each with the role that its qualifiers
/// give, and the work-group sizes that they require. Throws InputError for a type that is no
/// number, and for one name with two types.
Description read_signature(const DevicePtr& device, const Source& source,
                           const std::vector<std::string>& kernels);

}  // namespace breakeven::user
