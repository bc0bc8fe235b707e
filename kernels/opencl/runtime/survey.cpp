// Listing the platforms and devices, and choosing one.
#include <fmt/ranges.h>

#include "kernels/fork_guard.h"
#include "kernels/opencl/runtime/diagnosis.h"
#include "kernels/opencl/runtime/runtime.h"
#include "support/files.h"
#include "support/require.h"

namespace breakeven {
namespace opencl {
namespace {

template <typename Value, typename Object>
Value ask(const Object& object, cl_uint what) {
  Value value{};
  check(object.getInfo(what, &value),
        std::is_same_v<Object, cl::Device> ? "clGetDeviceInfo" : "clGetPlatformInfo");
  return value;
}

// Drivers pad their strings with spaces and nulls.
template <typename Object>
std::string ask_text(const Object& object, cl_uint what) {
  std::string text = printable(ask<std::string>(object, what));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

struct FoundDevice {
  cl::Device handle;
  DeviceInfo info;
  // A GPU, else a CPU; a card before a built-in one; then the larger.
  std::tuple<bool, bool, bool, std::int64_t> rank;
};

FoundDevice read_device(const cl::Device& device, const std::string& platform, int index) {
  const auto size = [&](cl_uint what) {
    return static_cast<std::int64_t>(ask<cl_ulong>(device, what));
  };
  const auto type = ask<cl_device_type>(device, CL_DEVICE_TYPE);
  DeviceInfo info{
      .index = index,
      .name = ask_text(device, CL_DEVICE_NAME),
      .platform = platform,
      .type = (type & CL_DEVICE_TYPE_CPU) != 0   ? "cpu"
              : (type & CL_DEVICE_TYPE_GPU) != 0 ? "gpu"
                                                 : "accelerator",
      .version = ask_text(device, CL_DEVICE_VERSION),
      .driver = ask_text(device, CL_DRIVER_VERSION),
      .compute_units =
          std::max(1, static_cast<int>(ask<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS))),
      .global_memory_bytes = size(CL_DEVICE_GLOBAL_MEM_SIZE),
      .max_allocation_bytes = size(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .local_memory_bytes = size(CL_DEVICE_LOCAL_MEM_SIZE),
      .max_work_group_size =
          static_cast<std::int64_t>(ask<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
      .unified_memory = ask<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE,
      .loader_has_svm = BREAKEVEN_LOOK_UP(clSVMAlloc) != nullptr,
      .hardware_fma =
          (ask<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA) != 0,
      .vendor_id = ask<cl_uint>(device, CL_DEVICE_VENDOR_ID),
      .extensions = ask_text(device, CL_DEVICE_EXTENSIONS)};
  info.host_memory_buffers = info.has_extension(nvidia_buffers_extension) ||
                             info.has_extension("cl_intel_mem_force_host_memory");
  if (info.has_extension("cl_intel_unified_shared_memory")) {
    constexpr cl_uint host_capabilities = 0x4190;  // CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
    constexpr cl_bitfield access = 1;              // CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
    info.host_usm = (ask<cl_bitfield>(device, host_capabilities) & access) != 0;
  }
  if (is_llvmpipe(info)) info.type = "cpu";  // Whatever type it is told to claim.
  if (!info.version.starts_with("OpenCL 1.")) {
    const auto svm = ask<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES);
    info.svm_coarse = (svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0;
    info.svm_fine = (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
    info.svm_atomics = (svm & CL_DEVICE_SVM_ATOMICS) != 0;
  }
  const std::int64_t clock_mhz = ask<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  return {device,
          info,
          {info.type == "gpu", info.type == "cpu", !info.unified_memory,
           info.compute_units * clock_mhz}};
}

struct Findings {
  DeviceSurvey survey;
  std::vector<FoundDevice> devices;
  std::string error;  // The last call that failed, as against having nothing to list.
};

// One broken platform or device does not hide the others.
void read_platform(const cl::Platform& platform, Findings& found) {
  PlatformInfo& info = found.survey.platforms.emplace_back();
  const auto guarded = [&](const auto& read) {
    try {
      read();
    } catch (const DeviceError& error) {
      found.error = info.error = error.what();
    }
  };
  std::vector<cl::Device> devices;
  guarded([&] {
    info.name = ask_text(platform, CL_PLATFORM_NAME);
    info.version = ask_text(platform, CL_PLATFORM_VERSION);
    const cl_int status = platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    if (status != CL_DEVICE_NOT_FOUND) check(status, "clGetDeviceIDs");
  });
  for (const cl::Device& device : devices) {
    guarded([&] {
      found.devices.push_back(
          read_device(device, info.name, static_cast<int>(found.devices.size())));
      info.devices.push_back(found.devices.back().info);
    });
  }
}

std::string no_device_reason(const Findings& found) {
  const DeviceSurvey& survey = found.survey;
  if (found.error.empty() && !survey.driver_problems.empty()) {
    return fmt::format("no OpenCL driver works: {}", fmt::join(survey.driver_problems, "; "));
  }
  return (!found.error.empty()       ? "the OpenCL driver is broken: " + found.error
          : survey.platforms.empty() ? "no OpenCL driver is installed"
                                     : "the OpenCL drivers that are installed show no device") +
         "; install your GPU's OpenCL driver (nvidia-opencl-icd, intel-opencl-icd, ROCm, or "
         "mesa-opencl-icd with RUSTICL_ENABLE set), or pocl-opencl-icd to try the code on the CPU";
}

// PoCL, for one, is not safe against two threads that list its devices for the first time.
std::unique_lock<std::mutex> lock_drivers() {
  static std::mutex listing;
  claim_driver();
  return std::unique_lock(listing);
}

Findings find_devices() {
  Findings found;
  std::vector<cl::Platform> platforms;
  cl_uint count = 0;
  cl_int status = clGetPlatformIDs(0, nullptr, &count);
  if (status == CL_SUCCESS && count > 0) status = cl::Platform::get(&platforms);
  if (status != CL_SUCCESS && status != CL_PLATFORM_NOT_FOUND_KHR) {
    found.error = describe_error(status, "clGetPlatformIDs");
  }
  for (const cl::Platform& platform : platforms) read_platform(platform, found);

  std::vector<DeviceInfo> gpus;
  for (const FoundDevice& device : found.devices) {
    if (device.info.type == "gpu") gpus.push_back(device.info);
    int& best = found.survey.default_index;
    if (best < 0 || device.rank > found.devices[best].rank) best = device.info.index;
  }
  found.survey.hidden_gpu = find_hidden_gpu(gpus);
  found.survey.driver_problems = find_driver_problems(found.survey.platforms);
  if (found.devices.empty()) found.survey.no_device_reason = no_device_reason(found);
  return found;
}

const FoundDevice& named_device(const Findings& found, const std::string& choice) {
  const bool is_index = choice.find_first_not_of("0123456789") == std::string::npos;
  std::vector<const FoundDevice*> exact;
  std::vector<const FoundDevice*> partial;
  std::string listing;
  for (const FoundDevice& device : found.devices) {
    const DeviceInfo& info = device.info;
    listing += fmt::format("{}{} is {}", listing.empty() ? "" : ", ", info.index, info.name);
    if (std::to_string(info.index) == choice ||
        strcasecmp(info.name.c_str(), choice.c_str()) == 0) {
      exact.push_back(&device);
    } else if (!is_index &&
               strcasestr((info.name + '\n' + info.platform).c_str(), choice.c_str()) != nullptr) {
      partial.push_back(&device);
    }
  }
  const auto& matches = exact.empty() ? partial : exact;
  if (matches.size() == 1) return *matches.front();
  require(matches.empty(), "several devices match '{}'; give an index: {}", choice, listing);
  if (!found.error.empty()) throw DeviceError(found.error);
  throw InputError(fmt::format("there is no device '{}': {}", choice,
                               listing.empty() ? found.survey.no_device_reason : listing));
}

}  // namespace
}  // namespace opencl

DeviceSurvey survey_devices() {
  const auto lock = opencl::lock_drivers();
  return opencl::find_devices().survey;
}

std::shared_ptr<Device> open_device(const std::string& choice) {
  if (choice == "none") return nullptr;
  const auto lock = opencl::lock_drivers();
  const opencl::Findings found = opencl::find_devices();
  if (choice.empty() && found.devices.empty()) {
    if (!found.error.empty()) throw DeviceError(found.error);
    return nullptr;
  }
  const opencl::FoundDevice& device = choice.empty() ? found.devices[found.survey.default_index]
                                                     : opencl::named_device(found, choice);
  // Never destroyed: a driver may be gone before the process's static objects are.
  static auto& opened = *new std::map<cl_device_id, std::shared_ptr<Device>>;
  std::shared_ptr<Device>& runtime = opened[device.handle()];
  if (!runtime) runtime = std::make_shared<opencl::Runtime>(device.handle, device.info);
  return runtime;
}

}  // namespace breakeven
