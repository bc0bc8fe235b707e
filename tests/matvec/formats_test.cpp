// Every path against the reference, with each format but float32. int8 must match to the bit.
#include "tests/matvec/path_test.h"

namespace breakeven::test {
namespace {

bool register_format(const WeightFormat& format) {
  const auto dense = [&](int rows, int cols, int batch = 1) {
    return Shape::dense(rows, cols).with_batch(batch).with_format(format);
  };
  const auto sparse = [&](int rows, int cols, double density, int batch = 1) {
    return Shape::sparse(rows, cols, density).with_batch(batch).with_format(format);
  };
  const std::vector<Placement> awkward{{1, 3, 5}, {.fence = Placement::Fence::after}};
  std::vector<PathTest> tests{
      {Operation::dense, "shapes",
       right_on({dense(48, 16), dense(480, 272), dense(1, 1), dense(17, 3), dense(40, 2501),
                 dense(1501, 7)})},
      {Operation::dense, "batches",
       right_on({dense(17, 3, 2), dense(48, 16, 16), dense(70, 301, 13), dense(384, 128, 67)})},
      {Operation::dense, "misaligned", right_on({dense(37, 21), dense(80, 9, 11)}, awkward)}};
  if (format.has_sparse) {
    tests.push_back({Operation::sparse, "shapes",
                     right_on({sparse(1152, 384, 0.1), sparse(1, 1, 1), sparse(900, 41, 0.01),
                               sparse(17, 3, 0.5, 2), sparse(200, 90, 0.33, 19)})});
    tests.push_back({Operation::sparse, "misaligned",
                     right_on({sparse(64, 30, 0.4), sparse(37, 21, 0.5, 3)}, awkward)});
  }
  for (PathTest& test : tests) test.format = &format;
  return register_path_tests(tests);
}

const bool format_tests = std::ranges::all_of(weight_formats().subspan(1), register_format);

}  // namespace
}  // namespace breakeven::test
