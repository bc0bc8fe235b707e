// A round trip through a user's kernel, on any memory mode.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <utility>

#include "kernels/offload.h"
#include "kernels/opencl/runtime/kernel.h"
#include "kernels/user/opencl/program.h"
#include "kernels/user/paths.h"

namespace breakeven::user {
namespace {

using opencl::Flow;
using opencl::MemoryMode;
using opencl::SharedBuffer;
using opencl::Wait;

constexpr std::string_view the_kernel = "the kernel";

// Asked before the launch, since some drivers end the process there.
void check_local_memory(const opencl::Runtime& runtime, const cl::Kernel& kernel,
                        const std::string& name) {
  const auto bytes = kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(runtime.device());
  if (std::cmp_less_equal(bytes, runtime.info().local_memory_bytes)) return;
  throw DeviceError(fmt::format(
      "{} needs {} bytes of local memory, and the device's limit is {}; shorten its local arrays, "
      "in the source or with --length",
      name, bytes, runtime.info().local_memory_bytes));
}

// Asked after the refusal, since NVIDIA's driver launches more than it says that a kernel can take.
std::string refusal_cause(const opencl::Runtime& runtime, const cl::Kernel& kernel,
                          std::vector<std::size_t> local) {
  if (local.empty()) return "";
  const auto required =
      kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(runtime.device());
  const auto sides = runtime.device().getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  const auto own_most = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(runtime.device());
  local.resize(required.size(), 1);
  if (required[0] != 0 && !std::ranges::equal(local, required))
    return fmt::format("; its source requires --local {}", fmt::join(required, ","));
  const double items = std::accumulate(local.begin(), local.end(), 1.0, std::multiplies<double>());
  const std::string group = fmt::format("; --local makes groups of {} work-items", items);
  if (items > static_cast<double>(runtime.info().max_work_group_size))
    return fmt::format("{}, and the device's limit is {}", group,
                       runtime.info().max_work_group_size);
  if (!std::equal(local.begin(), local.end(), sides.begin(), std::less_equal<>()))
    return fmt::format("; the device's limit for each side of --local is {}",
                       fmt::join(sides, ","));
  return fmt::format("{}, and the device's limit for this kernel is {}", group, own_most);
}

/// The kernels at one size. Its errors name the flag, the sizes and the device's limit.
class Launches {
 public:
  /// Sets the values and the local memory.
  Launches(opencl::Runtime& runtime, const UserProblem& problem)
      : runtime_(&runtime), problem_(&problem) {
    const Description& user = problem.kernel();
    for (const Launch& launch : user.launches) {
      cl::Kernel& kernel = kernels_.emplace_back(kernel_of(runtime, user.source, launch.kernel));
      for (cl_uint i = 0; i < launch.arguments.size(); ++i) {
        const Parameter& parameter = user.parameters[launch.arguments[i]];
        if (parameter.has_buffer()) continue;
        const Argument& argument = problem.start()[launch.arguments[i]];
        opencl::check(
            kernel.setArg(i, argument.bytes(), parameter.is_array() ? nullptr : argument.data()),
            "clSetKernelArg", argument.bytes());
      }
      check_local_memory(runtime, kernel, launch.kernel);
    }
  }

  /// In every kernel that has this parameter.
  void bind(std::size_t parameter, const opencl::SharedBuffer& buffer) {
    for (std::size_t k = 0; k < kernels_.size(); ++k) {
      const std::vector<std::size_t>& arguments = problem_->kernel().launches[k].arguments;
      const auto found = std::ranges::find(arguments, parameter);
      if (found != arguments.end())
        buffer.bind(kernels_[k], static_cast<cl_uint>(found - arguments.begin()));
    }
  }

  void enqueue(std::int64_t steps) const {
    for (std::size_t i = 0; i < steps * kernels_.size(); ++i) {
      const std::size_t k = i % kernels_.size();
      const auto& [global, local] = problem_->sizes().grids[k];
      const cl_int status = clEnqueueNDRangeKernel(
          runtime_->queue()(), kernels_[k](), global.size(), nullptr, global.data(),
          local.empty() ? nullptr : local.data(), 0, nullptr, nullptr);
      if (status == CL_SUCCESS) continue;
      throw DeviceError(fmt::format("the device refuses to launch {} with --global {}{}{}{} ({})",
                                    problem_->kernel().launches[k].kernel, fmt::join(global, ","),
                                    local.empty() ? "" : " --local ", fmt::join(local, ","),
                                    refusal_cause(*runtime_, kernels_[k], local),
                                    opencl::describe_error(status, "clEnqueueNDRangeKernel")));
    }
  }

