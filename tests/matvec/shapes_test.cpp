// Every path against the float64 reference, on chosen shapes.
#include "cases/lpcnet.h"
#include "kernels/matvec_trial.h"
#include "tests/matvec/path_test.h"

namespace breakeven::test {
namespace {

using Fence = Placement::Fence;

// LPCNet's test_vec, whose answers are known and exact.
auto gives(const Shape& shape, int (*answer)(int row)) {
  return [=](Path& path) {
    const Problem problem(shape);
    for (const auto& [name, make] : path.variants(shape)) {
      std::vector<float> out(shape.rows());
      run_once(*make(problem.matrix()), shape, out.data(), problem.x.data());
      for (int row = 0; row < shape.rows(); ++row) ASSERT_EQ(out[row], answer(row)) << name;
    }
  };
}

void groups_with_no_blocks(Path& path) {
  const std::vector<std::vector<int>> indices{
      {0, 2, 1, 4, 0, 1, 3}, {1, 0, 0, 5, 0, 1, 2, 3, 4, 0}, {0, 0, 0, 0}};
  for (const std::vector<int>& idx : indices) {
    for (const int batch : {1, 5}) {
      const Shape shape = Shape::sparse(50, 5, 0.2).with_batch(batch);
      EXPECT_TRUE(path.check(GuardedCall(problem_with_index(shape, idx))));
    }
  }
}

void unordered_and_repeated_columns(Path& path) {
  const std::vector<int> idx{3, 4, 0, 2, 7, 1, 1, 3, 1, 0, 4, 4};
  EXPECT_TRUE(path.check(GuardedCall(problem_with_index(Shape::sparse(32, 5, 1), idx))));
}

// Each number of vectors has code of its own, as has each number of streams.
std::vector<Shape> every_tile(bool sparse) {
  const auto shape = [=](int rows, int cols) {
    return sparse ? Shape::sparse(rows, cols, 0.6) : Shape::dense(rows, cols);
  };
  std::vector<Shape> shapes;
  for (int cols = 1; cols < 200; cols += 9) shapes.push_back(shape(1, cols));
  for (int rows = 1; rows < 700; rows += rows < 34 ? 1 : 7) {
    shapes.push_back(shape(rows, 1 + rows % 19));
  }
  for (const int rows : {3, 4, 8, 11, 16, 20, 32, 45, 64, 83}) {
    for (int batch = 2; batch < 19; ++batch) shapes.push_back(shape(rows, 9).with_batch(batch));
  }
  return shapes;
}

// A stride of whole vectors lets the kernel skip to the first aligned row.
std::vector<Shape> whole_vector_strides() {
  std::vector<Shape> shapes;
  for (int rows = 13; rows < 720; rows += 3) shapes.push_back(Shape::dense(rows, 3, 720));
  return shapes;
}

// Each count of rows below a vector's, with whole and partial vectors and panels of columns.
std::vector<Shape> few_rows_batches() {
  std::vector<Shape> shapes;
  for (int rows = 1; rows < 16; ++rows) {
    shapes.push_back(Shape::dense(rows, 64).with_batch(3 * rows));
    shapes.push_back(Shape::dense(rows, 77, 1).with_batch(41));
    shapes.push_back(Shape::dense(rows, 530 + rows, rows + 2).with_batch(3 * rows + 1));
  }
  return shapes;
}

const std::vector<Placement> misaligned{{1, 3, 5}, {12, 0, 15}};
const std::vector<Placement> fenced{{.fence = Fence::before}, {.fence = Fence::after}};

const bool dense_tests = register_path_tests({
    {Operation::dense, "lpcnet_shapes", right_on(lpcnet_dense_shapes())},
    {Operation::dense, "test_vec", gives(test_vec_dense_shape(), [](int i) { return 3 * i + 2; })},
    {Operation::dense, "stride_below_rows",
     right_on({Shape::dense(33, 7, 5), Shape::dense(3, 40, 1), Shape::dense(600, 9, 599)})},
    {Operation::dense, "stride_above_rows",
     right_on({Shape::dense(16, 16, 48), Shape::dense(17, 5, 19), Shape::dense(5, 9, 7),
               Shape::dense(384, 48, 1152), Shape::dense(100, 33, 1024)})},
    {Operation::dense, "odd_shapes",
     right_on({Shape::dense(1, 1), Shape::dense(17, 3), Shape::dense(1, 1500),
               Shape::dense(1500, 1), Shape::dense(2051, 7), Shape::dense(2731, 1031)})},
    // With the sums of a work-group, these inputs are all of the 48 KiB of NVIDIA's local memory.
    {Operation::dense, "inputs_that_fill_local_memory",
     right_on({Shape::dense(16, 11264), Shape::dense(48, 12032)})},
    {Operation::dense, "misaligned",
     right_on({Shape::dense(48, 16), Shape::dense(37, 21), Shape::dense(128, 70),
               Shape::dense(512, 40), Shape::dense(80, 9).with_batch(11)},
              misaligned)},
    {Operation::dense, "batches",
     right_on({Shape::dense(17, 3).with_batch(2), Shape::dense(48, 16).with_batch(16),
               Shape::dense(3, 20).with_batch(5), Shape::dense(3, 600).with_batch(35),
               Shape::dense(33, 7, 5).with_batch(9), Shape::dense(20, 9, 50).with_batch(67),
               Shape::dense(70, 300).with_batch(13), Shape::dense(48, 512).with_batch(257),
               Shape::dense(1152, 128).with_batch(16), Shape::dense(1100, 530).with_batch(3)})},
    {Operation::dense, "every_realigned_tile",
     right_on(whole_vector_strides(), {{1}, {8}, {15}, {.fence = Fence::after}}), Paths::host},
    {Operation::dense, "large_batches",
     right_on({Shape::dense(128, 140).with_batch(45), Shape::dense(2050, 1030).with_batch(7)}),
     Paths::host},
    {Operation::dense, "beyond_the_caches",
     right_on({Shape::dense(1430, 1475, 1440), Shape::dense(8200, 259, 8208)},
              {{1}, {.fence = Fence::after}}),
     Paths::host},
    {Operation::dense, "few_rows_batches", right_on(few_rows_batches(), fenced), Paths::host},
    {Operation::dense, "every_tile", right_on(every_tile(false), fenced), Paths::host},
});

const bool sparse_tests = register_path_tests({
    {Operation::sparse, "lpcnet_shape", right_on({lpcnet_sparse_shape()})},
    {Operation::sparse, "test_vec",
     gives(test_vec_sparse_shape(), [](int i) { return i < 16 ? i : 3 * i + 32; })},
    {Operation::sparse, "groups_with_no_blocks", groups_with_no_blocks},
    {Operation::sparse, "unordered_and_repeated_columns", unordered_and_repeated_columns},
    {Operation::sparse, "odd_shapes",
     right_on({Shape::sparse(1, 1, 1), Shape::sparse(17, 3, 0.5), Shape::sparse(5, 900, 0.7),
               Shape::sparse(900, 40, 0.01), Shape::sparse(2731, 1031, 0.1)})},
    {Operation::sparse, "misaligned",
     right_on({Shape::sparse(64, 30, 0.4), Shape::sparse(37, 21, 0.5).with_batch(3)}, misaligned)},
    {Operation::sparse, "batches",
     right_on({Shape::sparse(17, 3, 0.5).with_batch(2), Shape::sparse(40, 20, 0.3).with_batch(67),
               lpcnet_sparse_shape().with_batch(16), Shape::sparse(1000, 200, 0.6).with_batch(9)})},
    {Operation::sparse, "every_tile", right_on(every_tile(true), fenced), Paths::host},
});

}  // namespace
}  // namespace breakeven::test
