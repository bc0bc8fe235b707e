#include "tests/matvec/path_test.h"

#include <map>

#include "kernels/peers/peers.h"
#include "tests/support/device.h"

namespace breakeven::test {
namespace {

class PathFixture : public testing::Test {
 public:
  PathFixture(const CatalogEntry& entry, std::function<void(Path&)> body)
      : entry_(entry), body_(std::move(body)) {}

  void TestBody() override {
    Path path(entry_);
    if (const SkipReason skip_reason = path.skip_reason(); !skip_reason.empty())
      GTEST_SKIP() << skip_reason;
    body_(path);
    if (!path.refusal().empty()) GTEST_SKIP() << path.refusal();
  }

 private:
  const CatalogEntry& entry_;
  std::function<void(Path&)> body_;
};

const DeviceInfo* info_of(const DevicePtr& device) { return device ? &device->info() : nullptr; }

}  // namespace

Path::Path(const CatalogEntry& entry)
    : entry_(entry), device_(is_host() ? nullptr : test_device()) {}

SkipReason Path::skip_reason() const { return path_skip_reason(entry_, info_of(device_)); }

std::vector<std::pair<std::string, MakeExecutor>> Path::variants(const Shape& shape) {
  std::vector<std::pair<std::string, MakeExecutor>> found;
  for (const Case& id : matvec_cases(entry_, shape)) {
    if (SkipReason skip_reason = case_skip_reason(entry_, id, info_of(device_));
        !skip_reason.empty()) {
      last_refusal_ = std::move(skip_reason);
      continue;
    }
    took_a_case_ = true;
    found.emplace_back(case_name(id), [this, id](const Matrix& matrix) {
      return std::get<MatvecFactory>(entry_.make)(matrix, id, device_);
    });
  }
  return found;
}

testing::AssertionResult Path::check(const GuardedCall& call, const Placement& placement) {
  for (const auto& [name, make] : variants(call.shape())) {
    if (auto result = call.check(make, placement); !result) return result << "\nin " << name;
  }
  return testing::AssertionSuccess();
}

void Path::expect_right(const std::vector<Shape>& shapes, const Placement& placement) {
  // The references cost more than the products, so all paths share them.
  static std::map<Shape, GuardedCall> calls;
  const std::int64_t most_small_work = is_host() ? 300'000 : 25'000;
  for (const Shape& shape : shapes) {
    if (small_tests() && shape.nonzeros() * shape.batch() > most_small_work) continue;
    EXPECT_TRUE(check(calls.try_emplace(shape, shape).first->second, placement));
  }
}

bool register_path_tests(const std::vector<PathTest>& tests) {
  for (const CatalogEntry& entry : catalog_with_peers()) {
    for (const PathTest& test : tests) {
      if (entry.operation != test.operation || !entry.runs(*test.format)) continue;
      // These are thousands of shapes, for each of which a threaded peer would start its threads.
      const bool starts_slowly =
          is_offload(entry.path) || (entry.traits().peer && entry.traits().threaded);
      if (test.paths == Paths::host && starts_slowly) continue;
      std::string name = test.operation == Operation::dense ? "dense_" : "sparse_";
      if (test.format != &float32_format()) name.append(test.format->name).append("_");
      name += test.name;
      testing::RegisterTest(entry.path.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                            [&entry, body = test.body] { return new PathFixture(entry, body); });
    }
  }
  return true;
}

}  // namespace breakeven::test
