// A faulty driver for tests: an OpenCL layer that the loader puts in front of the real driver when
// OPENCL_LAYERS names it. It injects the faults of settings.h, and counts the objects in use.
#include <CL/cl_layer.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <optional>
#include <string_view>
#include <type_traits>

#include "tests/faults/driver/disguise.h"
#include "tests/faults/driver/imitation.h"
#include "tests/faults/driver/settings.h"

namespace breakeven::test {
namespace {

cl_icd_dispatch below;
cl_icd_dispatch wrapped;

std::int64_t add(std::int64_t& counter, std::int64_t change) {
  return std::atomic_ref(counter) += change;
}

void count_reference(Held kind, int change) {
  add(settings().ledger->references[static_cast<std::size_t>(kind)], change);
}

void count_creation(Held kind) {
  add(settings().ledger->created[static_cast<std::size_t>(kind)], 1);
  count_reference(kind, 1);
}

template <typename Handle>
constexpr std::optional<Held> kind_of() {
  if (std::is_same_v<Handle, cl_event>) return Held::event;
  if (std::is_same_v<Handle, cl_mem>) return Held::buffer;
  if (std::is_same_v<Handle, cl_kernel>) return Held::kernel;
  if (std::is_same_v<Handle, cl_program>) return Held::program;
  if (std::is_same_v<Handle, cl_command_queue>) return Held::queue;
  if (std::is_same_v<Handle, cl_context>) return Held::context;
  return {};
}

// The argument of this type, or null where the function has none.
template <typename Pointer, typename... Arguments>
Pointer argument(Arguments... arguments) {
  Pointer found = nullptr;
  [[maybe_unused]] const auto take = [&]([[maybe_unused]] auto one) {
    if constexpr (std::is_same_v<decltype(one), Pointer>) found = one;
  };
  (take(arguments), ...);
  return found;
}

void lose_memory(std::size_t bytes) {
  // Mapped, so that LeakSanitizer does not report what the soak is meant to find.
  void* lost = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (lost != MAP_FAILED) std::memset(lost, 1, bytes);
}

void crash() {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  for (;;) std::raise(SIGSEGV);  // As a real fault does, it comes again where a handler returns.
}

bool is_asked_kernel(cl_kernel kernel) {
  if (settings().kernel.empty()) return true;
  std::array<char, 256> name{};
  if (kernel != nullptr) {
    below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  }
  return std::string_view(name.data()).starts_with(settings().kernel);
}

// Does to this call what was asked for. True where it must then fail or be ignored.
bool strike(std::string_view function) {
  const Settings& asked = settings();
  if (asked.call != "any" && asked.call != function) return false;
  const std::int64_t number = add(asked.ledger->matching_calls, 1);
  if (number < asked.from || (asked.at != 0 && number != asked.at)) return false;
  add(asked.ledger->faults, 1);
  auto& name = asked.ledger->last_failed_function;
  name[function.copy(name.data(), name.size() - 1)] = '\0';
  if (asked.leak > 0) lose_memory(asked.leak);
  if (asked.crash) crash();
  if (asked.hang) {
    for (;;) pause();
  }

  return asked.error != 0 || asked.ignore;
}

template <typename Result, typename... Arguments>
Result refuse(Arguments... arguments) {
  const auto error = static_cast<cl_int>(settings().error);
  if constexpr (std::is_pointer_v<Result>) {
    if (auto* status = argument<cl_int*>(arguments...)) *status = error;
    return nullptr;
  } else {
    return error;
  }
}

template <typename Result, typename... Arguments>
void count_objects(std::string_view function, Result result, Arguments... arguments) {
  if (std::is_pointer_v<Result> ? result == Result{} : result != Result{}) return;
  if (constexpr auto kind = kind_of<Result>(); kind) count_creation(*kind);
  if (function == "clSVMAlloc") count_creation(Held::svm);
  if (argument<cl_event*>(arguments...) != nullptr) count_creation(Held::event);
  if constexpr (sizeof...(Arguments) == 1) {
    constexpr auto kind = kind_of<Arguments...>();
    if (kind && function.starts_with("clRetain")) count_reference(*kind, 1);
    if (kind && function.starts_with("clRelease")) count_reference(*kind, -1);
  }
}

template <auto member, typename Function>
struct Wrapper;

template <auto member, typename Result, typename... Arguments>
struct Wrapper<member, Result (*)(Arguments...)> {
  static inline std::string_view name;

  static Result call(Arguments... arguments) {
    if constexpr (std::is_void_v<Result>) {  // Only clSVMFree, which cannot fail.
      if (argument<void*>(arguments...) != nullptr) count_reference(Held::svm, -1);
      (below.*member)(arguments...);
    } else {
      const bool struck = is_asked_kernel(argument<cl_kernel>(arguments...)) && strike(name);
      // A retain or release that fails still acts, or no caller could keep its references right.
      if (struck && !name.starts_with("clRetain") && !name.starts_with("clRelease")) {
        auto* event = argument<cl_event*>(arguments...);
        if (settings().ignore && event != nullptr) {
          wrapped.clEnqueueMarkerWithWaitList(argument<cl_command_queue>(arguments...), 0, nullptr,
                                              event);
        }
        return refuse<Result>(arguments...);
      }
      const Result result = (below.*member)(arguments...);
      count_objects(name, result, arguments...);
      return struck ? refuse<Result>(arguments...) : result;
    }
  }
};

template <auto member>
void wrap(std::string_view name) {
  using Call = Wrapper<member, std::remove_reference_t<decltype(wrapped.*member)>>;
  Call::name = name;
  wrapped.*member = Call::call;
}

// The one function that hands out several objects at once.
cl_int create_kernels(cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* count) {
  if (strike("clCreateKernelsInProgram")) return refuse<cl_int>();
  cl_uint made = 0;
  const cl_int status = below.clCreateKernelsInProgram(program, capacity, kernels, &made);
  if (count != nullptr) *count = made;
  if (status != CL_SUCCESS || kernels == nullptr) return status;
  for (cl_uint i = 0; i < made; ++i) count_creation(Held::kernel);
  return status;
}

}  // namespace

extern "C" cl_int clGetLayerInfo(cl_layer_info param_name, std::size_t param_value_size,
                                 void* param_value, std::size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value != nullptr && param_value_size < sizeof version) return CL_INVALID_VALUE;
  if (param_value != nullptr) std::memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

extern "C" cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                              cl_uint* num_entries_ret,
                              const cl_icd_dispatch** layer_dispatch_ret) {
  static cl_icd_dispatch driver;
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof driver / sizeof(void*));
  std::memcpy(&driver, target_dispatch, *num_entries_ret * sizeof(void*));
  driver = imitating(driver);
  wrapped = below = disguised(driver, wrapped);
#define OPENCL_FUNCTION(name) wrap<&cl_icd_dispatch::name>(#name);
#include "opencl_functions.inc"
#undef OPENCL_FUNCTION
  wrapped.clCreateKernelsInProgram = create_kernels;
  *layer_dispatch_ret = &wrapped;
  return CL_SUCCESS;
}

}  // namespace breakeven::test
