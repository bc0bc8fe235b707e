#include "plan/surroundings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <mutex>

#include "model/predict/selector.h"
#include "support/files.h"
#include "support/host.h"

namespace breakeven {
namespace {

// A network has a plan for each layer, and they would all say the same.
void warn_once_on_stderr(const std::string& warning) {
  static std::mutex mutex;
  static std::set<std::string> said;
  const std::scoped_lock lock(mutex);
  if (said.insert(warning).second) {
    std::fprintf(stderr, "breakeven: warning: %s\n", printable(warning).c_str());
  }
}

// Empty where the profile and this machine agree, or the profile does not say.
std::string mismatch(const char* part, const std::string& profiled, const std::string& present) {
  if (profiled.empty() || profiled == present) return "";
  return fmt::format(
      "the profile is from another machine: its {} is '{}', and this one's is '{}'. Its advice may "
      "be slow here; make a new one with 'breakeven run'",
      part, profiled, present);
}

// The device of the profile's name or, where it names none, the best GPU.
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

}  // namespace

Warn warner_for(const Profile& profile, const PlanOptions& options) {
  Warn warn = options.warn ? options.warn : warn_once_on_stderr;
  const std::string other_cpu = mismatch("CPU", profile.machine().cpu, host_cpu_name());
  if (!other_cpu.empty()) warn(other_cpu);
  return warn;
}

std::string how_to_measure(const Profile& profile,
                           const std::vector<const WeightFormat*>& formats) {
  const std::vector<const WeightFormat*> measured = profile.data().formats();
  for (const WeightFormat* format : formats) {
    if (std::ranges::count(measured, format) == 0)
      return fmt::format(". '{}' measures {} weights", measuring_command(*format), format->name);
  }
  return "";
}

std::shared_ptr<Device> device_for(const Profile& profile, const PlanOptions& options,
                                   const Warn& warn) {
  auto device = options.device ? options.device : open_profiled_device(profile);
  std::string other = mismatch("device", profile.machine().device, device->info().name);
  if (other.empty()) other = mismatch("driver", profile.machine().driver, device->info().driver);
  if (!other.empty()) warn(other);
  return device;
}

}  // namespace breakeven
