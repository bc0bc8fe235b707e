// An open OpenCL device: its context, its queue and the programs built for it.
#pragma once

#include <any>
#include <map>
#include <mutex>

#include "kernels/opencl/runtime/api.h"
#include "kernels/opencl/runtime/build_log.h"

namespace breakeven::opencl {

/// The parts of a program in their order: names of embedded .cl files, lines for the preprocessor,
/// which start with '#', and build options that a part needs, which start with '-'. The last is a
/// file.
using Sources = std::vector<std::string>;

Sources joined(const std::vector<Sources>& parts);

class Runtime : public Device {
 public:
  /// Creates a context unless it is given one.
  Runtime(const cl::Device& device, DeviceInfo info, const cl::Context& context = {});

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  Build try_build(const std::string& source, const std::string& file_name,
                  const std::string& options) override;

  [[nodiscard]] const cl::Device& device() const { return device_; }
  [[nodiscard]] const cl::Context& context() const { return context_; }
  /// In order, and without profiling, which doubles the cost of a launch on NVIDIA.
  [[nodiscard]] const cl::CommandQueue& queue() const { return queue_; }
  /// The same context and programs with a queue of its own, for work that may overlap with this
  /// one's.
  [[nodiscard]] std::unique_ptr<Runtime> with_own_queue() const;
  void flush() const { check(queue_.flush(), "clFlush"); }
  void finish() const;

  void read(const cl::Buffer& buffer, void* to, std::size_t bytes, cl_bool blocks = CL_TRUE) const {
    check(queue_.enqueueReadBuffer(buffer, blocks, 0, bytes, to), "clEnqueueReadBuffer", bytes);
  }
  void zero(const cl::Buffer& buffer, std::size_t bytes) const {
    check(queue_.enqueueFillBuffer(buffer, cl_uint{0}, 0, bytes), "clEnqueueFillBuffer", bytes);
  }

  [[nodiscard]] cl::Buffer new_buffer(std::size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE,
                                      void* host = nullptr) const {
    return create<cl::Buffer>("clCreateBuffer", bytes, context_, flags, bytes, host);
  }
  /// A read-only device buffer with a copy of a non-empty container's elements.
  template <typename Container>
  [[nodiscard]] cl::Buffer constant_buffer(const Container& values) const {
    return new_buffer(values.size() * sizeof(values[0]), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                      const_cast<typename Container::value_type*>(values.data()));
  }

  /// A function of one of the device's extensions. Throws DeviceError where the driver lacks it.
  template <typename Function>
  [[nodiscard]] Function* extension_function(const char* name) const {
    return reinterpret_cast<Function*>(extension_address(name));
  }

  /// The program of these sources, built once. Throws DeviceError with the build log.
  cl::Program program(const Sources& sources, const std::string& options = "");

  /// The value that `find` gives, found once for each key while the device is open: what tuning
  /// and probing have learnt.
  template <typename Find>
  auto remember(const std::string& key, const Find& find) -> decltype(find()) {
    const std::lock_guard lock(learnt_->mutex);
    std::any& known = learnt_->values[key];
    if (!known.has_value()) known = find();
    return std::any_cast<decltype(find())>(known);
  }

 private:
  [[nodiscard]] void* extension_address(const char* name) const;
  Build build(cl::Program& program, const JoinedSource& files, const std::string& options) const;

  cl::Device device_;
  DeviceInfo info_;
  cl::Context context_;
  cl::CommandQueue queue_ = create<cl::CommandQueue>("clCreateCommandQueue", 0, context_, device_,
                                                     cl_command_queue_properties{0});
  bool is_rusticl_ = info_.platform == "rusticl";
  struct Learnt {
    std::recursive_mutex mutex;
    std::map<std::string, std::any> values;
  };
  std::shared_ptr<Learnt> learnt_ = std::make_shared<Learnt>();
};

/// Devices that `open_device` returned stay open for the life of the process.
inline Runtime& runtime_of(const std::shared_ptr<Device>& device) {
  return dynamic_cast<Runtime&>(*device);
}

}  // namespace breakeven::opencl
