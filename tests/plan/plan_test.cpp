#include "breakeven/plan.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <latch>
#include <map>
#include <thread>

#include "breakeven/advice.h"
#include "kernels/problem.h"
#include "model/fit/fit.h"
#include "support/host.h"
#include "tests/support/program.h"

namespace breakeven {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Law {
  double fixed_us;
  double us_a_weight;
};
using Laws = std::map<std::string, Law>;

// Offloading pays from about 10,000 weights, but never where they are handed over in each call.
const Laws usual_laws{{"cpu_simd", {0.05, 1e-3}}, {"cl_copy", {10, 1e-5}}};
const Shape small_shape = Shape::dense(48, 16);
const Shape large_shape = Shape::dense(512, 250);

// Calls the test machine's OpenCL device a GPU, whatever it is.
Machine this_machine() {
  Machine machine{.cpu = host_cpu_name(), .device = "Absent 9000", .device_type = "gpu"};
  if (const auto device = open_device()) machine.device = device->info().name;
  return machine;
}

Profile profile_of(const Machine& machine, const Laws& laws = usual_laws,
                   double hand_over_us_a_weight = 1e-2,
                   const WeightFormat& format = float32_format()) {
  Results results{.machine = machine};
  for (const auto& [path, law] : laws) {
    for (const int rows : {16, 64, 256, 1024}) {
      for (const int cols : {16, 128, 512}) {
        const Shape shape = Shape::dense(rows, cols).with_format(format);
        const double time_us = law.fixed_us + law.us_a_weight * rows * cols;
        results.measurements.push_back({matvec_case(path, shape), {time_us}});
        if (!is_offload(path)) continue;
        results.measurements.push_back({matvec_case(path, shape, Weights::each_call),
                                        {time_us + hand_over_us_a_weight * rows * cols}});
      }
    }
  }
  std::sort(results.measurements.begin(), results.measurements.end(),
            [](const Measurement& a, const Measurement& b) { return a.id < b.id; });
  return fit_profile(results);
}

void expect_right_call(Plan& plan, const Problem& problem) {
  Floats out = problem.starting_out;
  plan.run(out.data(), problem.x.data());
  const Reference reference(problem.matrix(), problem.x.data(), problem.starting_out.data(),
                            Int8Form::scaled);
  EXPECT_NO_THROW(reference.check(out.data())) << plan.path();
}

class Plans : public testing::Test {
 protected:
  // The path that a plan takes; its answer is checked on the way.
  std::string planned_path(const Profile& profile, const Shape& shape) {
    const Problem problem(shape);
    Plan plan(profile, problem.matrix(), options);
    expect_right_call(plan, problem);
    return plan.path();
  }

  std::vector<std::string> warnings;
  PlanOptions options{.warn = [this](const std::string& text) { warnings.push_back(text); }};
};

class PlansOnADevice : public Plans {
 protected:
  void SetUp() override {
    if (!open_device()) GTEST_SKIP() << "there is no OpenCL device";
  }
};

TEST_F(Plans, StayOnTheCpuForASmallShape) {
  EXPECT_EQ(planned_path(profile_of(this_machine()), small_shape), "cpu_simd");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Plans, NeverOffloadToADeviceThatIsACpu) {
  Machine machine = this_machine();
  machine.device_type = "cpu";
  EXPECT_EQ(planned_path(profile_of(machine), large_shape), "cpu_simd");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Plans, PassOverPeersAndUnknownPaths) {
  const Laws laws{{"cpu_scalar", {1, 1e-2}},
                  {"cpu_lpcnet", {1, 1e-3}},
                  {"cpu_eigen", {0.01, 1e-5}},
                  {"cuda_cublas", {0.01, 1e-6}},
                  {"cpu_of_a_later_version", {0.01, 1e-6}}};
  EXPECT_EQ(planned_path(profile_of(this_machine(), laws), Shape::dense(64, 64)), "cpu_lpcnet");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Plans, UseThreadsUnlessHeldToOneCoreOrTheWeightsChange) {
  if (allowed_cores() == 1) GTEST_SKIP() << "there is one core";
  const Profile profile =
      profile_of(this_machine(), {{"cpu_simd", {0.05, 1e-3}}, {"cpu_threads", {1, 1e-4}}});
  EXPECT_EQ(planned_path(profile, large_shape), "cpu_threads");
  options.cores = 1;
  EXPECT_EQ(planned_path(profile, large_shape), "cpu_simd");
  options = {.weights = Weights::each_call};
  EXPECT_EQ(planned_path(profile, large_shape), "cpu_simd");
}

TEST_F(Plans, WarnOfAnotherMachinesProfile) {
  Machine machine = this_machine();
  machine.cpu = "Z80";
  EXPECT_EQ(planned_path(profile_of(machine), small_shape), "cpu_simd");
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("another machine"), HasSubstr("Z80"))));
}

