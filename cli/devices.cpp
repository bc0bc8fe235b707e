// breakeven devices: what OpenCL offers here, which paths can run, and what to do about the rest.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "breakeven/error.h"
#include "cli/command.h"
#include "cli/driver_process.h"
#include "kernels/peers/peers.h"
#include "support/files.h"
#include "support/host.h"
#include "support/process/forked.h"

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
    if (std::count(support.runnable.begin(), support.runnable.end(), entry.path) > 0) continue;
    if (const SkipReason skip_reason = path_skip_reason(entry, device); !skip_reason.empty()) {
      support.unsupported.emplace(entry.path, skip_reason);
    } else {
      support.unsupported.erase(entry.path);
      support.runnable.push_back(entry.path);
    }
  }
  return support;
}

std::string empty_platform_advice(const PlatformInfo& platform) {
  return fmt::format(
      "The platform {} has no device. That is harmless unless you expected one: {}.", platform.name,
      platform.name.find("usticl") != std::string::npos
          ? "set RUSTICL_ENABLE to your GPU's Mesa driver, such as radeonsi or iris"
          : "check that its kernel module is loaded, and that you are in the group 'render'");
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
      advice.push_back(empty_platform_advice(platform));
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

std::string memory_size_text(std::int64_t bytes) {
  auto size = static_cast<double>(bytes);
  for (const char* unit : {"bytes", "KiB", "MiB"}) {
    if (size < 1024) return fmt::format("{:.4g} {}", size, unit);
    size /= 1024;
  }
  return fmt::format("{:.1f} GiB", size);
}

std::string fact_line(std::string_view label, std::string_view value) {
  return fmt::format("    {:<16}{}\n", label, printable(value));
}

std::string path_lines(const PathSupport& support) {
  constexpr std::size_t line_length = 60;
  std::string text;
  std::string line;
  for (const std::string& path : support.runnable) {
    if (line.size() + path.size() >= line_length) {
      text += fact_line(text.empty() ? "can run" : "", std::exchange(line, ""));
    }
    line += (line.empty() ? "" : " ") + path;
  }
  text += fact_line(text.empty() ? "can run" : "", line.empty() ? "no path" : line);
  const char* label = "cannot run";
  for (const auto& [path, skip_reason] : support.unsupported) {
    text += fact_line(std::exchange(label, ""), fmt::format("{}: {}", path, skip_reason));
  }
  return text;
}

std::string device_lines(const DeviceInfo& device, bool is_default) {
  const auto answer = [](bool yes) { return yes ? "yes" : "no"; };
  return fmt::format("  Device {}: {}{}\n", device.index, printable(device.name),
                     is_default ? " (default)" : "") +
         fact_line("type",
                   device.type == "cpu" ? "CPU, so its times say nothing of a GPU" : "GPU") +
         fact_line("version", device.version) + fact_line("driver", device.driver) +
         fact_line("compute units", fmt::format("{}, with work-groups of up to {}",
                                                device.compute_units, device.max_work_group_size)) +
         fact_line("memory", fmt::format("{}, largest buffer {}, local {}",
                                         memory_size_text(device.global_memory_bytes),
                                         memory_size_text(device.max_allocation_bytes),
                                         memory_size_text(device.local_memory_bytes))) +
         fact_line("unified memory",
                   fmt::format("{}, says the driver", answer(device.unified_memory))) +
         fact_line("SVM", fmt::format("coarse {}, fine {}, atomics {}", answer(device.svm_coarse),
                                      answer(device.svm_fine), answer(device.svm_atomics))) +
         path_lines(path_support(&device));
}

std::string survey_text(const DeviceSurvey& survey) {
  std::string text = fmt::format("Host: {}\n", printable(host_cpu_name())) +
                     fact_line("cores", std::to_string(allowed_cores())) +
                     path_lines(path_support(nullptr));
  for (const PlatformInfo& platform : survey.platforms) {
    text += fmt::format("\nPlatform: {}\n", printable(platform.name));
    if (!platform.version.empty()) text += fmt::format("  {}\n", printable(platform.version));
    if (!platform.error.empty()) text += fmt::format("  Error: {}\n", printable(platform.error));
    if (platform.error.empty() && platform.devices.empty()) text += "  No device\n";
    for (const DeviceInfo& device : platform.devices) {
      text += device_lines(device, device.index == survey.default_index);
    }
  }
  for (const std::string& sentence : device_advice(survey)) {
    text += fmt::format("\n{}\n", printable(sentence));
  }
  return text;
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
    for (const DeviceInfo& device : platform.devices) {
      devices.push_back(device_json(device, device.index == survey.default_index));
    }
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
  keep_drivers_off_stdout();
  const DeviceSurvey survey = survey_devices();
  parent.send(json ? survey_json(survey) : survey_text(survey));
  if (survey.platforms.empty()) open_device();  // Throws where the loader itself failed.
  const auto failed = [](const PlatformInfo& platform) { return !platform.error.empty(); };
  return std::any_of(survey.platforms.begin(), survey.platforms.end(), failed) ? 1 : 0;
}

int list_devices(bool json) {
  constexpr double survey_hang_seconds = 30;
  const ForkedOutcome outcome = run_forked(
      [json](const Parent& parent) { return survey_in_child(json, parent); }, survey_hang_seconds);
  if (outcome.interrupted) throw std::runtime_error("interrupted");
  if (!outcome.death.empty()) {
    throw DeviceError(
        fmt::format("an OpenCL driver {} while listing its devices. To find which, set "
                    "OCL_ICD_VENDORS to one file of /etc/OpenCL/vendors at a time.",
                    outcome.death));
  }
  fmt::print("{}", outcome.output);
  return outcome.status;
}

}  // namespace

void add_devices(Command parent) {
  const auto json = std::make_shared<bool>();
  Command command =
      parent.subcommand("devices", "List the OpenCL devices, and which paths each can run",
                        {"breakeven devices", "breakeven devices --json"});
  command.flag("--json", *json, "Print one JSON value");
  command.action([json] { return list_devices(*json); });
}

}  // namespace breakeven
