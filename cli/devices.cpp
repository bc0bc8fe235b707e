// breakeven devices: what OpenCL offers here, which paths can run, and what to do about the rest.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "breakeven/error.h"
#include "cli/command.h"
#include "kernels/peers/peers.h"
#include "report/page.h"
#include "report/words.h"
#include "support/host.h"

namespace breakeven {
namespace {

struct PathSupport {
  std::vector<std::string> runnable;
  std::map<std::string, SkipReason> unsupported;
};

// The offloads for a device, and the host's paths for null. A path can run where any of its
// operations can.
PathSupport path_support(const DeviceInfo* device) {
  PathSupport support;
  for (const CatalogEntry& entry : catalog_with_peers()) {
    if (is_offload(entry.path) != (device != nullptr)) continue;
    if (std::ranges::count(support.runnable, entry.path) > 0) continue;
    if (const SkipReason skip_reason = path_skip_reason(entry, device); !skip_reason.empty()) {
      support.unsupported.emplace(entry.path, skip_reason);
    } else {
      support.unsupported.erase(entry.path);
      support.runnable.push_back(entry.path);
    }
  }
  return support;
}

std::vector<std::string> device_advice(const DeviceSurvey& survey) {
  std::vector<std::string> advice;
  if (!survey.hidden_gpu.empty()) advice.push_back(survey.hidden_gpu);
  if (!survey.no_device_reason.empty()) advice.push_back(survey.no_device_reason);
  for (const std::string& problem : survey.driver_problems) {
    if (survey.no_device_reason.find(problem) != std::string::npos) continue;
    advice.push_back(fmt::format("A driver is left out: {}.", problem));
  }
  bool old_loader = false;
  for (const PlatformInfo& platform : survey.platforms) {
    const bool is_explained =
        platform.name == "Portable Computing Language" && !survey.driver_problems.empty();
    if (platform.devices.empty() && platform.error.empty() && !is_explained) {
      advice.push_back(fmt::format(
          "The platform {} has no device. That is harmless unless you expected one: {}.",
          platform.name,
          platform.name.find("usticl") != std::string::npos
              ? "set RUSTICL_ENABLE to your GPU's Mesa driver, such as radeonsi or iris"
              : "check that its kernel module is loaded, and that you are in the group 'render'"));
    }
    for (const DeviceInfo& device : platform.devices) old_loader |= !device.loader_has_svm;
  }
  if (old_loader) {
    advice.emplace_back(
        "The OpenCL loader (libOpenCL.so.1) is older than 2.0, so no path can use shared virtual "
        "memory. Install a newer one (ocl-icd-libopencl1 on Debian and Ubuntu), and check with "
        "ldd that an old copy from a vendor's toolkit is not found first.");
  }
  return advice;
}

void write_facts(Page::Rows facts, const DeviceInfo* device, Page& page) {
  const PathSupport support = path_support(device);
  facts.push_back({"can run", support.runnable.empty()
                                  ? "no path"
                                  : fmt::format("{}", fmt::join(support.runnable, " "))});
  for (const auto& [path, reason] : support.unsupported) facts.push_back({"not " + path, reason});
  page.table(facts);
}

Page::Rows device_facts(const DeviceInfo& device, bool is_default) {
  const auto answer = [](bool yes) { return yes ? "yes" : "no"; };
  const auto size = [](std::int64_t bytes) { return bytes_text(static_cast<double>(bytes)); };
  return {
      {fmt::format("Device {}", device.index), device.name + (is_default ? " (default)" : "")},
      {"type", device.type == "gpu" ? "GPU"
                                    : (device.type == "cpu" ? "CPU" : device.type) +
                                          ", so its times say nothing of a GPU"},
      {"version", device.version},
      {"driver", device.driver},
      {"compute units", fmt::format("{}, with work-groups of up to {}", device.compute_units,
                                    device.max_work_group_size)},
      {"memory", fmt::format("{}, largest buffer {}, local {}", size(device.global_memory_bytes),
                             size(device.max_allocation_bytes), size(device.local_memory_bytes))},
      {"unified memory", fmt::format("{}, says the driver", answer(device.unified_memory))},
      {"SVM", fmt::format("coarse {}, fine {}, atomics {}", answer(device.svm_coarse),
                          answer(device.svm_fine), answer(device.svm_atomics))}};
}

std::string survey_text(const DeviceSurvey& survey) {
  Page page;
  write_facts({{"Host", host_cpu_name()}, {"cores", std::to_string(allowed_cores())}}, nullptr,
              page);
  for (const PlatformInfo& platform : survey.platforms) {
    page.paragraph(platform.version, "Platform: " + platform.name);
    if (!platform.error.empty()) page.paragraph("Error: " + platform.error);
    for (const DeviceInfo& device : platform.devices)
      write_facts(device_facts(device, device.index == survey.default_index), &device, page);
  }
  page.bullets(device_advice(survey));
  return page.text();
}

nlohmann::ordered_json device_json(const DeviceInfo& device, bool is_default) {
  const PathSupport support = path_support(&device);
  return {
      {"index", device.index},
      {"name", device.name},
      {"default", is_default},
      {"type", device.type},
      {"version", device.version},
      {"driver", device.driver},
      {"compute_units", device.compute_units},
      {"max_work_group_size", device.max_work_group_size},
      {"global_memory_bytes", device.global_memory_bytes},
      {"max_allocation_bytes", device.max_allocation_bytes},
      {"local_memory_bytes", device.local_memory_bytes},
      {"unified_memory", device.unified_memory},
      {"svm",
       {{"coarse", device.svm_coarse}, {"fine", device.svm_fine}, {"atomics", device.svm_atomics}}},
      {"paths", support.runnable},
      {"unsupported", support.unsupported}};
}

std::string survey_json(const DeviceSurvey& survey) {
  using nlohmann::ordered_json;
  auto platforms = ordered_json::array();
  for (const PlatformInfo& platform : survey.platforms) {
    auto devices = ordered_json::array();
    for (const DeviceInfo& device : platform.devices)
      devices.push_back(device_json(device, device.index == survey.default_index));
    platforms.push_back(
        {{"name", platform.name},
         {"version", platform.version},
         {"error", platform.error.empty() ? ordered_json() : ordered_json(platform.error)},
         {"devices", devices}});
  }
  const PathSupport host = path_support(nullptr);
  const ordered_json whole{
      {"host",
       {{"cpu", host_cpu_name()},
        {"cores", allowed_cores()},
        {"paths", host.runnable},
        {"unsupported", host.unsupported}}},
      {"platforms", platforms},
      {"default", survey.default_index < 0 ? ordered_json() : ordered_json(survey.default_index)},
      {"advice", device_advice(survey)}};
  return whole.dump(2, ' ', false, ordered_json::error_handler_t::replace) + "\n";
}

int survey_in_child(bool json, const Parent& parent) {
  parent.step("listing the devices");
  const DeviceSurvey survey = survey_devices();
  parent.send(json ? survey_json(survey) : survey_text(survey));
  if (survey.platforms.empty()) open_device();  // Throws where the loader itself failed.
  const auto failed = [](const PlatformInfo& platform) { return !platform.error.empty(); };
  return std::ranges::any_of(survey.platforms, failed) ? 1 : 0;
}

}  // namespace

ForkedOutcome call_driver(const std::function<int(const Parent&)>& work, double seconds,
                          std::string_view advice) {
  ForkedOutcome outcome = run_forked(work, seconds);
  if (outcome.death.empty()) return outcome;
  if (outcome.interrupted) throw std::runtime_error("interrupted while " + outcome.step);
  throw DeviceError(
      fmt::format("the OpenCL driver {} while {}{}", outcome.death, outcome.step, advice));
}

void add_devices(Command parent) {
  const auto json = std::make_shared<bool>();
  Command command =
      parent.subcommand("devices", "List the OpenCL devices, and which paths each can run",
                        {"breakeven devices", "breakeven devices --json"});
  command.flag("--json", *json, "Print one JSON value");
  command.action([json] {
    constexpr double survey_hang_seconds = 30;
    const ForkedOutcome outcome = call_driver(
        std::bind_front(survey_in_child, *json), survey_hang_seconds,
        ". To find which, set OCL_ICD_VENDORS to one file of /etc/OpenCL/vendors at a time.");
    fmt::print("{}", outcome.output);
    return outcome.status;
  });
}

}  // namespace breakeven
