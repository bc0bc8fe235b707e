#include "kernels/opencl/runtime/hidden_gpu.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <vector>

namespace breakeven::opencl {
namespace {

namespace fs = std::filesystem;

struct GpuVendor {
  unsigned id;
  const char* name;
  const char* remedy;
};

// Other PCI vendors make display adapters for servers and virtual machines, which cannot compute.
constexpr unsigned nvidia_id = 0x10de;
constexpr std::array<GpuVendor, 3> gpu_vendors = {{
    {nvidia_id, "an NVIDIA",
     "install NVIDIA's driver with its OpenCL part (nvidia-opencl-icd on Debian, "
     "libnvidia-compute-<version> on Ubuntu); in a container, pass the GPU in and provide "
     "/etc/OpenCL/vendors/nvidia.icd"},
    {0x1002, "an AMD",
     "install ROCm's OpenCL runtime, or mesa-opencl-icd and set RUSTICL_ENABLE=radeonsi"},
    {0x8086, "an Intel",
     "install intel-opencl-icd, or mesa-opencl-icd and set RUSTICL_ENABLE=iris"},
}};

// Kernel drivers of the GPUs in Arm systems, each with Mesa's name for it.
constexpr std::array<std::pair<const char*, const char*>, 5> embedded_drivers = {
    {{"panfrost", "panfrost"},
     {"panthor", "panfrost"},
     {"v3d", "v3d"},
     {"msm", "freedreno"},
     {"asahi", "asahi"}}};

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> entries;
  for (fs::directory_iterator it(folder, error); !error && it != fs::end(it); it.increment(error)) {
    entries.push_back(it->path());
  }
  return entries;
}

bool is_present(const fs::path& file) { return access(file.c_str(), F_OK) == 0; }

std::string permission_remedy(const fs::path& root) {
  for (const fs::path& node : entries_of(root / "dev/dri")) {
    if (node.filename().string().starts_with("renderD") && access(node.c_str(), R_OK | W_OK) != 0) {
      return "; also add this user to the render group and log in again";
    }
  }
  return "";
}

}  // namespace

std::string find_hidden_gpu(const std::set<unsigned>& shown_vendors, const fs::path& root) {
  const auto hidden = [&](const std::string& kind, const std::string& remedy) {
    return fmt::format(
        "This machine has {} GPU that OpenCL does not show, so it was not measured: {}{}.", kind,
        remedy, permission_remedy(root));
  };
  if (shown_vendors.empty() && is_present(root / "dev/dxg")) {
    return hidden(
        "a WSL2",
        "NVIDIA has no OpenCL driver under WSL2, so run on Linux itself; for an Intel GPU, "
        "install intel-opencl-icd");
  }
  std::set<unsigned> present;
  if (is_present(root / "dev/nvidiactl")) present.insert(nvidia_id);
  for (const fs::path& card : entries_of(root / "sys/class/drm")) {
    unsigned vendor = 0;
    if (std::ifstream(card / "device/vendor") >> std::hex >> vendor) present.insert(vendor);
    std::error_code no_link;
    const fs::path driver = fs::read_symlink(card / "device/driver", no_link).filename();
    for (const auto& [kernel_name, mesa_name] : embedded_drivers) {
      if (!shown_vendors.empty() || driver != kernel_name) continue;
      return hidden(fmt::format("a built-in ({})", kernel_name),
                    fmt::format("install its maker's OpenCL driver, or mesa-opencl-icd and set "
                                "RUSTICL_ENABLE={}",
                                mesa_name));
    }
  }
  for (const GpuVendor& vendor : gpu_vendors) {
    if (present.contains(vendor.id) && !shown_vendors.contains(vendor.id)) {
      return hidden(vendor.name, vendor.remedy);
    }
  }
  return "";
}

}  // namespace breakeven::opencl
