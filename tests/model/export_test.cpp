// The exported header, compiled and run.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>

#include "cases/lpcnet.h"
#include "model/export/c_header.h"
#include "model/fit/fit.h"
#include "tests/model/machines.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

const Profile& exported_profile() {
  static const Profile profile = [] {
    Results results =
        fake_results(discrete_card, {.paths = {"cpu_simd", "cpu_threads", "cl_copy", "cl_other"},
                                     .shapes = 48,
                                     .other_formats = {{"int8", 24}, {"float16", 12}}});
    results.machine.device = "a\"; */ ?\?/ \\ $FORMULA$ \xC3\xA9\n#error x";
    put_case(results, matvec_case("cl_other", condition), 1);
    return fit_profile(results);
  }();
  return profile;
}

std::vector<Shape> shape_grid(const WeightFormat& format = float32_format()) {
  std::vector<Shape> shapes = lpcnet_shapes();
  for (const int rows : {1, 48, 300, 1152, 5000, 70000}) {
    for (const int cols : {2, 128, 700, 4096}) {
      for (const int batch : {1, 3, 16, 100, 5000}) {
        shapes.push_back(Shape::dense(rows, cols).with_batch(batch));
        shapes.push_back(Shape::dense(rows, cols, 3 * rows).with_batch(batch));
        shapes.push_back(Shape::sparse(rows, cols, 0.2).with_batch(batch));
      }
    }
  }
  std::erase_if(shapes, [&](const Shape& shape) {
    return shape.is_sparse() ? !format.has_sparse
                             : format.is_quantised && shape.stride() != shape.rows();
  });
  for (Shape& shape : shapes) shape = shape.with_format(format);
  return shapes;
}

// Returns how many shapes of the grid the header offloads.
int expect_header_agrees(const Profile& profile, const Usage& usage, bool as_c,
                         const WeightFormat& format = float32_format()) {
  const ScratchFolder folder;
  folder.write("offload.h", c_header(profile, usage, format));
  std::string program = R"(#include "offload.h"
#include <stdio.h>
static void show(int rows, int cols, int stride, double density, int batch) {
  printf("%s %d\n", breakeven_best_path(rows, cols, stride, density, batch),
         breakeven_should_offload(rows, cols, stride, density, batch));
}
int main(void) {
  puts(BREAKEVEN_OFFLOAD_DEVICE);
)";
  for (const Shape& shape : shape_grid(format)) {
    program += fmt::format("show({}, {}, {}, {}, {});\n", shape.rows(), shape.cols(),
                           shape.stride(), shape.density(), shape.batch());
  }
  program += "return breakeven_should_offload(-1, 9000, 0, 0, 64);\n}\n";
  const Outcome compiled = run_program(
      {as_c ? BREAKEVEN_C_COMPILER : BREAKEVEN_CXX_COMPILER, as_c ? "-std=c99" : "-std=c++11",
       "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror",
       folder.write(as_c ? "main.c" : "main.cpp", program), "-o", folder / "main"});
  EXPECT_EQ(compiled.status, 0) << compiled.err;
  const Outcome ran = run_program({folder / "main"});
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.out, testing::StartsWith(profile.machine().device + "\n"));

  std::istringstream lines(ran.out.substr(profile.machine().device.size()));
  const Chooser chooser(profile, usage);
  int offloads = 0;
  for (const Shape& shape : shape_grid(format)) {
    std::string path;
    bool offload = false;
    lines >> path >> offload;
    const Advice advice = advise(profile, shape, usage);
    EXPECT_EQ(path, advice.best.path) << shape.text();
    EXPECT_EQ(offload, is_offload(advice.best.path)) << shape.text();
    EXPECT_EQ(chooser.choose(shape).path, advice.best.path) << shape.text();
    offloads += offload ? 1 : 0;
  }
  return offloads;
}

TEST(Export, AgreesWithAdviseAsCAndAsCpp) {
  const int persistent = expect_header_agrees(exported_profile(), {}, true);
  const int handed_over = expect_header_agrees(exported_profile(), {.reuse = 2, .cores = 1}, false);
  EXPECT_GT(handed_over, 20);
  EXPECT_GT(persistent, handed_over);
  EXPECT_LT(persistent, std::ssize(shape_grid()) - 20);
}

TEST(Export, NeverOffloadsToACpu) {
  Results results = fake_results(discrete_card, {.shapes = 24});
  results.machine.device_type = "cpu";
  EXPECT_EQ(expect_header_agrees(fit_profile(results), {}, true), 0);
}

TEST(Export, AgreesWithAdviseInEachFormat) {
  for (const char* name : {"int8", "float16"}) {
    const WeightFormat& format = weight_format(name);
    const int offloads = expect_header_agrees(exported_profile(), {}, format.is_quantised, format);
    EXPECT_GT(offloads, 20) << name;
    EXPECT_LT(offloads, std::ssize(shape_grid(format)) - 20) << name;
  }
}

TEST(Export, TwoFormatsInOneSourceFileDoNotCompile) {
  const ScratchFolder folder;
  folder.write("a.h", c_header(exported_profile()));
  folder.write("b.h", c_header(exported_profile(), {}, weight_format("int8")));
  const auto errors_with = [&](const char* second) {
    const std::string text = fmt::format("#include \"a.h\"\n#include \"{}\"\n", second);
    return run_program({BREAKEVEN_C_COMPILER, "-fsyntax-only", folder.write("main.c", text)}).err;
  };
  EXPECT_EQ(errors_with("a.h"), "");
  EXPECT_THAT(errors_with("b.h"), testing::HasSubstr("another type of weights"));
}

}  // namespace
}  // namespace breakeven::test
