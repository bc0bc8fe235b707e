#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "kernels/opencl/runtime/diagnosis.h"
#include "support/files.h"

namespace breakeven::opencl {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A loader from conda reads the folder in its own prefix.
fs::path vendors_folder() {
  if (std::string folder = variable("OPENCL_VENDOR_PATH"); !folder.empty()) return folder;
  Dl_info loader{};
  if (dladdr(dlsym(RTLD_DEFAULT, "clGetPlatformIDs"), &loader) != 0) {
    std::error_code ignored;
    fs::path own = fs::path(loader.dli_fname).parent_path().parent_path() / "etc/OpenCL/vendors";
    if (fs::is_directory(own, ignored)) return own;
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
  std::error_code ignored;
  if (chosen.empty() || fs::is_directory(chosen, ignored)) {
    for (const fs::path& file : folder_entries(chosen.empty() ? vendors_folder() : chosen)) {
      if (file.extension() == ".icd") drivers.push_back(read_icd_file(file));
    }
  } else if (chosen.extension() == ".icd") {
    const fs::path among_others = vendors_folder() / chosen;
    drivers.push_back(read_icd_file(fs::exists(among_others, ignored) ? among_others : chosen));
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
