// Built once for each instruction set.
#include "kernels/peers/cpu/eigen_kernels.h"

#include <Eigen/Core>

namespace breakeven {
namespace {

using StridedMatrix = Eigen::Map<const Eigen::MatrixXf, Eigen::Unaligned, Eigen::OuterStride<>>;

void matrix_vector(float* out, const float* weights, int rows, int cols, int col_stride,
                   const float* x) {
  Eigen::Map<Eigen::VectorXf>(out, rows).noalias() +=
      StridedMatrix(weights, rows, cols, Eigen::OuterStride<>(col_stride)) *
      Eigen::Map<const Eigen::VectorXf>(x, cols);
}

void matrix_matrix(float* out, const float* weights, int rows, int cols, int col_stride,
                   const float* x, int batch) {
  Eigen::Map<Eigen::MatrixXf>(out, rows, batch).noalias() +=
      StridedMatrix(weights, rows, cols, Eigen::OuterStride<>(col_stride)) *
      Eigen::Map<const Eigen::MatrixXf>(x, cols, batch);
}

}  // namespace

template <>
const EigenKernels& compiled_table<EigenKernels, InstructionSet::BREAKEVEN_SET>() {
  static constexpr EigenKernels table{matrix_vector, matrix_matrix};
  return table;
}

}  // namespace breakeven
