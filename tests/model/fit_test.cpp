// The fit against machines whose laws are known, and its validation.
#include "model/fit/fit.h"

#include <gmock/gmock.h>

#include <cmath>

#include "breakeven/error.h"
#include "cases/lpcnet.h"
#include "model/advise/crossovers.h"
#include "model/fit/parameters.h"
#include "model/fit/validate.h"
#include "report/words.h"
#include "support/statistics.h"
#include "tests/model/machines.h"

namespace breakeven::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// The first of 1, 1.01, 1.01², ... at which `wins`, or empty.
template <typename Wins>
std::optional<double> true_crossing(double most, Wins wins) {
  for (int step = 0; std::pow(1.01, step) <= most; ++step) {
    if (wins(std::pow(1.01, step))) return std::pow(1.01, step);
  }
  return {};
}

void expect_crossing(const Crossover& crossover, std::optional<double> truth) {
  ASSERT_TRUE(crossover.was_searched());
  ASSERT_EQ(crossover.break_even.has_value(), truth.has_value());
  if (truth) {
    EXPECT_NEAR(crossover.break_even->at / *truth, 1, 0.2);
  } else {
    EXPECT_THAT(crossover.crossings, testing::IsEmpty());
  }
}

// The machine, and the repetitions: with one, no median hides the slow samples from the fit.
class KnownLaw : public testing::TestWithParam<std::tuple<const FakeMachine*, int>> {
 protected:
  const FakeMachine& machine_ = *std::get<0>(GetParam());
  const Profile profile_ =
      fit_profile(fake_results(machine_, {.repetitions = std::get<1>(GetParam())}));
};

TEST_P(KnownLaw, TimesOfUnseenShapesAreRecovered) {
  for (const Weights weights : {Weights::once, Weights::each_call}) {
    std::map<std::string, std::vector<double>> errors;
    for (const Shape& shape : scattered_shapes(200, 99)) {
      const Usage usage = weights == Weights::once ? Usage{} : Usage{.reuse = 1};
      for (const PathTime& time : advise(profile_, shape, usage).paths) {
        const double truth_us = machine_.time_us(matvec_case(time.path, shape, weights));
        errors[time.path].push_back(std::abs(time.time_us / truth_us - 1));
      }
    }
    ASSERT_EQ(errors.size(), 2U);
    for (const auto& [path, own] : errors) {
      EXPECT_LE(median(own), 0.05) << path;
      EXPECT_LE(quantile(own, 0.9), 0.15) << path;
    }
  }
}

TEST_P(KnownLaw, CrossoversAreRecovered) {
  for (const Shape& shape :
       {Shape::dense(1152, 128), Shape::dense(300, 300), Shape::dense(400, 500)}) {
    SCOPED_TRACE(shape.text());
    const Crossovers crossovers = find_crossovers(profile_, shape);
    const auto batch = true_crossing(4096, [&](double value) {
      return machine_.offload_wins(shape.with_batch(std::llround(value)));
    });
    expect_crossing(crossovers.batch, batch ? std::optional(std::round(*batch)) : batch);
    expect_crossing(crossovers.scale, true_crossing(100, [&](double factor) {
                      return machine_.offload_wins(*scaled_shape(shape, factor));
                    }));
  }
  const Shape large = Shape::dense(1500, 1500);
  const auto reuse = true_crossing(
      1e4, [&](double calls) { return machine_.offload_wins(large, std::round(calls)); });
  expect_crossing(find_crossovers(profile_, large, {.reuse = 1}).reuse,
                  reuse ? std::optional(std::round(*reuse)) : reuse);
}

INSTANTIATE_TEST_SUITE_P(Machines, KnownLaw,
                         testing::Combine(testing::Values(&discrete_card, &shared_memory,
                                                          &slow_device),
                                          testing::Values(1, 3)),
                         [](const auto& tried) {
                           return std::get<0>(tried.param)->name +
                                  std::to_string(std::get<1>(tried.param));
                         });

TEST(Fit, ParametersAreThoseOfTheMachine) {
  Results results = fake_results(discrete_card);
  for (const std::int64_t bytes : {64, 4096, 1 << 18, 1 << 24}) {
    const Case id{.operation = Operation::transfer, .path = "cl_copy", .bytes = bytes};
    put_case(results, id, 11 + static_cast<double>(bytes) / 12e3);
  }
  const Profile profile = fit_profile(results);
  const ProfileData& data = profile.data();
  const Curve& card = *data.find({"cl_copy"});
  EXPECT_NEAR(card.law[breakeven_fixed], 18, 1);
  EXPECT_NEAR(vector_gb_per_s(card, breakeven_input_bytes).value(), 12, 2);
  EXPECT_NEAR(vector_gb_per_s(card, breakeven_output_bytes).value(), 12, 2);
  EXPECT_NEAR(weight_gb_per_s(card).rbegin()->second, 900, 150);
  const Curve& upload = *data.find({.path = "cl_copy", .weights = Weights::each_call});
  EXPECT_NEAR(weight_gb_per_s(upload).rbegin()->second, 12, 1);

  const auto transfers = transfer_lines(data);
  ASSERT_EQ(transfers.size(), 1U);
  EXPECT_NEAR(transfers.begin()->second.latency_us, 11, 0.1);
  EXPECT_NEAR(rate_of(transfers.begin()->second.us_per_byte).value(), 12, 0.1);
}

