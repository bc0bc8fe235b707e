#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <set>

#include "kernels/opencl/runtime/api.h"
#include "kernels/opencl/runtime/diagnosis.h"
#include "support/files.h"

namespace breakeven::opencl {
namespace {

namespace fs = std::filesystem;

struct GpuVendor {
  unsigned id;
  const char* name;
  const char* remedy;
};

// Other PCI vendors make display adapters for servers and virtual machines, which cannot compute.
constexpr std::array<GpuVendor, 3> gpu_vendors = {{
    {nvidia_vendor_id, "NVIDIA",
     "install NVIDIA's driver with its OpenCL part (nvidia-opencl-icd on Debian, "
     "libnvidia-compute-<version> on Ubuntu); in a container, pass the GPU in and provide "
     "/etc/OpenCL/vendors/nvidia.icd"},
    {amd_vendor_id, "AMD",
     "install ROCm's OpenCL runtime, or mesa-opencl-icd and set RUSTICL_ENABLE=radeonsi"},
    {intel_vendor_id, "Intel",
     "install an intel-opencl-icd that is newer than the GPU, or mesa-opencl-icd and set "
     "RUSTICL_ENABLE=iris"},
}};

// Kernel drivers of the GPUs in Arm systems, each with Mesa's name for it.
constexpr std::array<std::pair<const char*, const char*>, 6> embedded_drivers = {
    {{"panfrost", "panfrost"},
     {"panthor", "panfrost"},
     {"v3d", "v3d"},
     {"msm", "freedreno"},
     {"msm_dpu", "freedreno"},
     {"asahi", "asahi"}}};

bool is_present(const fs::path& file) { return access(file.c_str(), F_OK) == 0; }

std::string permission_remedy(const fs::path& root) {
  for (const fs::path& node : folder_entries(root / "dev/dri")) {
    if (node.filename().string().starts_with("renderD") && access(node.c_str(), R_OK | W_OK) != 0) {
      return "; also add this user to the render group and log in again";
    }
  }
  return "";
}

// One GPU can stand under two drivers, so this is the most that any one of them shows.
std::size_t shown_count(const std::vector<DeviceInfo>& shown, unsigned vendor) {
  std::map<std::string, std::size_t> by_driver;
  std::size_t most = 0;
  for (const DeviceInfo& gpu : shown) {
    if (gpu.vendor_id == vendor) most = std::max(most, ++by_driver[gpu.platform]);
  }
  return most;
}

// A container sees all of its host's GPUs in /sys, and has device files only for its own. So the
// first GPU of a vendor always counts, and a further one only with its file.
std::size_t present_count(const fs::path& root, unsigned vendor) {
  bool any = vendor == nvidia_vendor_id && is_present(root / "dev/nvidiactl");
  std::set<fs::path> reachable;
  for (const fs::path& node : folder_entries(root / "sys/class/drm")) {
    unsigned found = 0;
    if (!(std::ifstream(node / "device/vendor") >> std::hex >> found) || found != vendor) continue;
    any = true;
    std::error_code ignored;
    if (is_present(root / "dev/dri" / node.filename())) {
      reachable.insert(fs::canonical(node / "device", ignored));
    }
  }
  return std::max<std::size_t>(reachable.size(), any ? 1 : 0);
}

}  // namespace

std::string find_hidden_gpu(const std::vector<DeviceInfo>& shown, const fs::path& root) {
  std::set<std::string> sentences;
  const auto hidden = [&](const std::string& gpus, const std::string& remedy) {
    sentences.insert(fmt::format(
        "This machine has {} that OpenCL does not show, and that {} not measured: {}{}.", gpus,
        gpus.ends_with('s') ? "were" : "was", remedy, permission_remedy(root)));
  };
  if (is_present(root / "dev/dxg")) {
    // WSL2 does not say which GPUs it passes in, but Windows puts NVIDIA's libraries here.
    if (is_present(root / "usr/lib/wsl/lib/libcuda.so.1") &&
        shown_count(shown, nvidia_vendor_id) == 0) {
      hidden("an NVIDIA GPU", "NVIDIA has no OpenCL driver under WSL2, so run on Linux itself");
    } else if (shown.empty()) {
      hidden("a WSL2 GPU",
             "for an Intel GPU, update its Windows driver and install a current release of "
             "intel-opencl-icd here");
    }
  }
  for (const fs::path& node : folder_entries(root / "sys/class/drm")) {
    std::error_code no_link;
    const fs::path driver = fs::read_symlink(node / "device/driver", no_link).filename();
    for (const auto& [kernel_name, mesa_name] : embedded_drivers) {
      if (driver != kernel_name || !std::ranges::all_of(shown, &DeviceInfo::is_card)) continue;
      hidden(fmt::format("a built-in ({}) GPU", kernel_name),
             fmt::format("install its maker's OpenCL driver, or mesa-opencl-icd and set "
                         "RUSTICL_ENABLE={}",
                         mesa_name));
    }
  }
  for (const GpuVendor& vendor : gpu_vendors) {
    const std::size_t visible = shown_count(shown, vendor.id);
    const std::size_t missing = std::max(present_count(root, vendor.id), visible) - visible;
    if (missing == 1) {
      hidden(fmt::format("{} {} GPU", visible > 0 ? "another" : "an", vendor.name), vendor.remedy);
    } else if (missing > 1) {
      hidden(fmt::format("{} {}{} GPUs", missing, visible > 0 ? "more " : "", vendor.name),
             vendor.remedy);
    }
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

}  // namespace breakeven::opencl
