#include "kernels/opencl/paths.h"

namespace breakeven {

void add_opencl_paths(Catalog& /*entries*/) {}

}  // namespace breakeven
namespace breakeven {
DeviceSurvey survey_devices() { return {.no_device_reason = "not built yet"}; }
std::shared_ptr<Device> open_device(const std::string&) { return {}; }
}  // namespace breakeven
