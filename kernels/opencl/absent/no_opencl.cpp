// What stands in for this folder in a build with -DBREAKEVEN_OPENCL=OFF.
#include "breakeven/device.h"
#include "breakeven/error.h"
#include "kernels/opencl/paths.h"

namespace breakeven {

DeviceSurvey survey_devices() {
  return {.no_device_reason =
              "this build has no OpenCL; configure it with -DBREAKEVEN_OPENCL=ON to use a GPU"};
}

std::shared_ptr<Device> open_device(const std::string& choice) {
  if (choice.empty() || choice == "none") return nullptr;
  throw InputError("there is no device '" + choice + "': " + survey_devices().no_device_reason);
}

void add_opencl_paths(Catalog& /*entries*/) {}

}  // namespace breakeven
