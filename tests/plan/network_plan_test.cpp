#include "breakeven/network_plan.h"

#include <gmock/gmock.h>

#include <set>

#include "cases/workload.h"
#include "model/fit/fit.h"
#include "support/host.h"
#include "tests/support/program.h"

namespace breakeven {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A chain takes 100 µs and a call 500 µs, so a chain pays from about 100,000 multiply-adds.
Profile chain_profile(const std::string& device, const std::string& type = "gpu",
                      const char* other_format = "float32") {
  Results results{.machine = {.cpu = host_cpu_name(), .device = device, .device_type = type}};
  std::set<Shape> matrices;
  for (const int side : {16, 32, 64, 128, 256, 512}) {
    for (const char* format : {"float32", other_format})
      matrices.insert(Shape::dense(side, side).with_format(weight_format(format)));
  }
  for (const Shape& matrix : matrices) {
    const auto network = network_id(matrix.text(), {.steps = {2, {"", matrix}}});
    for (const int streams : {1, 16, 256}) {
      const Shape shape = matrix.with_batch(streams);
      const double cpu_us = 1e-3 * static_cast<double>(matrix.nonzeros()) * streams;
      results.measurements.insert(results.measurements.end(),
                                  {{matvec_case("cpu_simd", shape), {cpu_us}},
                                   {matvec_case("cl_copy", shape), {500}},
                                   {network_case("cpu_simd", network, streams), {2 * cpu_us}},
                                   {network_case("cuda_graph", network, streams), {10}},
                                   {network_case("cl_chain", network, streams), {100}}});
    }
  }
  std::ranges::sort(results.measurements, {}, &Measurement::id);
  return fit_profile(results);
}

class NetworkPlans : public testing::Test {
 protected:
  // Each layer takes the mean of its inputs. With x for every input: relu(x - 1), then twice that.
  NetworkPlan plan_for(const Profile& profile, int streams) {
    return {profile,
            {{{Shape::dense(64, 32), means.data()}, bias.data(), Activation::relu},
             {{Shape::dense(8, 64), means.data()}}},
            streams,
            options};
  }

  static void expect_right_run(NetworkPlan& plan, int streams) {
    std::vector<float> x;
    std::vector<float> expected;
    for (int stream = 0; stream < streams; ++stream) {
      const auto value = static_cast<float>(stream % 5);
      x.insert(x.end(), 32, value);
      expected.insert(expected.end(), 8, 2 * std::max(value - 1, 0.0F));
    }
    std::vector<float> out(expected.size(), -1);
    plan.run(out.data(), x.data());
    EXPECT_EQ(out, expected) << plan.path();
  }

  std::string planned_path(const Profile& profile, int streams) {
    NetworkPlan plan = plan_for(profile, streams);
    expect_right_run(plan, streams);
    return plan.path();
  }

  std::vector<float> means = std::vector(64UL * 32, 1.0F / 32);
  std::vector<float> bias = std::vector(64, -1.0F);
  std::vector<std::string> warnings;
  PlanOptions options{.warn = [this](const std::string& text) { warnings.push_back(text); }};
};

TEST_F(NetworkPlans, StayOnTheCpuForLittleWorkOrWithoutAGpu) {
  EXPECT_EQ(planned_path(chain_profile("Absent 9000"), 3), "cpu_simd");
  EXPECT_EQ(planned_path(chain_profile("Absent 9000", "cpu"), 200), "cpu_simd");
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(NetworkPlans, WarnAndRunOnTheCpuWhereTheDeviceIsMissing) {
  EXPECT_EQ(planned_path(chain_profile("Absent 9000"), 200), "cpu_simd");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("running on cpu_simd instead of cl_chain")));
}

TEST_F(NetworkPlans, RefuseWhatMakesNoSense) {
  const Profile profile = chain_profile("Absent 9000");
  EXPECT_THROW(NetworkPlan(profile, {}), InputError);
  EXPECT_THROW(plan_for(profile, 0), InputError);
  const NetworkLayer layer{{Shape::dense(64, 32), means.data()}};
  EXPECT_THROW(NetworkPlan(profile, {layer, layer}), InputError);
  options.weights = Weights::each_call;
  EXPECT_THROW(plan_for(profile, 1), InputError);
}

TEST_F(NetworkPlans, OffloadAsAChainWhereAdvised) {
  if (!open_device()) GTEST_SKIP() << "there is no OpenCL device";
  EXPECT_EQ(planned_path(chain_profile(open_device()->info().name), 200), "cl_chain");
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(NetworkPlans, RunLayersOfMixedFormatsOnBothSides) {
  if (!open_device()) GTEST_SKIP() << "there is no OpenCL device";
  // The first layer is the mean again, in weights of 4/128.
  const std::vector<std::int8_t> bytes(64UL * 32, 4);
  const Matrix first =
      Matrix::of(Shape::dense(64, 32).with_format(weight_format("int8")), bytes.data());
  const auto path_with = [&](const char* measured_format, int streams) {
    NetworkPlan plan(chain_profile(open_device()->info().name, "gpu", measured_format),
                     {{first}, {{Shape::dense(8, 64), means.data()}}}, streams, options);
    const std::vector<float> x(32UL * streams, 0.25F);
    std::vector<float> out(8UL * streams);
    plan.run(out.data(), x.data());
    EXPECT_THAT(out, testing::Each(testing::FloatNear(0.5F, 0.01F))) << plan.path();
    return plan.path();
  };
  EXPECT_EQ(path_with("int8", 3), "cpu_simd");
  EXPECT_EQ(path_with("int8", 200), "cl_chain");
  EXPECT_THAT(warnings, testing::IsEmpty());
  EXPECT_EQ(path_with("float32", 200), "cpu_simd");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'breakeven run --dtype int8'")));
}

TEST_F(NetworkPlans, DISABLED_PrintBothPaths) {
  NetworkPlan plan = plan_for(chain_profile(open_device()->info().name), 200);
  const std::string first = plan.path();
  for (int call = 0; call < 30; ++call) expect_right_run(plan, 200);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("running on cpu_simd instead of cl_chain")));
  std::printf("from %s to %s\n", first.c_str(), plan.path().c_str());
}

TEST_F(NetworkPlans, AnswerEveryCallWhileTheDeviceFails) {
  const std::string driver = test::built("libfaulty_driver.so");
  if (!open_device() || !std::filesystem::exists(driver)) GTEST_SKIP() << "no device, or no layers";
  for (const auto& [faults, paths] : {
           std::pair{"call=clEnqueueNDRangeKernel ignore", "from cpu_simd to cpu_simd"},
           {"call=clEnqueueNDRangeKernel from=40 error=-5", "from cl_chain to cpu_simd"},
       }) {
    const test::Outcome outcome =
        test::run_program({test::built("test_plan"), "--gtest_also_run_disabled_tests",
                           "--gtest_filter=*PrintBothPaths"},
                          {"OPENCL_LAYERS=" + driver, std::string("BREAKEVEN_FAULTS=") + faults});
    EXPECT_EQ(outcome.status, 0) << faults << "\n" << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr(paths)) << faults;
  }
}

}  // namespace
}  // namespace breakeven
