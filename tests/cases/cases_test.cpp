// Shapes and case names.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>

#include "breakeven/case.h"
#include "tests/input/refusal.h"

namespace breakeven::test {
namespace {

using testing::HasSubstr;

TEST(Shape, CountsItsArrays) {
  const Shape overlapping = Shape::dense(160, 2, 1).with_batch(3);
  EXPECT_EQ(overlapping.weight_floats(), 161);
  EXPECT_EQ(overlapping.nonzeros(), 320);
  EXPECT_EQ(overlapping.input_floats(), 6);
  EXPECT_EQ(overlapping.output_floats(), 480);
  EXPECT_EQ(overlapping.text(), "160x2 stride 1 batch 3");

  const Shape partial_group = Shape::sparse(17, 4, 0.75);
  EXPECT_EQ(partial_group.groups(), 2);
  EXPECT_EQ(partial_group.blocks(), 6);
  EXPECT_EQ(partial_group.weight_floats(), 96);
  EXPECT_EQ(partial_group.text(), "17x4 density 0.75");
}

TEST(Shape, RefusesWhatMakesNoSenseByName) {
  EXPECT_THAT(refusal([] { Shape::dense(0, 4); }), HasSubstr("rows must be at least 1"));
  EXPECT_THAT(refusal([] { Shape::dense(4, -1); }), HasSubstr("cols must be at least 1"));
  EXPECT_THAT(refusal([] { Shape::dense(4, 4, 0); }), HasSubstr("stride must be at least 1"));
  EXPECT_THAT(refusal([] { return Shape::dense(4, 4).with_batch(0); }), HasSubstr("batch"));
  for (const double density : {0.0, -0.1, 1.001, std::nan(""), HUGE_VAL}) {
    EXPECT_THAT(refusal([&] { Shape::sparse(16, 4, density); }), HasSubstr("density"));
  }
}

TEST(Shape, RefusesSizesThatWouldOverflow) {
  constexpr std::int64_t most = Shape::max_dimension;
  EXPECT_EQ(Shape::dense(most, 1).rows(), most);
  EXPECT_THAT(refusal([] { Shape::dense(most + 1, 1); }), HasSubstr("limit"));
  EXPECT_THAT(refusal([] { Shape::dense((std::int64_t{1} << 32) + 16, 1); }), HasSubstr("limit"));
  EXPECT_THAT(refusal([] { Shape::dense(most, most); }), HasSubstr("limit"));
  EXPECT_THAT(refusal([] { Shape::dense(1, most, most); }), HasSubstr("limit"));
  EXPECT_THAT(refusal([] { Shape::sparse(most, most, 1); }), HasSubstr("limit"));
  EXPECT_THAT(refusal([] { return Shape::dense(most, 1).with_batch(most); }), HasSubstr("limit"));
}

TEST(Shape, PadsInt8ToWholeBlocks) {
  const WeightFormat& int8 = weight_format("int8");
  EXPECT_EQ(Shape::dense(9, 5).with_format(int8).weight_bytes(), 4 * 32);
  EXPECT_EQ(Shape::dense(9, 5).with_format(int8).nonzeros(), 45);
  EXPECT_EQ(Shape::dense(9, 5).with_format(weight_format("float16")).weight_bytes(), 90);
  const Shape sparse = Shape::sparse(1152, 384, 0.1).with_format(int8).with_batch(2);
  EXPECT_EQ(sparse.blocks(), 1382);
  EXPECT_EQ(sparse.text(), "1152x384 int8 density 0.1 batch 2");
  EXPECT_THAT(refusal([&] { return Shape::dense(8, 8, 16).with_format(int8); }),
              HasSubstr("stride"));
  EXPECT_THAT(refusal([&] { return sparse.with_format(weight_format("bfloat16")); }),
              HasSubstr("bfloat16 weights cannot be sparse"));
}

TEST(CaseName, KeepsItsPublishedForm) {
  const WeightFormat& int8 = weight_format("int8");
  Case paced = matvec_case("cl_host_ptr", Shape::dense(48, 16), Weights::each_call, Io::in_place);
  paced.pace_us = 10000;
  const std::vector<std::pair<Case, std::string>> names = {
      {matvec_case("cpu_simd", Shape::dense(1152, 128)),
       "sgemv_accum16/cpu_simd/rows:1152/cols:128/stride:1152/batch:1/weights:once/real_time"},
      {matvec_case("cl_copy", Shape::sparse(1152, 384, 0.1)),
       "sparse_sgemv_accum16/cl_copy/rows:1152/cols:384/density:0.1/batch:1/weights:once/"
       "real_time"},
      {matvec_case("cpu_simd", Shape::dense(48, 16).with_format(weight_format("float16"))),
       "sgemv_accum16/cpu_simd/rows:48/cols:16/stride:48/batch:1/weights:once/dtype:float16/"
       "real_time"},
      {matvec_case("cpu_simd", Shape::dense(48, 16).with_format(int8)),
       "sgemv_accum8x4/cpu_simd/rows:48/cols:16/batch:1/weights:once/real_time"},
      {matvec_case("cl_copy", Shape::sparse(1152, 384, 0.1).with_format(int8)),
       "sparse_sgemv_accum8x4/cl_copy/rows:1152/cols:384/density:0.1/batch:1/weights:once/"
       "real_time"},
      {paced,
       "sgemv_accum16/cl_host_ptr/rows:48/cols:16/stride:48/batch:1/weights:each_call/io:in_place/"
       "pace_us:10000/real_time"},
      {{.operation = Operation::lpcnet_frame, .path = "cl_fused", .streams = 256},
       "lpcnet_frame/cl_fused/streams:256/real_time"},
      {{.operation = Operation::transfer,
        .path = "cl_copy",
        .direction = Direction::to_host,
        .bytes = 65536},
       "transfer/cl_copy/to_host/bytes:65536/real_time"},
      {{.operation = Operation::launch, .path = "cl_copy"}, "launch/cl_copy/real_time"}};
  for (const auto& [id, name] : names) {
    EXPECT_EQ(case_name(id), name);
    EXPECT_TRUE(parse_case_name(name) == id) << name;
  }
}

TEST(CaseName, TakesADensityInAnySpelling) {
  for (const std::string density : {"0.10", "1e-1"}) {
    EXPECT_TRUE(parse_case_name("sparse_sgemv_accum16/cl_copy/rows:16/cols:8/density:" + density +
                                "/batch:1/weights:once") ==
                matvec_case("cl_copy", Shape::sparse(16, 8, 0.1)));
  }
}

TEST(CaseName, OtherNamesAreNotOurs) {
  const std::string start = "sgemv_accum16/cpu_simd/";
  for (const std::string& name : std::vector<std::string>{
           "",
           "/",
           "real_time",
           "BM_memcpy/64",
           "launch",
           "launch//real_time",
           "launch/cl_copy/real_time/threads:4",
           "launch/cl_copy/dtype:f16/real_time",
           "transfer/cl_copy/sideways/bytes:4/real_time",
           "lpcnet_frame/cl_fused/streams:0",
           start + "rows:4/cols:4/stride:4/batch:1/real_time",
           start + "rows:4/cols:4/stride:4/batch:1/weights:once/dtype:float8",
           start + "rows:4/cols:4/stride:4/batch:1/weights:once/dtype:int8",
           "sgemv_accum8x4/cpu_simd/rows:4/cols:4/batch:1/weights:once/dtype:float16",
           start + "rows:-4/cols:4/stride:4/batch:1/weights:once",
           start + "rows:4294967300/cols:4/stride:4/batch:1/weights:once",
           start + "rows:4/cols:4/density:0.5/batch:1/weights:once",
           start + "rows:4/cols:4/stride:4/batch:1/weights:once/io:staged",
           start + "rows:4/rows:4/cols:4/stride:4/batch:1/weights:once",
           "sparse_" + start + "rows:4/cols:4/batch:1/weights:once",
           "sparse_" + start + "rows:4/cols:4/density:0.5x/batch:1/weights:once",
           "sparse_" + start + "rows:4/cols:4/density:nan/batch:1/weights:once"}) {
    EXPECT_FALSE(parse_case_name(name)) << name;
  }
}

Case any_case() {
  const auto up_to = [](int most) { return *rc::gen::resize(100, rc::gen::inRange(1, most + 1)); };
  Case id{.operation = static_cast<Operation>(up_to(7) - 1),
          .path = *rc::gen::element<std::string>("cpu_simd", "cl_copy", "later_path_2")};
  if (id.operation == Operation::dense || id.operation == Operation::sparse) {
    const WeightFormat& format = weight_formats()[up_to(std::ssize(weight_formats())) - 1];
    const int rows = up_to(50000);
    const Shape shape =
        id.operation == Operation::dense || !format.has_sparse
            ? Shape::dense(rows, up_to(50000), format.is_quantised ? rows : up_to(50000))
            : Shape::sparse(rows, up_to(50000), 1.0 / up_to(1000000));
    id = matvec_case(id.path, shape.with_batch(up_to(4096)).with_format(format),
                     static_cast<Weights>(up_to(2) - 1), static_cast<Io>(up_to(2) - 1));
    id.pace_us = (up_to(3) - 1) * 5000;
  } else if (id.operation == Operation::lpcnet_frame) {
    id.streams = up_to(100000);
  } else if (id.operation != Operation::launch) {
    id.bytes = std::int64_t{up_to(1000000)} * up_to(1000000);
  }
  if (id.operation == Operation::transfer) id.direction = static_cast<Direction>(up_to(2) - 1);
  return id;
}

TEST(CaseName, ReadsBackWithAnyOfGoogleBenchmarksSuffixes) {
  EXPECT_TRUE(rc::check([] {
    const Case id = any_case();
    std::string name = case_name(id);
    for (const char* suffix : {"/min_time:0.010", "/min_warmup_time:0.5", "/iterations:100",
                               "/repeats:5", "/process_time"}) {
      if (*rc::gen::arbitrary<bool>()) name.insert(name.rfind("/real_time"), suffix);
    }
    if (*rc::gen::arbitrary<bool>()) name += "/threads:1";
    RC_ASSERT(parse_case_name(name) == id);
  }));
}

TEST(CaseName, ADamagedNameIsRefusedOrNamesAValidCase) {
  EXPECT_TRUE(rc::check([] {
    std::string name = case_name(any_case());
    const std::size_t at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, name.size()));
    name.replace(at, *rc::gen::inRange(0, 3),
                 *rc::gen::element<std::string>("", "0", "9999999999", "/", "-", "e"));
    const std::optional<Case> id = parse_case_name(name);
    if (id) RC_ASSERT(parse_case_name(case_name(*id)) == id);
  }));
}

}  // namespace
}  // namespace breakeven::test
