#include "kernels/cpu/executor_of.h"
#include "kernels/peers/cpu/eigen_kernels.h"
#include "kernels/peers/cpu/entries.h"
#include "kernels/peers/peers.h"

namespace breakeven {
namespace {

#ifdef BREAKEVEN_EIGEN
std::unique_ptr<Executor> make_eigen_executor(const Matrix& matrix) {
  const EigenKernels& kernels = table_for<EigenKernels>(best_set());
  const Shape& shape = matrix.shape;
  if (shape.batch() == 1) {
    return executor_of([=, product = kernels.matrix_vector](float* out, const float* x) {
      product(out, matrix.weights, shape.rows(), shape.cols(), shape.stride(), x);
    });
  }
  return executor_of([=, product = kernels.matrix_matrix](float* out, const float* x) {
    product(out, matrix.weights, shape.rows(), shape.cols(), shape.stride(), x, shape.batch());
  });
}
#endif

}  // namespace

void add_cpu_peers([[maybe_unused]] Catalog& entries) {
#ifdef BREAKEVEN_EIGEN
  entries.push_back(host_entry(Operation::dense, "cpu_eigen", make_eigen_executor));
#endif
#ifdef BREAKEVEN_OPENBLAS
  entries.push_back(openblas_entry());
#endif
#ifdef BREAKEVEN_LIBXSMM
  entries.push_back(libxsmm_entry());
#endif
}

}  // namespace breakeven
