#include "plan/profiled_device.h"

#include <fmt/format.h>

#include <string>

#include "breakeven/error.h"

namespace breakeven {

std::shared_ptr<Device> open_profiled_device(const Profile& profile) {
  const std::string& name = profile.machine().device;
  const DeviceSurvey survey = survey_devices();
  const DeviceInfo* found = nullptr;
  for (const PlatformInfo& platform : survey.platforms) {
    for (const DeviceInfo& device : platform.devices) {
      const bool fits = name.empty() ? device.index == survey.default_index && device.type == "gpu"
                                     : device.name == name;
      // One card can stand under two drivers.
      if (fits && (found == nullptr || device.driver == profile.machine().driver)) found = &device;
    }
  }
  if (found != nullptr) return open_device(std::to_string(found->index));
  const std::string& reason =
      survey.hidden_gpu.empty() ? survey.no_device_reason : survey.hidden_gpu;
  throw DeviceError(fmt::format("the profile's device ({}) is not on this machine{}{}",
                                name.empty() ? "a GPU" : name, reason.empty() ? "" : ": ", reason));
}

}  // namespace breakeven
