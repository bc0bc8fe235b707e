// Every path against the float64 reference, on random shapes and alignments.
#include <rapidcheck.h>

#include <sstream>

#include "tests/matvec/path_test.h"
#include "tests/support/device.h"

namespace breakeven::test {
namespace {

// Evenly from `least` to `most`, whatever size RapidCheck has reached.
int pick(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

Shape random_shape(Operation operation, const WeightFormat& format) {
  const int largest = small_tests() || pick(0, 1) == 0 ? 40 : 500;
  const int rows = pick(1, largest);
  const int cols = pick(1, largest / 2);
  const int batch = pick(0, 2) == 2 ? pick(2, 20) : 1;
  if (operation == Operation::sparse) {
    return Shape::sparse(rows, cols, pick(1, 100) / 100.0).with_batch(batch).with_format(format);
  }
  const int stride = format.is_quantised || pick(0, 1) == 0 ? rows : pick(1, 3 * rows);
  return Shape::dense(rows, cols, stride).with_batch(batch).with_format(format);
}

PathTest random_cases(Operation operation, const WeightFormat* format) {
  return {operation, "random_cases",
          [=](Path& path) {
            const auto property = [&] {
              const GuardedCall call(Problem(random_shape(operation, *format), pick(1, 1000)));
              const auto result = path.check(call, {pick(0, 15), pick(0, 15), pick(0, 15)});
              if (!result) RC_FAIL(result.message());
            };
            // A driver may compile again for each launch shape, so offloads get fewer cases.
            rc::detail::TestParams parameters = rc::detail::configuration().testParams;
            if (!path.is_host()) parameters.maxSuccess /= small_tests() ? 20 : 8;
            const auto result =
                rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
            if (result.template is<rc::detail::SuccessResult>()) return;
            std::ostringstream report;
            rc::detail::printResultMessage(result, report);
            ADD_FAILURE() << report.str();
          },
          Paths::all, format};
}

const bool random_tests = std::ranges::all_of(weight_formats(), [](const WeightFormat& format) {
  std::vector<PathTest> tests{random_cases(Operation::dense, &format)};
  if (format.has_sparse) tests.push_back(random_cases(Operation::sparse, &format));
  return register_path_tests(tests);
});

}  // namespace
}  // namespace breakeven::test
