// Each weight format has times of its own, from few shapes.
#include <gmock/gmock.h>

#include "breakeven/error.h"
#include "model/advise/changes.h"
#include "model/advise/explain.h"
#include "model/fit/fit.h"
#include "model/fit/validate.h"
#include "report/answer.h"
#include "report/words.h"
#include "support/statistics.h"
#include "tests/model/machines.h"
#include "workloads/built_in.h"

namespace breakeven::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

const WeightFormat& int8_weights = weight_format("int8");

Results int8_results(int shapes, const FakeMachine& machine = discrete_card, unsigned seed = 1) {
  return fake_results(
      machine,
      {.shapes = 80, .each_call = false, .seed = seed, .other_formats = {{"int8", shapes}}});
}

const Profile& int8_profile() {
  static const Profile profile = fit_profile(int8_results(48));
  return profile;
}

void drop_cases(Results& results, const std::function<bool(const Case&)>& is_dropped) {
  std::erase_if(results.measurements, [&](const Measurement& each) { return is_dropped(each.id); });
}

// Of unseen dense shapes, on every path.
std::vector<double> int8_errors(const Results& results, const FakeMachine& machine) {
  const Profile profile = fit_profile(results);
  std::vector<double> errors;
  for (const Shape& shape : scattered_shapes(100, 99, true, int8_weights)) {
    if (shape.is_sparse()) continue;
    for (const PathTime& time : advise(profile, shape).paths)
      errors.push_back(std::abs(time.time_us / machine.time_us(matvec_case(time.path, shape)) - 1));
  }
  return errors;
}

TEST(WeightFormats, ADozenShapesDoBetterBesideFloat32ThanAlone) {
  std::vector<double> beside;
  std::vector<double> alone;
  unsigned seed = 0;
  for (const FakeMachine* machine : {&discrete_card, &shared_memory, &slow_device}) {
    Results results = int8_results(12, *machine, ++seed);
    for (const double error : int8_errors(results, *machine)) beside.push_back(error);
    drop_cases(results, [](const Case& id) { return id.shape->is_float32(); });
    for (const double error : int8_errors(results, *machine)) alone.push_back(error);
  }
  EXPECT_LE(median(beside), 0.06);
  EXPECT_LT(quantile(beside, 0.9), quantile(alone, 0.9));
}

TEST(WeightFormats, EachMeetsTheHeldOutTargets) {
  const Validation validation = validate(int8_results(48));
  ASSERT_EQ(validation.formats.size(), 2U);
  const FormatAccuracy& accuracy = validation.formats[1];
  EXPECT_EQ(accuracy.format, &int8_weights);
  EXPECT_EQ(accuracy.shapes.cases, 2 * 48);
  EXPECT_LE(accuracy.shapes.median_error, 0.1);
  EXPECT_LE(accuracy.shapes.p90_error, 0.25);
  EXPECT_LE(accuracy.regret, 0.02);
  EXPECT_THAT(accuracy.shapes.coverage, testing::AllOf(testing::Ge(0.8), testing::Le(0.97)));
}

TEST(WeightFormats, AnInaccurateOneIsNamed) {
  Results results = int8_results(16);
  for (Measurement& each : results.measurements) {
    const Shape& shape = *each.id.shape;
    for (double& time_us : each.times_us) time_us *= shape.is_float32() ? 1 : 1 + shape.rows() % 5;
  }
  EXPECT_THAT(validate(results).warnings(),
              testing::ElementsAre(HasSubstr("Predicted int8 times are typically off")));
}

TEST(WeightFormats, Float32IsAnsweredAsWithoutTheOthers) {
  Results results = int8_results(48);
  drop_cases(results, [](const Case& id) { return !id.shape->is_float32(); });
  const Profile alone = fit_profile(results);
  for (const Shape& shape : scattered_shapes(20, 7))
    EXPECT_EQ(advise(int8_profile(), shape).best.time_us, advise(alone, shape).best.time_us);
}

TEST(WeightFormats, OneWithTooFewShapesBorrowsNoTime) {
  const Profile profile = fit_profile(int8_results(2));
  for (const char* name : {"int8", "bfloat16"}) {
    const Shape shape = condition.with_format(weight_format(name));
    EXPECT_EQ(Chooser(profile).choose(shape).path, "");
    EXPECT_THAT([&] { advise(profile, shape); },
                testing::ThrowsMessage<InputError>(HasSubstr(std::string("run --dtype ") + name)));
  }
}

TEST(WeightFormats, APathWithoutItsCasesHasNoTime) {
  Results results = int8_results(12);
  drop_cases(results,
             [](const Case& id) { return is_offload(id.path) && !id.shape->is_float32(); });
  for (const int side : {64, 256, 1024})
    put_case(results, matvec_case("cl_persistent", Shape::dense(side, side)), 3);
  put_case(results, matvec_case("cpu_eigen", Shape::dense(64, 64)), 3);
  const Profile profile = fit_profile(results);
  const Shape shape = Shape::dense(4000, 4000).with_format(int8_weights);
  const Advice advice = advise(profile, shape);
  EXPECT_EQ(advice.verdict, Verdict::no_gpu);
  EXPECT_THAT(unmeasured_paths(profile, {}, advice, int8_weights),
              testing::ElementsAre("cl_copy", "cl_persistent"));
  EXPECT_THAT(shape_answer(profile, shape, {}).notes,
              Contains(HasSubstr("'breakeven run --dtype int8'")));
  EXPECT_TRUE(Overview(profile, {}).persistent);
  EXPECT_FALSE(Overview(profile, {quantised_workloads().front()}).persistent);
}