TEST_F(Plans, SayEachWarningOnceByDefault) {
  Machine machine = this_machine();
  machine.cpu = "MOS\n6502";
  options.warn = nullptr;
  testing::internal::CaptureStderr();
  for (int i = 0; i < 2; ++i) planned_path(profile_of(machine), small_shape);
  const std::string said = testing::internal::GetCapturedStderr();
  EXPECT_THAT(said, HasSubstr("MOS 6502"));
  EXPECT_EQ(std::count(said.begin(), said.end(), '\n'), 1);
}

TEST_F(Plans, RunOnTheCpuWhereTheDeviceIsMissing) {
  Machine machine = this_machine();
  machine.device = "Absent 9000";
  EXPECT_EQ(planned_path(profile_of(machine), large_shape), "cpu_simd");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("(Absent 9000) is not on this machine")));
}

TEST_F(Plans, RunAShapeThatTheProfileKnowsNothingOf) {
  EXPECT_EQ(planned_path(profile_of(this_machine()), Shape::sparse(64, 32, 0.5)), "cpu_simd");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("no times for 64x32 density 0.5")));
}

TEST_F(Plans, RunAFormatThatTheProfileLacksOnTheCpuAndSaySo) {
  const Shape shape = large_shape.with_format(weight_format("int8"));
  EXPECT_EQ(planned_path(profile_of(this_machine()), shape), "cpu_simd");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'breakeven run --dtype int8'")));
}

TEST_F(Plans, TakeUpstreamsLoopOnlyWhereItHasTheSameResults) {
  Laws laws = usual_laws;
  laws["cpu_lpcnet"] = {1e-3, 1e-9};
  for (const char* name : {"float32", "int8"}) {
    const WeightFormat& format = weight_format(name);
    EXPECT_EQ(planned_path(profile_of(this_machine(), laws, 1e-2, format),
                           small_shape.with_format(format)),
              format.is_quantised ? "cpu_simd" : "cpu_lpcnet");
  }
}

TEST_F(Plans, FollowInt8WeightsThatChangeOnTheCpu) {
  const WeightFormat& format = weight_format("int8");
  std::vector<std::int8_t> weights(48UL * 16, 1);
  options.weights = Weights::each_call;
  Plan plan(profile_of(this_machine(), usual_laws, 1e-2, format),
            Matrix::of(small_shape.with_format(format), weights.data()), options);
  std::ranges::fill(weights, 127);
  const std::vector<float> x(16, 8);
  std::vector<float> out(48);
  plan.run(out.data(), x.data());
  EXPECT_THAT(out, testing::Each(testing::FloatEq(127)));
}

TEST_F(Plans, RefuseWhatMakesNoSense) {
  const Profile profile = profile_of(this_machine());
  EXPECT_THROW(Plan(profile, Matrix{small_shape}), InputError);
  options.cores = -1;
  EXPECT_THROW(planned_path(profile, small_shape), InputError);
}

TEST_F(PlansOnADevice, OffloadWhereAdvised) {
  const Profile profile = profile_of(this_machine());
  ASSERT_EQ(advise(profile, large_shape).best.path, "cl_copy");
  EXPECT_EQ(planned_path(profile, large_shape), "cl_copy");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(PlansOnADevice, RunEveryFormatOnBothSides) {
  for (const WeightFormat& format : weight_formats()) {
    const Profile profile = profile_of(this_machine(), usual_laws, 1e-2, format);
    EXPECT_EQ(planned_path(profile, small_shape.with_format(format)), "cpu_simd") << format.name;
    EXPECT_EQ(planned_path(profile, large_shape.with_format(format)), "cl_copy") << format.name;
  }
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(PlansOnADevice, TakeTheCallersDeviceButWarnOfIt) {
  Machine machine = this_machine();
  machine.device = "Absent 9000";
  options.device = open_device();
  EXPECT_EQ(planned_path(profile_of(machine), large_shape), "cl_copy");
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("another machine"), HasSubstr("Absent 9000"))));
}

TEST_F(PlansOnADevice, TakeTheNextPathWhereTheDeviceLacksOne) {
  if (open_device()->info().host_memory_buffers) GTEST_SKIP() << "the device has cl_host_mem";
  Laws laws = usual_laws;
  laws["cl_host_mem"] = {5, 1e-5};
  laws["cl_persistent"] = {1, 1e-5};
  EXPECT_EQ(planned_path(profile_of(this_machine(), laws), large_shape), "cl_copy");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("cl_host_mem cannot run 512x250")));
}

TEST_F(PlansOnADevice, FollowChangingWeights) {
  options.weights = Weights::each_call;
  for (const WeightFormat& format : weight_formats()) {
    for (const auto& [hand_over_us, path] : {std::pair{1e-2, "cpu_simd"}, {1e-5, "cl_copy"}}) {
      Problem problem(large_shape.with_format(format));
      Plan plan(profile_of(this_machine(), usual_laws, hand_over_us, format), problem.matrix(),
                options);
      expect_right_call(plan, problem);
      Floats values = problem.values();
      for (float& weight : values) weight = -weight;
      problem.set_values(values);
      expect_right_call(plan, problem);
      EXPECT_EQ(plan.path(), path) << format.name;
    }
  }
}

