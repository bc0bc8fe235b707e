// With -DBREAKEVEN_OPENCL=OFF no device opens, so there is none to build on.
#include "kernels/user/device.h"
#include "kernels/user/paths.h"

namespace breakeven::user {

Device::Build build_source(const DevicePtr& /*device*/, const Source& /*source*/) {
  throw DeviceError(survey_devices().no_device_reason);
}

Description read_signature(const DevicePtr& /*device*/, const Source& /*source*/,
                           const std::vector<std::string>& /*kernels*/) {
  throw DeviceError(survey_devices().no_device_reason);
}

void add_kernel_paths(Catalog& /*entries*/, const std::shared_ptr<UserWork>& /*work*/) {}

}  // namespace breakeven::user
