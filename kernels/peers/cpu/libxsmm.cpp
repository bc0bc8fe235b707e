#include <libxsmm.h>

#include <algorithm>
#include <limits>

#include "breakeven/error.h"
#include "kernels/cpu/one_core.h"
#include "kernels/peers/entries.h"
#include "kernels/peers/shared_library.h"

namespace breakeven {
namespace {

// LIBXSMM writes a kernel for this very shape, in the processor's best instruction set.
std::unique_ptr<Executor> make_libxsmm_executor(const Matrix& matrix) {
  const Shape& shape = matrix.shape;
  const libxsmm_blasint stride = shape.stride();
  const float one = 1;
  const int flags = LIBXSMM_GEMM_FLAG_NONE;
  const int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
  const libxsmm_smmfunction kernel =
      libxsmm_smmdispatch(shape.rows(), shape.batch(), shape.cols(), &stride, nullptr, nullptr,
                          &one, &one, &flags, &prefetch);
  if (kernel == nullptr) throw DeviceError("LIBXSMM could not write a kernel for " + shape.text());
  return executor_of([=](float* out, const float* x) { kernel(matrix.weights, x, out); });
}

SkipReason libxsmm_skip_reason(const Case& id, const DeviceInfo* /*device*/) {
  const Shape& shape = *id.shape;
  const std::int64_t floats = std::max(
      {std::int64_t{shape.stride()} * shape.cols(), shape.input_floats(), shape.output_floats()});
  if (floats > std::numeric_limits<std::int32_t>::max() / std::int64_t{sizeof(float)}) {
    return "its kernels address only 2 GiB";
  }
  return "";
}

}  // namespace

CatalogEntry libxsmm_entry() {
  CatalogEntry entry = host_entry(Operation::dense, "cpu_libxsmm", make_libxsmm_executor);
  entry.needs = [](const DeviceInfo*) {
    // It starts here. Where this is not set, it would turn it on for every OpenMP library to come.
    const TemporaryVariable binding("OMP_PROC_BIND", "false");
    const bool has_avx = libxsmm_get_target_archid() >= LIBXSMM_X86_AVX;
    return has_avx ? "" : "LIBXSMM writes kernels only for processors with AVX";
  };
  entry.refuses = libxsmm_skip_reason;
  return entry;
}

}  // namespace breakeven