TEST_F(PlansOnADevice, DoNotBlameTheDeviceForTheCallersWeights) {
  Problem problem(large_shape);
  Floats values = problem.values();
  values[3] = NAN;
  values[5] = INFINITY;
  problem.set_values(values);
  Plan plan(profile_of(this_machine()), problem.matrix(), options);
  Floats out = problem.starting_out;
  plan.run(out.data(), problem.x.data());
  EXPECT_TRUE(std::isnan(out[3]));
  EXPECT_EQ(plan.path(), "cl_copy");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(PlansOnADevice, WarnAndUseTheCpuInAForkedChild) {
  const Profile profile = profile_of(this_machine());
  const Problem problem(large_shape);
  Plan inherited(profile, problem.matrix(), options);
  auto unused = std::make_unique<Plan>(profile, problem.matrix(), options);
  const auto device = open_device();
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    unused.reset();
    expect_right_call(inherited, problem);
    EXPECT_EQ(inherited.path(), "cpu_simd");
    EXPECT_EQ(planned_path(profile, large_shape), "cpu_simd");
    options.device = device;
    EXPECT_EQ(planned_path(profile, large_shape), "cpu_simd");
    EXPECT_THAT(warnings, AllOf(testing::SizeIs(3), testing::Each(HasSubstr("fork()"))));
    std::fflush(stdout);
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  expect_right_call(inherited, problem);
  EXPECT_EQ(inherited.path(), "cl_copy");
}

// The next test runs this one, in processes that have not yet started OpenCL.
TEST(FirstPlans, DISABLED_AreMadeAtOnce) {
  const Profile profile = profile_of(
      {.cpu = host_cpu_name(), .device = std::getenv("PLANNED_DEVICE"), .device_type = "gpu"});
  const Problem problem(large_shape);
  std::vector<std::jthread> threads(4);
  std::latch ready(std::ssize(threads));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      ready.arrive_and_wait();
      Plan plan(profile, problem.matrix());
      for (int call = 0; call < 10; ++call) expect_right_call(plan, problem);
      EXPECT_EQ(plan.path(), "cl_copy");
    });
  }
  threads.clear();
}

TEST_F(PlansOnADevice, MayBeFirstOnSeveralThreads) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    const test::Outcome outcome = test::run_program(
        {test::built("test_plan"), "--gtest_also_run_disabled_tests", "--gtest_filter=*MadeAtOnce"},
        // LLVM replaces the signal stack of the thread that loads it, which the sanitizer would
        // free.
        {"PLANNED_DEVICE=" + this_machine().device, "ASAN_OPTIONS=use_sigaltstack=0"});
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("PASSED  ] 1 test"));
  }
}

// The next test runs this one, in a process whose driver is faulty.
TEST_F(PlansOnADevice, DISABLED_PrintTheFirstAndLastPath) {
  const WeightFormat& format = weight_format(std::getenv("PLANNED_FORMAT"));
  const Problem problem(large_shape.with_format(format));
  Plan plan(profile_of(this_machine(), usual_laws, 1e-2, format), problem.matrix(), options);
  const std::string first = plan.path();
  for (int call = 0; call < 20; ++call) expect_right_call(plan, problem);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("running on cpu_simd instead of cl_copy")));
  std::printf("from %s to %s\n", first.c_str(), plan.path().c_str());
}

TEST_F(PlansOnADevice, AnswerEveryCallWhileTheDeviceFails) {
  const std::string driver = test::built("libfaulty_driver.so");
  if (!std::filesystem::exists(driver)) GTEST_SKIP() << "the OpenCL loader has no layers";
  for (const auto& [faults, format, paths] : {
           std::tuple{"call=clCreateBuffer error=-6", "float32", "from cpu_simd to cpu_simd"},
           {"call=clEnqueueNDRangeKernel ignore", "float32", "from cpu_simd to cpu_simd"},
           {"call=clEnqueueNDRangeKernel ignore", "int8", "from cpu_simd to cpu_simd"},
           {"call=clEnqueueReadBuffer from=10 error=-5", "float32", "from cl_copy to cpu_simd"},
           {"call=clEnqueueReadBuffer from=10 error=-5", "int8", "from cl_copy to cpu_simd"},
       }) {
    const test::Outcome outcome =
        test::run_program({test::built("test_plan"), "--gtest_also_run_disabled_tests",
                           "--gtest_filter=*PrintTheFirstAndLastPath"},
                          {"OPENCL_LAYERS=" + driver, std::string("BREAKEVEN_FAULTS=") + faults,
                           std::string("PLANNED_FORMAT=") + format});
    EXPECT_EQ(outcome.status, 0) << faults << "\n" << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr(paths)) << faults;
  }
}

}  // namespace
}  // namespace breakeven
