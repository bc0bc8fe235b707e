// The device that bench runs on, and the paths that it can run.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bench/timing/program.h"
#include "kernels/cpu/instruction_set.h"
#include "support/files.h"
#include "support/host.h"

namespace breakeven {
namespace {

void note_what_is_passed_over(Setup& setup, const DeviceSurvey& survey) {
  if (!survey.hidden_gpu.empty()) setup.context["note:hidden_gpu"] = survey.hidden_gpu;
  if (!setup.device) {
    setup.context["note:no_device"] = survey.no_device_reason;
    return;
  }
  if (!survey.driver_problems.empty()) {
    setup.context["note:broken_driver"] =
        fmt::format("A driver is left out: {}.", fmt::join(survey.driver_problems, "; "));
  }
  std::vector<std::string> others;
  for (const PlatformInfo& platform : survey.platforms) {
    for (const DeviceInfo& gpu : platform.devices) {
      if (gpu.type != "gpu" || gpu.index == setup.device_info()->index) continue;
      others.push_back(fmt::format("{} ('breakeven run --device {}')", gpu.name, gpu.index));
    }
  }
  if (others.empty()) return;
  setup.context["note:other_gpus"] =
      fmt::format("Not measured: {}. 'breakeven run --device all' measures every device.",
                  fmt::join(others, ", "));
}

}  // namespace

Setup open_setup(const Flags& flags, const Catalog& entries) {
  Setup setup;
  auto& context = setup.context;
  if (flags.device == "none") {
    context["note:no_device"] = "No device was measured, as --device none asks.";
  } else {
    const DeviceSurvey survey = survey_devices();
    setup.device = open_device(flags.device);
    note_what_is_passed_over(setup, survey);
  }
  const DeviceInfo* device = setup.device_info();
  context["cpu"] = host_cpu_name();
  context["instruction_set"] = set_name(best_set());
  context["device"] = device != nullptr ? device->name : "none";
  context["device_type"] = device != nullptr ? device->type : "none";
  context["driver"] = device != nullptr ? device->driver : "none";
  context["host_memory_bytes"] = std::to_string(host_memory_bytes());
  if (device != nullptr) {
    context["device_memory_bytes"] = std::to_string(device->global_memory_bytes);
    context["device_allocation_bytes"] = std::to_string(device->max_allocation_bytes);
    context["device_local_bytes"] = std::to_string(device->local_memory_bytes);
  }
  context["breakeven_version"] = BREAKEVEN_VERSION;

  for (const CatalogEntry& entry : entries) {
    if (entry.traits().persistent && !flags.persistent) continue;
    if (const SkipReason skip_reason = path_skip_reason(entry, device); !skip_reason.empty()) {
      context.emplace("unsupported:" + entry.path, skip_reason);
      continue;
    }
    setup.paths.push_back(entry);
    context["traits:" + entry.path] = traits_text(entry.traits());
  }
  // A path that runs some operations, as a BLAS library runs no sparse one, is not unsupported.
  for (const CatalogEntry& entry : setup.paths) context.erase("unsupported:" + entry.path);
  // What the cases will get, now that the driver and every library are loaded.
  context["allowed_cores"] = std::to_string(allowed_cores());
  for (auto& [key, value] : context) value = printable(value);
  return setup;
}

}  // namespace breakeven
