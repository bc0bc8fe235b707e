#include "kernels/opencl/runtime/api.h"

#include <fmt/format.h>

namespace breakeven::opencl {

std::string describe_error(cl_int status, std::string_view call, std::size_t size,
                           std::string_view unit) {
  // Other constants have some of the same numbers, and come after the errors.
  static constexpr std::pair<cl_int, const char*> names[] = {
#include "error_names.inc"
  };
  const auto* known = std::ranges::find(names, status, &std::pair<cl_int, const char*>::first);
  const char* name = known != std::end(names) ? known->second : "a vendor's own error";
  return fmt::format("{} failed with {} ({}){}", call, name, status,
                     size != 0 ? fmt::format(" on {} {}", size, unit) : "");
}

}  // namespace breakeven::opencl
