#include "kernels/opencl/runtime/api.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <utility>

#include "breakeven/error.h"

namespace breakeven::opencl {
namespace {

const char* error_name(cl_int status) {
  // Other constants have some of the same numbers, and come after the errors.
  static constexpr std::pair<cl_int, const char*> names[] = {
#include "error_names.inc"
  };
  for (const auto& [code, name] : names) {
    if (code == status) return name;
  }
  return "a vendor's own error";
}

template <typename Function>
bool look_up(Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name));
  return function != nullptr;
}

}  // namespace

std::string describe_error(cl_int status, std::string_view call, std::size_t size,
                           std::string_view unit) {
  std::string text = fmt::format("{} failed with {} ({})", call, error_name(status), status);
  if (size != 0) text += fmt::format(" on {} {}", size, unit);
  return text;
}

void throw_error(cl_int status, std::string_view call, std::size_t size, std::string_view unit) {
  throw DeviceError(describe_error(status, call, size, unit));
}

const SvmFunctions& svm_functions() {
  static const SvmFunctions functions = [] {
    SvmFunctions found;
    const bool all = look_up(found.allocate, "clSVMAlloc") && look_up(found.free, "clSVMFree") &&
                     look_up(found.map, "clEnqueueSVMMap") &&
                     look_up(found.unmap, "clEnqueueSVMUnmap") &&
                     look_up(found.set_argument, "clSetKernelArgSVMPointer");
    return all ? found : SvmFunctions{};
  }();
  return functions;
}

}  // namespace breakeven::opencl
