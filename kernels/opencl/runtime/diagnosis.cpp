#include "kernels/opencl/runtime/diagnosis.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "kernels/opencl/runtime/api.h"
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
constexpr std::pair<const char*, const char*> embedded_drivers[] = {
    {"panfrost", "panfrost"}, {"panthor", "panfrost"},  {"v3d", "v3d"},
    {"msm", "freedreno"},     {"msm_dpu", "freedreno"}, {"asahi", "asahi"}};

bool is_present(const fs::path& file) { return access(file.c_str(), F_OK) == 0; }
bool is_folder(const fs::path& file) { return is_present(file / ""); }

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

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A loader from conda reads the folder in its own prefix.
fs::path vendors_folder() {
  if (std::string folder = variable("OPENCL_VENDOR_PATH"); !folder.empty()) return folder;
  Dl_info loader{};
  if (dladdr(dlsym(RTLD_DEFAULT, "clGetPlatformIDs"), &loader) != 0) {
    fs::path own = fs::path(loader.dli_fname).parent_path().parent_path() / "etc/OpenCL/vendors";
    if (is_folder(own)) return own;
  }
  return "/etc/OpenCL/vendors";
}

struct Registration {
  std::string library;
  std::string named_in;
};

Registration read_icd_file(const fs::path& file) {
  std::string library;
  std::getline(std::ifstream(file), library);
  return {library, file};
}

// OCL_ICD_VENDORS may name a folder, one of its files or a library.
std::vector<Registration> registered_drivers() {
  std::vector<Registration> drivers;
  std::istringstream libraries(variable("OCL_ICD_FILENAMES"));
  for (std::string library; std::getline(libraries, library, ':');) {
    drivers.push_back({library, "OCL_ICD_FILENAMES"});
  }
  const fs::path chosen = variable("OCL_ICD_VENDORS");
  if (chosen.empty() || is_folder(chosen)) {
    for (const fs::path& file : folder_entries(chosen.empty() ? vendors_folder() : chosen)) {
      if (file.extension() == ".icd") drivers.push_back(read_icd_file(file));
    }
  } else if (chosen.extension() == ".icd") {
    const fs::path among_others = vendors_folder() / chosen;
    drivers.push_back(read_icd_file(is_present(among_others) ? among_others : chosen));
  } else {
    drivers.push_back({chosen, "OCL_ICD_VENDORS"});
  }
  return drivers;
}

// Empty where it loads. It is never unloaded, which few drivers would survive.
std::string load_problem(const Registration& driver) {
  if (driver.library.empty()) {
    return fmt::format("{} cannot be read or names no driver", driver.named_in);
  }
  void* library = dlopen(driver.library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library != nullptr && dlsym(library, "clGetExtensionFunctionAddress") != nullptr) return "";
  const char* cause = dlerror();
  return fmt::format("the driver {}, named in {}, does not load ({})", driver.library,
                     driver.named_in, cause != nullptr ? cause : "it is no OpenCL driver");
}

fs::path pocl_cache_folder() {
  if (std::string own = variable("POCL_CACHE_DIR"); !own.empty()) return own;
  if (const fs::path cache = variable("XDG_CACHE_HOME"); !cache.empty())
    return cache / "pocl/kcache";
  const fs::path home = variable("HOME");
  return home.empty() ? "/tmp/pocl/kcache" : home / ".cache/pocl/kcache";
}

std::string pocl_cache_problem() {
  const fs::path folder = pocl_cache_folder();
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (!error) return "";
  return fmt::format(
      "PoCL cannot create its cache folder {} ({}), so set POCL_CACHE_DIR to one that you can "
      "write",
      folder.string(), error.message());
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
    const std::string one = visible > 0 ? "another" : "an";
    const std::string many = fmt::format("{}{}", missing, visible > 0 ? " more" : "");
    if (missing == 1) hidden(fmt::format("{} {} GPU", one, vendor.name), vendor.remedy);
    if (missing > 1) hidden(fmt::format("{} {} GPUs", many, vendor.name), vendor.remedy);
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::vector<std::string> find_driver_problems(const std::vector<PlatformInfo>& platforms) {
  std::vector<std::string> problems;
  bool has_pocl = false;
  for (const Registration& driver : registered_drivers()) {
    problems.push_back(load_problem(driver));
    has_pocl |= problems.back().empty() && driver.library.find("libpocl") != std::string::npos;
  }
  // A loader may drop a platform that has no device, so PoCL's own need not be among these.
  const bool pocl_works = std::ranges::any_of(platforms, [](const PlatformInfo& platform) {
    return platform.name == "Portable Computing Language" && !platform.devices.empty();
  });
  if (has_pocl && !pocl_works) problems.push_back(pocl_cache_problem());
  std::erase(problems, "");
  for (std::string& problem : problems) problem = printable(problem);
  return problems;
}

}  // namespace breakeven::opencl
