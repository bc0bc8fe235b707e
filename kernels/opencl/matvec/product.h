// The device's part of a call: from input buffers to the output buffer.
#pragma once

#include "kernels/catalog.h"
#include "kernels/opencl/matvec/launch_shape.h"
#include "kernels/opencl/runtime/shared_buffer.h"

namespace breakeven::opencl {

/// The device holds all of these buffers while a product is built.
struct Operands {
  Shape shape;
  SharedBuffer& weights;
  SharedBuffer& index;  ///< see `device_index`
  SharedBuffer& x;
  SharedBuffer& out;
  bool accumulate = false;  ///< add to `out`, or overwrite it
  bool x_is_far = false;
  bool weights_are_far = false;

  /// With quantised weights, a product that accumulates has floats in `x` and `out`. Any other has
  /// the bytes and the sums that offload.h describes.
  [[nodiscard]] bool rounds_x() const { return accumulate && shape.format().is_quantised; }
};

/// Enqueues one product. It does not wait.
using Product = std::function<void()>;
using ProductFactory = std::function<Product(Runtime&, const Operands&)>;

/// Empty where the kernel cannot have so large a work-group.
Product product_with(Runtime& runtime, const Operands& operands, const LaunchShape& launch);

/// Our product in the launch shape that was fastest in a short tuning pass, which is made once for
/// each shape and overwrites `out`.
Product tuned_product(Runtime& runtime, const Operands& operands);

/// One launch a call, in any memory mode.
std::unique_ptr<Executor> make_launch_executor(const Matrix& matrix, const Case& id,
                                               Runtime& runtime, const MemoryMode& mode,
                                               const ProductFactory& make_product);

/// matvec.cl for this format, with `more` after it.
cl::Program product_program(Runtime& runtime, const WeightFormat& format, const Sources& more = {});

/// The part of a kernel's name that says how it loads weights.
const char* layout_name(const Shape& shape);

/// A sparse matrix's `idx` as kernels want it: the number of blocks before each group of rows, then
/// their total, then the blocks' columns. For a dense matrix it is one unused number.
void device_index(const Shape& shape, const int* idx, std::vector<int>& index);

}  // namespace breakeven::opencl
