// Finding and opening OpenCL devices. In a build without OpenCL there are none.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace breakeven {

struct DeviceInfo {
  int index = 0;  ///< counted over all platforms; what --device takes
  std::string name;
  std::string platform;
  std::string type;  ///< "gpu", "cpu", or "accelerator" for any other kind
  std::string version;
  std::string driver;
  int compute_units = 0;
  std::int64_t global_memory_bytes = 0;
  std::int64_t max_allocation_bytes = 0;
  std::int64_t local_memory_bytes = 0;
  std::int64_t max_work_group_size = 0;
  bool unified_memory = false;  ///< what the driver claims; `sharing` cases measure it
  bool svm_coarse = false;
  bool svm_fine = false;
  bool svm_atomics = false;
  bool loader_has_svm = false;       ///< false under an OpenCL 1.2 loader
  bool host_memory_buffers = false;  ///< cl_nv_create_buffer or cl_intel_mem_force_host_memory
  bool host_usm = false;             ///< clHostMemAllocINTEL, of cl_intel_unified_shared_memory
  bool hardware_fma = false;         ///< CL_FP_FMA
  unsigned vendor_id = 0;            ///< for a GPU on PCI, its vendor's number there
  std::string extensions;            ///< their names, with spaces between

  /// A GPU with memory of its own, as against a built-in one.
  [[nodiscard]] bool is_card() const { return type == "gpu" && !unified_memory; }
  [[nodiscard]] bool has_extension(const std::string& extension) const {
    return (' ' + extensions + ' ').find(' ' + extension + ' ') != std::string::npos;
  }
};

struct PlatformInfo {
  std::string name;
  std::string version;
  std::vector<DeviceInfo> devices;
  std::string error;  ///< why it, or one of its devices, could not be read
};

struct DeviceSurvey {
  std::vector<PlatformInfo> platforms;
  /// The best GPU, else a CPU, else any device, else -1.
  int default_index = -1;
  /// Why there is no device and how to get one; empty where there is one.
  std::string no_device_reason;
  /// The machine has GPUs that OpenCL does not show: which, and the remedies. Otherwise empty.
  std::string hidden_gpu;
  /// For each installed driver that cannot work: which, and the cause.
  std::vector<std::string> driver_problems;
};

/// Asks the drivers what they have. Having no driver or no device is not an error. Any thread may
/// call this and `open_device`; both throw DeviceError in a process that was forked after a call.
DeviceSurvey survey_devices();

/// An open device. It keeps one context for the process, since some drivers leak with each new one.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;

  struct Build {
    bool succeeded = false;
    /// The driver's log, with `file_name` in place of its temporary one. May be empty.
    std::string log;
    /// Where it failed: the error's name and number, and the call.
    std::string error;
    std::vector<std::string> kernels;
  };
  /// Builds OpenCL C source, as `breakeven check-kernel` does.
  virtual Build try_build(const std::string& source, const std::string& file_name,
                          const std::string& options) = 0;
};

/// Opens the device with this index, or with this text in its name or its platform's. "" is the
/// default device. Null for "none", and for "" where there is no device. Throws InputError for an
/// unknown or ambiguous choice, and DeviceError where the driver fails.
std::shared_ptr<Device> open_device(const std::string& choice = "");

}  // namespace breakeven