TEST(WeightFormats, CrossoversStayInTheFormat) {
  const Shape shape = Shape::dense(304, 304).with_format(int8_weights);
  const double factor = find_crossovers(int8_profile(), shape).scale.break_even.value().at;
  EXPECT_FALSE(discrete_card.offload_wins(scaled_shape(shape, factor / 1.15).value()));
  EXPECT_TRUE(discrete_card.offload_wins(scaled_shape(shape, factor * 1.15).value()));
  EXPECT_GT(
      factor,
      1.5 * find_crossovers(int8_profile(), Shape::dense(304, 304)).scale.break_even.value().at);
}

TEST(WeightFormats, TheDeviceHoldsTheirOwnBytes) {
  Results results = int8_results(12);
  results.machine.device_memory_bytes = 100 << 20;
  const Profile profile = fit_profile(results);
  const Shape shape = Shape::dense(8000, 8000);
  EXPECT_FALSE(advise(profile, shape).best_offload);
  EXPECT_TRUE(advise(profile, shape.with_format(int8_weights)).best_offload);
}

TEST(WeightFormats, ColdWeightsCostTheirOwnBytes) {
  Results results = int8_results(12);
  const auto put_cold = [&](const Shape& shape, std::int64_t mib, double us_a_byte) {
    Case id = matvec_case("cpu_simd", shape);
    const double hot_us = discrete_card.time_us(id);
    put_case(results, id, hot_us);
    id.working_set = mib << 20;
    put_case(results, id, hot_us + us_a_byte * static_cast<double>(shape.weight_bytes()));
  };
  const auto added_us = [&](std::int64_t mib) {
    const Profile profile = fit_profile(results);
    const Shape shape = Shape::dense(400, 500).with_format(int8_weights);
    return advise(profile, shape, {.working_set = mib << 20}).best_cpu.time_us -
           advise(profile, shape).best_cpu.time_us;
  };
  for (const auto& [mib, us_a_byte] : {std::pair{1, 0.0}, {4, 4e-5}, {16, 4e-5}, {256, 1e-4}})
    put_cold(Shape::dense(256, 256), mib, us_a_byte);
  EXPECT_NEAR(added_us(256), 400 * 500 * 1e-4, 0.1);
  // One case of its own sets the level, and float32's still say where the caches end.
  put_cold(Shape::dense(512, 512).with_format(int8_weights), 256, 0.5e-4);
  EXPECT_NEAR(added_us(256), 400 * 500 * 0.5e-4, 0.1);
  EXPECT_NEAR(added_us(8), 400 * 500 * 2e-5, 0.1);
}

TEST(WeightFormats, AChangeInOneIsNotAveragedAway) {
  Results results = int8_results(48);
  for (Measurement& each : results.measurements) {
    if (each.id.path != "cpu_simd" || each.id.shape->is_float32()) continue;
    for (double& time_us : each.times_us) time_us *= 2;
  }
  const std::vector<PathChange> changes = path_changes(int8_profile(), fit_profile(results));
  EXPECT_EQ(changes.at(0).format, &int8_weights);
  EXPECT_NEAR(changes.at(0).ratio, 2, 1e-3);
  EXPECT_FALSE(changes.at(1).significant());
}

TEST(WeightFormats, AnAnswerSaysWhichItIsFor) {
  const Shape sparse = Shape::sparse(1152, 384, 0.1).with_format(int8_weights);
  EXPECT_EQ(shape_wording(int8_profile(), sparse, {}).conclusion,
            "1152x384 density 0.1, int8 in blocks of 8x4: stay on the CPU.");
  const Wording mixed = workload_wording(Overview(int8_profile(), {quantised_workloads().at(1)}));
  EXPECT_THAT(mixed.conclusion, HasSubstr("rnnoise in int8 and float32, 1 stream"));
  EXPECT_THAT(mixed.caveats, Contains(HasSubstr("densities are training targets")));
  EXPECT_THAT(shape_wording(int8_profile(), sparse, {}).caveats,
              Not(Contains(HasSubstr("--persistent"))));
  const Workload strided{.name = "strided", .steps = {{"one", Shape::dense(64, 64, 80)}}};
  EXPECT_THAT(workload_wording(Overview(int8_profile(), {strided})).points,
              Not(Contains(HasSubstr("also answers"))));
  const Wording plain = workload_wording(Overview(int8_profile(), {}));
  EXPECT_THAT(plain.points, Contains(HasSubstr("also answers for int8")));
  EXPECT_THAT(shape_wording(int8_profile(), condition, {}).caveats,
              Contains(HasSubstr("--persistent")));
  EXPECT_THAT(plain.caveats, Not(Contains(HasSubstr("training"))));
}

}  // namespace
}  // namespace breakeven::test