TEST(Fit, MoreShapesThanAnchorsStayAccurate) {
  const Profile profile =
      fit_profile(fake_results(discrete_card, {.paths = {"cpu_simd"}, .shapes = 800}));
  std::vector<double> errors;
  for (const Shape& shape : scattered_shapes(100, 5)) {
    const double truth_us = discrete_card.time_us(matvec_case("cpu_simd", shape));
    errors.push_back(std::abs(advise(profile, shape).best.time_us / truth_us - 1));
  }
  EXPECT_LE(quantile(errors, 0.9), 0.1);
}

TEST(Fit, ShapesThatShareASideAreStillPricedByTheirWeights) {
  for (const bool same_rows : {true, false}) {
    Results results;
    for (const int side : {128, 306, 384}) {
      const Shape shape = same_rows ? Shape::dense(128, side) : Shape::dense(side / 16 * 16, 128);
      put_case(results, matvec_case("cpu_simd", shape),
               static_cast<double>(shape.nonzeros()) / 2e4);
    }
    const PathTime time = advise(fit_profile(results), Shape::dense(4096, 4096)).best;
    EXPECT_NEAR(time.time_us, 4096 * 4096 / 2e4, 10);
    EXPECT_GT(time.high_us, 4 * time.time_us) << "a cache may well end on the way";
  }
}

TEST(Fit, TooFewCasesAreRefusedByName) {
  Results results;
  const auto fit = [&] { fit_profile(results); };
  EXPECT_THAT(fit, ThrowsMessage<InputError>(HasSubstr("too few cases")));
  for (const int rows : {16, 64, 256}) {
    put_case(results, matvec_case("cl_copy", Shape::dense(rows, 16)), 20);
  }
  for (const int rows : {16, 64}) {
    put_case(results, matvec_case("cpu_simd", Shape::dense(rows, 16)), rows);
  }
  EXPECT_THAT(fit, ThrowsMessage<InputError>(HasSubstr("the most that one has is 2")));
  put_case(results, matvec_case("cpu_simd", Shape::dense(256, 16)), 256);
  EXPECT_NO_THROW(fit());
  EXPECT_THAT([&] { validate(results); }, ThrowsMessage<InputError>(HasSubstr("too few cases")));
}

TEST(Validation, MeetsItsTargetsOnAQuietMachine) {
  const Results results = fake_results(discrete_card, {.shapes = 120});
  const Validation validation = validate(results);
  EXPECT_EQ(validation.all.cases, std::ssize(results.measurements));
  EXPECT_EQ(validation.lpcnet.cases, 3 * std::ssize(lpcnet_shapes()));
  EXPECT_LE(validation.all.median_error, 0.05);
  EXPECT_LE(validation.regret, 0.02);
  EXPECT_NEAR(validation.all.coverage, 0.9, 0.07);
  EXPECT_THAT(validation.warnings(), testing::IsEmpty());
}

TEST(Validation, NeverSeesTheShapeUnderTest) {
  Results results = fake_results(discrete_card, {.shapes = 40, .each_call = false});
  const Case odd = matvec_case("cl_copy", Shape::dense(1152, 128));
  put_case(results, odd, 0.5);
  const Validation validation = validate(results);
  for (const HeldOut& held : validation.held_out) {
    EXPECT_NE(held.predicted.source, Source::measured);
    if (held.id == odd) {
      EXPECT_NEAR(held.predicted.time_us, discrete_card.time_us(odd), 3);
    }
  }
  // The advice is the CPU's 5 µs where 0.5 were to be had, on one shape in 48.
  EXPECT_NEAR(validation.regret, 9.0 / 48, 0.04);
}

TEST(Validation, WarnsOfANoisyMachine) {
  const Validation validation = validate(fake_results(discrete_card, {.shapes = 24, .noise = 0.4}));
  EXPECT_THAT(validation.warnings(), testing::Contains(HasSubstr("too noisy")));
}

TEST(Validation, HoldsLpcnetsShapesOutOneByOneWithoutASweep) {
  const Validation validation = validate(fake_results(discrete_card, {.shapes = 0}));
  EXPECT_EQ(validation.all.cases, 3 * 7);
  EXPECT_EQ(validation.unpredicted, 3);  // the only sparse shape
}

}  // namespace
}  // namespace breakeven::test
