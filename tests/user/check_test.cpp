// What time-kernel's check lets through, with C++ functions in the kernel's place.
#include <gmock/gmock.h>

#include <cfloat>
#include <cmath>

#include "bench/user/binding.h"
#include "breakeven/error.h"
#include "kernels/user/problem.h"

namespace breakeven::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using Version = void (*)(float* y, const float* x, int n);

Version called_version = nullptr;

void call_version(void* const* arguments) {
  called_version(static_cast<float*>(arguments[0]), static_cast<float*>(arguments[1]),
                 *static_cast<int*>(arguments[2]));
}

// The check's complaint; empty where the kernel passes.
std::string complaint(Version function, Version kernel, int n, const CallFlags& flags = {}) try {
  const user::Description signature{
      .name = "f",
      .parameters = {{.name = "y", .role = user::Role::both},
                     {.name = "x", .role = user::Role::input},
                     {.name = "n", .type = *user::ElementType::named("int")}}};
  called_version = function;
  const user::Description bound = bind_flags(signature, flags);
  const user::UserProblem problem(bound, call_version, n);
  called_version = kernel;
  const user::Arguments found = problem.called(call_version, problem.start());
  called_version = function;
  return problem.mismatch(found, "the kernel");
} catch (const WrongAnswer& error) {
  return error.what();
}

template <float (*Rule)(float y, float x)>
void for_each_element(float* y, const float* x, int n) {
  for (int i = 0; i < n; ++i) y[i] = Rule(y[i], x[i]);
}

void do_nothing(float* /*y*/, const float* /*x*/, int /*n*/) {}

template <int MissedPercent, int Hit>
float distance_or_marker(float /*y*/, float x) {
  return x > 1 - MissedPercent / 50.0F ? FLT_MAX : Hit * (1 + x * x);
}

template <int Usual>
float usual_or_huge(float /*y*/, float x) {
  return x > 0.9F ? x * 1e30F : Usual;
}

TEST(KernelCheck, HugeOutputsDoNotHideTheRest) {
  const std::pair<Version, Version> pairs[] = {
      {for_each_element<distance_or_marker<1, 1>>, for_each_element<distance_or_marker<1, 0>>},
      {for_each_element<distance_or_marker<95, 1>>, for_each_element<distance_or_marker<95, 0>>},
      {for_each_element<usual_or_huge<2>>, for_each_element<usual_or_huge<3>>},
      {for_each_element<usual_or_huge<0>>, for_each_element<usual_or_huge<1>>}};
  for (const auto& [function, kernel] : pairs) {
    EXPECT_THAT(complaint(function, kernel, 4096, {.outs = {"y"}}), StartsWith("wrong answer"));
    EXPECT_THAT(complaint(function, kernel, 4096), StartsWith("wrong answer"));
  }
}

float small_step(float y, float x) { return y + 1e-5F * x; }
float exact_small_step(float y, float x) { return static_cast<float>(y + 1e-5 * x); }
float short_small_step(float y, float x) { return y + 0.9e-5F * x; }

TEST(KernelCheck, JudgesAnUpdateByItsChange) {
  const Version function = for_each_element<small_step>;
  EXPECT_THAT(complaint(function, do_nothing, 256), StartsWith("wrong answer"));
  EXPECT_THAT(complaint(function, for_each_element<short_small_step>, 256),
              StartsWith("wrong answer"));
  for (const int steps : {1, 100})
    EXPECT_EQ(complaint(function, for_each_element<exact_small_step>, 4096, {.steps = steps}), "");
}

float clipped_at_two(float y, float /*x*/) { return std::min(y, 2.0F); }

TEST(KernelCheck, AsksForDataWhereNothingChanges) {
  EXPECT_THAT(complaint(for_each_element<clipped_at_two>, do_nothing, 256), HasSubstr("--data"));
}

template <typename Sum, int Permille = 1000>
void sum_of_squares(float* y, const float* x, int n) {
  Sum sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i] * x[i];
  y[0] = static_cast<float>(sum * (Permille / 1000.0));
}

TEST(KernelCheck, DoesNotBlameAReductionForTheFunctionsRounding) {
  const CallFlags total = {.lengths = {"y=1"}, .outs = {"y"}};
  for (int n = 256; n <= 1 << 20; n *= 8)
    EXPECT_EQ(complaint(sum_of_squares<float>, sum_of_squares<double>, n, total), "") << n;
  const Version too_high = sum_of_squares<double, 1010>;
  EXPECT_THAT(complaint(sum_of_squares<float>, too_high, 4096, total), StartsWith("wrong answer"));
  EXPECT_THAT(complaint(sum_of_squares<float>, too_high, 1 << 20, total),
              HasSubstr("either may be the inexact one"));
  EXPECT_THAT(complaint(sum_of_squares<double>, too_high, 1 << 20, total),
              StartsWith("wrong answer"));
}

float logistic(float y, float /*x*/) { return 3.9F * std::abs(y) * (1 - std::abs(y)); }
float exact_logistic(float y, float /*x*/) {
  return static_cast<float>(3.9 * std::abs(y) * (1.0 - std::abs(y)));
}
float forgetful_logistic(float /*y*/, float x) { return logistic(x, 0); }

TEST(KernelCheck, ComparesAChaoticSystemBeforeItDrifts) {
  const Version function = for_each_element<logistic>;
  EXPECT_EQ(complaint(function, for_each_element<exact_logistic>, 4096, {.steps = 200}), "");
  EXPECT_THAT(complaint(function, for_each_element<forgetful_logistic>, 4096, {.steps = 200}),
              StartsWith("wrong answer"));
}

}  // namespace
}  // namespace breakeven::test
