// Tests that run for every path of the catalog, as "<path>.<dense or sparse>_<name>", with the
// format before the name where it is not float32.
#pragma once

#include <string>
#include <vector>

#include "kernels/catalog.h"
#include "tests/matvec/guarded_call.h"

namespace breakeven::test {

/// A path that this machine has.
class Path {
 public:
  explicit Path(const CatalogEntry& entry);

  [[nodiscard]] bool is_host() const { return !is_offload(entry_.path); }
  [[nodiscard]] SkipReason skip_reason() const;
  /// How to make each variant (weights, io) that takes this shape.
  std::vector<std::pair<std::string, MakeExecutor>> variants(const Shape& shape);

  /// Checks every variant.
  testing::AssertionResult check(const GuardedCall& call, const Placement& placement = {});
  /// The same for each shape, as a test's expectation. Small runs leave out the large shapes.
  void expect_right(const std::vector<Shape>& shapes, const Placement& placement = {});

  /// Why the path has taken no case at all; empty where it has taken one.
  [[nodiscard]] SkipReason refusal() const { return took_a_case_ ? "" : last_refusal_; }

 private:
  const CatalogEntry& entry_;
  DevicePtr device_;
  bool took_a_case_ = false;
  SkipReason last_refusal_ = "its shapes are too large for BREAKEVEN_TEST_SMALL";
};

enum class Paths { all, host };

struct PathTest {
  Operation operation;
  std::string name;
  std::function<void(Path&)> body;
  Paths paths = Paths::all;
  /// Paths without it get no such test.
  const WeightFormat* format = &float32_format();
};

/// A test's body that checks each shape in each placement.
inline auto right_on(const std::vector<Shape>& shapes,
                     const std::vector<Placement>& placements = {{}}) {
  return [=](Path& path) {
    for (const Placement& placement : placements) path.expect_right(shapes, placement);
  };
}

/// A path that the machine lacks, or that refuses all of a test's shapes, is skipped.
bool register_path_tests(const std::vector<PathTest>& tests);

}  // namespace breakeven::test
