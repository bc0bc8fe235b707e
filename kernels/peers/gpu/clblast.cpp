// cl_clblast: CLBlast's kernels in the very round trip of cl_pinned.
#include "kernels/opencl/runtime/api.h"
// After api.h, which sets the version of the OpenCL headers.
#include <clblast_c.h>

#include "kernels/offload.h"
#include "kernels/opencl/matvec/product.h"
#include "kernels/peers/entries.h"
#include "kernels/peers/shared_library.h"

namespace breakeven {
namespace {

struct ClBlast {
  SharedLibrary library{"libclblast.so.1"};
  decltype(&CLBlastSgemv) gemv = BREAKEVEN_FUNCTION(library, CLBlastSgemv);
  decltype(&CLBlastSgemmWithTempBuffer) gemm =
      BREAKEVEN_FUNCTION(library, CLBlastSgemmWithTempBuffer);
  decltype(&CLBlastSGemmTempBufferSize) gemm_scratch_bytes =
      BREAKEVEN_FUNCTION(library, CLBlastSGemmTempBufferSize);
};

constexpr auto& clblast = loaded<ClBlast>;

opencl::Product clblast_product(opencl::Runtime& runtime, const opencl::Operands& operands) {
  constexpr auto by_column = CLBlastLayoutColMajor;
  constexpr auto as_is = CLBlastTransposeNo;
  const std::size_t rows = operands.shape.rows();
  const std::size_t cols = operands.shape.cols();
  const std::size_t stride = operands.shape.stride();
  const std::size_t batch = operands.shape.batch();
  const std::size_t bytes = operands.weights.bytes();
  cl_mem weights = operands.weights.buffer().get();
  cl_mem x = operands.x.buffer().get();
  cl_mem out = operands.out.buffer().get();
  cl_command_queue queue = runtime.queue()();

  // CLBlast multiplies the old output by beta = 0, which would keep a NaN.
  runtime.zero(cl::Buffer(out, true), operands.out.bytes());
  if (batch == 1) {
    return [=]() mutable {
      opencl::check(clblast().gemv(by_column, as_is, rows, cols, 1, weights, 0, stride, x, 0, 1, 0,
                                   out, 0, 1, &queue, nullptr),
                    "CLBlastSgemv", bytes);
    };
  }
  // Without a scratch buffer of ours, it would allocate one in every call.
  std::size_t scratch_bytes = 0;
  opencl::check(clblast().gemm_scratch_bytes(by_column, as_is, as_is, rows, batch, cols, 0, stride,
                                             0, cols, 0, rows, &queue, &scratch_bytes),
                "CLBlastSGemmTempBufferSize");
  const cl::Buffer scratch = scratch_bytes > 0 ? runtime.new_buffer(scratch_bytes) : cl::Buffer();
  return [=]() mutable {
    opencl::check(clblast().gemm(by_column, as_is, as_is, rows, batch, cols, 1, weights, 0, stride,
                                 x, 0, cols, 0, out, 0, rows, &queue, nullptr, scratch()),
                  "CLBlastSgemm", bytes);
  };
}

}  // namespace

CatalogEntry clblast_entry() {
  const auto make = [](const Matrix& matrix, const Case& id, const DevicePtr& device) {
    return opencl::make_launch_executor(matrix, id, opencl::runtime_of(device), opencl::pinned_mode,
                                        clblast_product);
  };
  return {.operation = Operation::dense,
          .path = "cl_clblast",
          .make = make,
          .each_call = true,
          .needs = [](const DeviceInfo* /*device*/) { return clblast().library.missing(); },
          .refuses = product_memory_skip_reason};
}

}  // namespace breakeven