 private:
  opencl::Runtime* runtime_;
  const UserProblem* problem_;
  std::vector<cl::Kernel> kernels_;
};

// One call with each array's margin behind it, before a write there can do harm.
void check_bounds(opencl::Runtime& runtime, const UserProblem& problem) {
  Launches launches(runtime, problem);
  Arguments arguments = problem.start();
  std::map<std::size_t, std::unique_ptr<SharedBuffer>> buffers;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = problem.kernel().parameters[i];
    if (!parameter.has_buffer()) continue;
    // A margin could take an array past the limit of constant memory.
    const std::size_t margin = parameter.most_bytes == 0 ? arguments[i].margin_bytes() : 0;
    buffers[i] = opencl::copy_mode.make(runtime, arguments[i].bytes() + margin, Flow::both);
    buffers[i]->send(arguments[i].data());
    launches.bind(i, *buffers[i]);
  }
  launches.enqueue(1);
  for (const auto& [index, buffer] : buffers) buffer->receive(arguments[index].data());
  problem.check_untouched(arguments, the_kernel);
}

class KernelTrial : public UserTrial {
 public:
  KernelTrial(std::shared_ptr<const UserProblem> problem, opencl::Runtime& runtime,
              const MemoryMode& mode)
      : UserTrial(std::move(problem)), runtime_(runtime), launches_(runtime, *problem_) {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const Role role = parameters()[i].role;
      if (!parameters()[i].has_buffer()) continue;
      const Flow flow = role == Role::output                         ? Flow::to_host
                        : role == Role::both || role == Role::device ? Flow::both
                                                                     : Flow::to_device;
      const auto make = role == Role::device ? opencl::copy_mode.make
                        : role == Role::once ? mode.for_weights(runtime.info()).make
                                             : mode.make;
      Passed passed{make(runtime, arguments_[i].bytes(), flow), arguments_[i].data()};
      launches_.bind(i, *passed.buffer);
      if (role == Role::once || role == Role::device) passed.buffer->send(passed.memory);
      if (parameters()[i].summed) summed_.push_back(i);
      passed_[role].push_back(std::move(passed));
    }
    spoil_outputs();
  }

  void check() override { run_and_compare(the_kernel); }

  std::map<std::string, double> counters() override {
    return phase_counters(5000, [&] {
      restore();
      return time_phases([&] { upload(); }, [&] { launches_.enqueue(problem_->kernel().steps); },
                         [&] { download(); }, [&] { runtime_.finish(); });
    });
  }

 private:
  struct Passed {
    std::unique_ptr<SharedBuffer> buffer;
    void* memory;
  };

  void run_steps(std::int64_t steps) override {
    upload();
    launches_.enqueue(steps);
    download();
  }

  // A new buffer may be the memory of an old one, with the right answer still in it.
  void spoil_outputs() {
    for (const Passed& output : passed_[Role::output]) {
      opencl::Kernel count(runtime_, runtime_.program({"probes.cl"}), "count_into_words");
      const cl_ulong quads = opencl::divide_up(output.buffer->bytes(), sizeof(cl_uint4));
      count.set_arguments(*output.buffer, quads, cl_uint{0x7F000000});
      count.cover(quads);
      count.enqueue();
    }
    runtime_.finish();
  }

  void upload() {
    for (const Role role : {Role::input, Role::both}) {
      for (const Passed& passed : passed_[role]) passed.buffer->send(passed.memory);
    }
    for (const Passed& passed : passed_[Role::output]) passed.buffer->to_device();
  }

  // The inputs come back within the first output's wait, ready for the next call to write.
  void download() {
    for (const Passed& passed : passed_[Role::input]) passed.buffer->to_host(Wait::no);
    for (const Role role : {Role::output, Role::both}) {
      for (const Passed& passed : passed_[role]) passed.buffer->receive(passed.memory);
    }
    for (const std::size_t i : summed_) parameters()[i].type.add_up(arguments_[i].inside());
  }

  opencl::Runtime& runtime_;
  Launches launches_;
  std::vector<std::size_t> summed_;
  std::map<Role, std::vector<Passed>> passed_;
};

SkipReason kernel_skip_reason(const Description& kernel, const Case& id, const DeviceInfo& device) {
  const Sizes sizes(kernel, id.user.n);
  const std::int64_t largest = std::ranges::max(sizes.bytes);
  SkipReason too_large = memory_skip_reason({largest}, device);
  if (!too_large.empty() || sizes.total_bytes() <= device.global_memory_bytes) return too_large;
  return fmt::format("its arrays are over the device's {} bytes", device.global_memory_bytes);
}

}  // namespace

void add_kernel_paths(Catalog& entries, const std::shared_ptr<UserWork>& work) {
  for (const MemoryMode& mode : opencl::memory_modes()) {
    const ProbeFactory make = [&mode, work](const Case& id, const DevicePtr& device) {
      opencl::Runtime& runtime = opencl::runtime_of(device);
      const auto problem = work->problem(id.user.n);
      runtime.remember(fmt::format("in bounds at {}", id.user.n), [&] {
        check_bounds(runtime, *problem);
        return true;
      });
      return std::make_unique<KernelTrial>(problem, runtime, mode);
    };
    const auto refuses = [work](const Case& id, const DeviceInfo* device) {
      return kernel_skip_reason(work->kernel, id, *device);
    };
    entries.push_back({.operation = Operation::user,
                       .path = mode.path,
                       .make = make,
                       .needs = mode.needs,
                       .refuses = refuses});
  }
}

}  // namespace breakeven::user
