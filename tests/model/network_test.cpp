// Advice on whole networks, from a made-up machine whose true times are known.
#include <gmock/gmock.h>

#include <algorithm>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "model/fit/fit.h"
#include "model/fit/validate.h"
#include "report/answer.h"
#include "report/words.h"
#include "tests/model/machines.h"
#include "workloads/built_in.h"

namespace breakeven::test {
namespace {

using testing::HasSubstr;

// One core reads weights at 100 GB/s from a cache of 1 MiB, and at 10 GB/s from beyond it.
double cold_us_a_byte(double working_set) {
  return 9e-5 * std::clamp(std::log2(working_set / (1 << 20)), 0.0, 1.0);
}

double true_network_us(const Workload& workload, const std::string& path, int streams) {
  const Workload moved = with_transfers(workload);
  double time_us = path == "cl_chain"
                       ? 20 + streams * (moved.upload_bytes() + moved.download_bytes()) / 12e3
                       : 0;
  for (const Step& step : workload.steps) {
    const Shape& shape = step.shape;
    const double calls = step.calls;
    const Case id = matvec_case(path == "cpu_simd" ? path : "cl_copy", shape.with_batch(streams));
    const auto bytes = static_cast<double>(shape.weight_bytes());
    double call_us = discrete_card.time_us(id);
    // A hot loop already pays for the size of its own weights.
    if (path == "cpu_simd")
      call_us += bytes * (cold_us_a_byte(workload.weight_bytes()) - cold_us_a_byte(bytes));
    if (path == "cl_chain") call_us = 5 + bytes / 900e3 + bytes / 2 * streams / 8000e3;
    time_us += calls * call_us;
  }
  return time_us;
}

void put_network(Results& results, const NetworkId& network, double factor = 1) {
  for (const char* path : {"cpu_simd", "cl_copy", "cl_chain"}) {
    for (const int streams : {1, 4, 16, 64, 256}) {
      const double time_us = factor * true_network_us(*network.workload, path, streams);
      put_case(results, network_case(path, network, streams), time_us, {{"p99_us", 1.1 * time_us}});
    }
  }
}

Results hot_loop_results() { return fake_results(discrete_card, {.noise = 0.01, .outliers = 0}); }

const Results& network_results() {
  static const Results all = [] {
    Results results = hot_loop_results();
    results.machine.device_memory_bytes = results.machine.device_allocation_bytes = 8LL << 30;
    results.machine.host_memory_bytes = 64LL << 30;
    const Case hot = matvec_case("cpu_simd", Shape::dense(256, 256));
    put_case(results, hot, discrete_card.time_us(hot));
    for (const int mib : {1, 2, 8, 64, 512}) {
      Case cold = hot;
      cold.working_set = std::int64_t{mib} << 20;
      put_case(results, cold,
               discrete_card.time_us(hot) + 256 * 256 * 4 * cold_us_a_byte(mib * 0x1p20));
    }
    for (const std::string layers :
         {"6*96x96", "9*200x300", "12*400x400", "40*320x320", "20*1000x900", "90*700x700"})
      put_network(results, network_id("grid_" + layers, parse_steps(layers)));
    return results;
  }();
  return all;
}

const Profile& network_profile() {
  static const Profile profile = fit_profile(network_results());
  return profile;
}

const Workload& fargan = reference_networks().at(0);
const Workload& distilgpt2 = reference_networks().at(2);

std::string answer_text(const Profile& profile, const Question& question) {
  const Wording answer = workload_wording(Overview(profile, question));
  return answer.conclusion + answer.reason + testing::PrintToString(answer.points) +
         testing::PrintToString(answer.caveats);
}

Workload equal_layers(int count, int side) {
  return {.name = "equal", .steps = std::vector<Step>(count, {"", Shape::dense(side, side)})};
}

TEST(NetworkAdvice, GivesOneConclusionOverAllApproaches) {
  const Answer answer = advise(network_profile(), distilgpt2);
  EXPECT_EQ(answer.verdict, Verdict::offload);
  EXPECT_EQ(answer.best.path, "cl_chain");
  EXPECT_EQ(answer.break_even.value().at, 1);
  EXPECT_EQ(advise(network_profile(), equal_layers(8, 48)).verdict, Verdict::cpu);
}

TEST(NetworkAdvice, TakesTheTimesOfANetworkThatWasTimed) {
  Results results = network_results();
  put_network(results, network_id("any name", fargan), 1.5);
  const PathTime chain = advise(fit_profile(results), fargan, {}, 16).best_offload.value();
  const double timed_us = 1.5 * true_network_us(fargan, "cl_chain", 16);
  EXPECT_EQ(chain.source, Source::measured);
  EXPECT_NEAR(chain.time_us, timed_us, 1);
  EXPECT_NEAR(chain.p99_us, 1.1 * timed_us, 1);
}

TEST(NetworkAdvice, HoldsTheStreamsWhoseTailFitsThePeriod) {
  const Capacity held = *advise(network_profile(), fargan).capacity(false);
  EXPECT_NEAR(1.1 * true_network_us(fargan, "cpu_simd", held.streams), 10000, 1500);
  EXPECT_LT(held.low, held.streams);
  EXPECT_GT(held.high, held.streams);
  EXPECT_EQ(advise(network_profile(), distilgpt2).capacity(false), nullptr);
}

TEST(NetworkAdvice, AWorkloadPaysForItsOwnWorkingSet) {
  const Workload workload = equal_layers(100, 300);
  const double true_us = true_network_us(workload, "cpu_simd", 1);
  EXPECT_NEAR(advise(network_profile(), workload).best_cpu.time_us, true_us, 0.1 * true_us);
  EXPECT_THAT(answer_text(network_profile(), {workload}), Not(HasSubstr("hot loops")));
}

TEST(NetworkAdvice, AProfileOfHotLoopsAnswersAndSaysSo) {
  const Profile profile = fit_profile(hot_loop_results());
  EXPECT_THAT(answer_text(profile, {distilgpt2}), HasSubstr("only times of hot loops"));
  EXPECT_THAT(answer_text(profile, {equal_layers(8, 48)}), Not(HasSubstr("hot loops")));
}

TEST(NetworkAdvice, WhatDoesNotFitGetsAMessageAndNoTime) {
  const Answer past_device = advise(network_profile(), equal_layers(10, 16384));
  EXPECT_EQ(past_device.verdict, Verdict::cpu);
  EXPECT_FALSE(past_device.best_offload);
  EXPECT_THAT(past_device.notes, Contains(HasSubstr("does not fit the device")));
  EXPECT_THAT([] { advise(network_profile(), equal_layers(100, 16384)); },
              testing::ThrowsMessage<InputError>(HasSubstr("do not fit the host")));
}

Results with_int8(std::initializer_list<const char*> networks) {
  Results results = network_results();
  put_case(results, {.operation = Operation::launch, .path = "cl_copy"}, 18);
  for (const Shape& shape : scattered_shapes(48, 2, true, weight_format("int8"))) {
    for (const char* path : {"cpu_simd", "cl_copy"})
      put_case(results, matvec_case(path, shape), discrete_card.time_us(matvec_case(path, shape)));
  }
  for (const std::string layers : networks)
    put_network(results, network_id("grid_" + layers, parse_steps(layers)));
  return results;
}

Workload half_in_int8() {
  Workload workload = equal_layers(40, 800);
  for (std::size_t i = 0; i < workload.steps.size(); i += 2)
    workload.steps[i].shape = Shape::dense(1200, 1200).with_format(weight_format("int8"));
  return workload;
}

void expect_true_times(const Profile& profile, const Workload& workload, double tolerance) {
  for (const int streams : {1, 8, 100}) {
    const std::vector<PathTime> times = WorkloadModel(profile, workload, {}).times(streams);
    ASSERT_EQ(times.size(), 3);
    for (const PathTime& time : times) {
      const double true_us = true_network_us(workload, time.path, streams);
      EXPECT_NEAR(time.time_us, true_us, tolerance * true_us)
          << workload.name << ' ' << time.path << ' ' << streams;
      EXPECT_NE(time.source, Source::measured);
    }
  }
}

TEST(NetworkAdvice, PredictsNetworksThatWereNeverTimed) {
  // Most of whisper_tiny is an output layer that has three times the rows of any measured shape.
  for (const Workload& workload : reference_networks())
    expect_true_times(network_profile(), workload, workload.name == "whisper_tiny" ? 0.4 : 0.3);
}

TEST(NetworkAdvice, PricesEachLayerInItsOwnFormat) {
  const Results results = with_int8({"8*96x96/int8", "12*400x400/int8", "20*1000x900/int8"});
  const Profile profile = fit_profile(results);
  for (const Workload& workload : {quantised_workloads().at(0), quantised_workloads().at(1),
                                   half_in_int8(), with_format(distilgpt2, weight_format("int8"))})
    expect_true_times(profile, workload, 0.3);
  EXPECT_THAT(advise(profile, half_in_int8()).notes, Not(Contains(HasSubstr("No network"))));
}

TEST(NetworkAdvice, AFormatWithoutNetworksTakesItsKernelsFromSingleCalls) {
  Results results = with_int8({});
  for (const int streams : {1, 4, 16, 64, 256})
    put_case(results, network_case("cl_fused", network_id(distilgpt2), streams), 50.0 * streams);
  const Profile profile = fit_profile(results);
  const Workload workload = with_format(distilgpt2, weight_format("int8"));
  expect_true_times(profile, workload, 0.3);
  EXPECT_EQ(advise(profile, workload).best_offload.value().source, Source::extrapolated);
  EXPECT_THAT(answer_text(profile, {workload}), HasSubstr("No network of int8 weights was timed"));
  EXPECT_THROW(advise(network_profile(), workload), InputError);
}

TEST(NetworkAdvice, AWideInt8LayerProvesNoRoomForAFloat32One) {
  Results results = with_int8({});
  for (const char* layers : {"16x30000/int8", "2*64x64"}) {
    const NetworkId network = network_id(layers, parse_steps(layers));
    for (const int streams : {1, 4, 16, 64, 256})
      put_case(results, network_case("cl_fused", network, streams), 50.0 * streams);
  }
  const Profile profile = fit_profile(results);
  const auto can_fuse = [&](int cols) {
    const Workload workload{.name = "wide", .steps = {{"one", Shape::dense(16, cols)}}};
    return std::ranges::any_of(advise(profile, workload).paths,
                               [](const auto& each) { return each.path == "cl_fused"; });
  };
  EXPECT_TRUE(can_fuse(7500));
  EXPECT_FALSE(can_fuse(30000));
}

TEST(NetworkAdvice, AFormatThatWasNeverOffloadedGetsTheCommandAndNoTime) {
  Results results = with_int8({});
  std::erase_if(results.measurements, [](const Measurement& each) {
    return is_offload(each.id.path) && each.id.shape && !each.id.shape->is_float32();
  });
  const Profile profile = fit_profile(results);
  const Question question{quantised_workloads().front()};
  EXPECT_FALSE(advise(profile, question.workload).best_offload);
  EXPECT_THAT(answer_text(profile, question), HasSubstr("breakeven run --dtype int8"));
}

TEST(NetworkValidation, AUsersNetworkOfOneFormatLeavesTheOthersTheirGrid) {
  Results results = with_int8({"8*96x96/int8", "20*1000x900/int8"});
  put_network(results, network_id(quantised_workloads().front()));
  const std::vector<std::string> names = validate_networks(results).value().names;
  EXPECT_EQ(names.size(), 1 + 6);
  EXPECT_EQ(names.front(), "fargan");
}

TEST(NetworkValidation, HoldsOutTheUsersNetworksAndSeesAWrongPrediction) {
  Results results = network_results();
  EXPECT_EQ(validate_networks(results).value().names.size(), 6);
  put_network(results, network_id(distilgpt2));
  NetworkValidation validation = validate_networks(results).value();
  EXPECT_THAT(validation.names, testing::ElementsAre("distilgpt2"));
  EXPECT_LT(accuracy_of(validation.held_out).median_error, 0.15);
  EXPECT_EQ(validation.answer.mean, 0);

  put_network(results, network_id(distilgpt2), 2);
  put_case(results, network_case("cpu_simd", network_id(distilgpt2), 1), 10);
  validation = validate_networks(results).value();
  EXPECT_NEAR(accuracy_of(validation.held_out).median_error, 0.5, 0.1);
  EXPECT_GT(validation.answer.worst_confident, 10);
}

TEST(Capacity, OneUnluckyTailDoesNotHalveIt) {
  const auto held_with = [](double unlucky_tail) {
    Results results = fake_results(discrete_card, {.paths = {"cpu_simd"}, .shapes = 8});
    for (const int streams : {1, 16, 64, 100, 150, 180, 256}) {
      const double time_us = 50.0 * streams;
      const double tail = streams == 150 || streams == 180 ? unlucky_tail : 1.1;
      put_case(results,
               {.operation = Operation::lpcnet_frame, .path = "cpu_simd", .streams = streams},
               time_us, {{"p99_us", tail * time_us}});
    }
    return advise(fit_profile(results), lpcnet_workload()).capacities.at(0);
  };
  EXPECT_EQ(held_with(1.1).streams, 181);
  EXPECT_EQ(held_with(2).streams, 181);
  EXPECT_LT(held_with(2).low, 110);
  EXPECT_GT(held_with(1.1).low, 150);
}

}  // namespace
}  // namespace breakeven::test
