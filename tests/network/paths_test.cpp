// Every path of a network gives the right answer, and refuses what it cannot hold.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>

#include "breakeven/error.h"
#include "kernels/network/host.h"
#include "kernels/peers/peers.h"
#include "tests/network/networks.h"
#include "tests/support/device.h"

namespace breakeven::test {
namespace {

using testing::HasSubstr;

std::vector<std::string> network_paths() {
  std::vector<std::string> paths;
  for (const CatalogEntry& entry : catalog_with_peers()) {
    if (entry.operation == Operation::network) paths.push_back(entry.path);
  }
  return paths;
}

class NetworkPath : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const SkipReason reason = path_skip_reason(entry_, info());
    if (!reason.empty()) GTEST_SKIP() << reason;
  }

  static const DeviceInfo* info() { return test_device() ? &test_device()->info() : nullptr; }
  // In float32, or else in the path's own format.
  Case case_of(const char* layers, int streams) const {
    Workload workload = parse_steps(layers);
    for (Step& step : workload.steps) {
      Shape& shape = step.shape;
      if (entry_.runs(float32_format())) break;
      if (!shape.is_sparse())
        shape = Shape::dense(shape.rows(), shape.cols()).with_batch(shape.batch());
      shape = shape.with_format(weight_format(entry_.formats.front()));
    }
    return network_case(GetParam(), network_id("test", workload), streams);
  }

  const CatalogEntry& entry_ = *find_entry(catalog_with_peers(), Operation::network, GetParam());
};

TEST_P(NetworkPath, IsRightBeforeAndAfterTimedRuns) {
  for (const char* layers : {dense_layers, mixed_layers, "5x3"}) {
    for (const int streams : {1, 7}) {
      const Case id = case_of(layers, streams);
      if (layers == mixed_layers && entry_.traits().peer) {
        EXPECT_THAT(case_skip_reason(entry_, id, info()), HasSubstr("no sparse product"));
        continue;
      }
      SCOPED_TRACE(std::string(layers) + ", streams " + std::to_string(streams));
      const auto trial = prepare_trial(entry_, id, test_device());
      EXPECT_NO_THROW(trial->check());
      trial->run();
      EXPECT_NO_THROW(trial->check());
    }
  }
}

// Uploads and downloads that are shorter and longer than the layers at the ends, and periods that
// differ in their calls.
TEST_P(NetworkPath, MovesTheDeclaredBytesInEveryKindOfPeriod) {
  for (const char* layers : {"9x20>12 8x9<4", "9x6@3>70 1x9<1400", "5x7#3>200 6x5#2<100",
                             "9x20@0.5>80<36 7x9@1.25>8<60"}) {
    for (const int streams : {1, 7}) {
      const auto trial = prepare_trial(entry_, case_of(layers, streams), test_device());
      for (int period = 0; period < trial->runs_in_cycle(); ++period) trial->run();
      EXPECT_NO_THROW(trial->check()) << layers << ", streams " << streams;
    }
  }
}

TEST_P(NetworkPath, HasEveryActivation) {
  if (entry_.traits().peer) GTEST_SKIP() << "only the programs link the peers";
  const RandomNetwork network(parse_steps(dense_layers));
  const Stack stack = with_every_activation(network.stack());
  for (const int streams : {1, 3}) {
    const auto executor =
        make_network_executor(GetParam(), calls_of(stack), streams, test_device());
    EXPECT_NO_THROW(check_network(*executor, stack, streams, Signs::mixed));
  }
}

TEST_P(NetworkPath, KeepsTheMeaningOfACommonBatch) {
  if (entry_.traits().peer) GTEST_SKIP() << "only the programs link the peers";
  for (const char* layers : {"8x4#6 3x4#12", "8x4#6 3x5#12"}) {
    const RandomNetwork network(parse_steps(layers));
    const auto executor =
        make_network_executor(GetParam(), calls_of(network.stack()), 2, test_device());
    EXPECT_NO_THROW(check_network(*executor, network.stack(), 2, Signs::mixed)) << layers;
  }
}

TEST_P(NetworkPath, GivesWorkedValuesAndKeepsANan) {
  if (entry_.traits().peer) GTEST_SKIP() << "only the programs link the peers";
  const std::vector<float> first = {1, -2, 3, 4, 5, -6};  // 3 rows, column by column
  const std::vector<float> bias = {0.5, 0, 1};
  const std::vector<float> second = {1, 10, 100, 1000};
  const auto executor =
      make_network_executor(GetParam(),
                            {{{Shape::dense(3, 2), first.data()}, bias.data(), Activation::relu},
                             {.matrix = {Shape::dense(1, 4), second.data()}, .fits_input = true}},
                            3, test_device());
  const std::vector<float> x = {1, 1, NAN, 0, 2, 0};
  std::vector<float> out(3, 99);
  executor->run(out.data(), x.data());
  // The second layer's inputs are 5.5, 3, 0, 5.5 and 2.5, 0, 7, 2.5.
  EXPECT_THAT(out, testing::ElementsAre(5535.5, testing::IsNan(), 3202.5));
}

TEST_P(NetworkPath, RefusesWhatFitsNoMemory) {
  EXPECT_THAT(case_skip_reason(entry_, case_of("90000*4000x4000", 1), info()),
              HasSubstr(is_offload(GetParam()) ? "does not fit the device's memory"
                                               : "does not fit the host's memory"));
  EXPECT_THAT(case_skip_reason(entry_, case_of("4000x4000", 1 << 30), info()),
              HasSubstr("does not fit"));
  EXPECT_THAT(case_skip_reason(entry_, case_of("4x4#8", 1 << 30), info()),
              HasSubstr("over the limit"));
}

INSTANTIATE_TEST_SUITE_P(, NetworkPath, testing::ValuesIn(network_paths()),
                         [](const auto& path) { return path.param; });

TEST(OffloadedNetwork, FailsInAForkedChildInsteadOfWaitingForItsParentsDriver) {
  if (!test_device()) GTEST_SKIP() << "there is no device";
  const RandomNetwork network(parse_steps("5x3"));
  const auto make = [&] {
    return make_network_executor("cl_chain", calls_of(network.stack()), 1, test_device());
  };
  auto inherited = make();
  std::vector<float> out(5);
  const std::vector<float> x(3);
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const auto names_the_fork = testing::ThrowsMessage<DeviceError>(HasSubstr("fork()"));
    EXPECT_THAT([&] { inherited->run(out.data(), x.data()); }, names_the_fork);
    EXPECT_THAT(make, names_the_fork);
    inherited.reset();
    std::fflush(stdout);
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_NO_THROW(check_network(*inherited, network.stack(), 1, Signs::mixed));
}

TEST(HostNetwork, IsRightInBothWaysOnAnyNumberOfThreads) {
  // Large enough that layers are split, by rows and by streams.
  const RandomNetwork network(parse_steps("300x500 520x700 90x400#3 1100x600~0.4 200x900 30x2000"));
  const Stack stack = with_every_activation(network.stack());
  for (const auto make : {make_own_streams_network, make_shared_layers_network}) {
    for (const auto& [streams, threads] : {std::pair(1, 5), {9, 16}, {40, 3}}) {
      EXPECT_NO_THROW(check_network(*make(stack, streams, threads), stack, streams, Signs::mixed))
          << streams << " streams on " << threads;
    }
  }
}

TEST(HostNetwork, IsRightWhereThreadsShareALayersOwnBatch) {
  const RandomNetwork network(parse_steps("16x300#61 16x200#90/int8 7x150~0.9#203 12x90#170/int8"));
  const Stack stack = with_every_activation(network.stack());
  for (const auto& [streams, threads] : {std::pair(1, 5), {2, 6}}) {
    EXPECT_NO_THROW(check_network(*make_shared_layers_network(stack, streams, threads), stack,
                                  streams, Signs::mixed));
  }
}

TEST(NetworkBatch, ReachesAPathAsStreams) {
  std::string seen;
  CatalogEntry entry = *find_entry(catalog(), Operation::network, "cpu_simd");
  entry.make = NetworkFactory([&](const Stack& stack, const Case& id, const DevicePtr&) {
    seen =
        std::to_string(id.streams) + " of " + stack.shape(0).text() + ", " + stack.shape(1).text();
    return make_own_streams_network(stack, id.streams, 1);
  });
  const Case id = network_case("cpu_simd", network_id("test", parse_steps("8x4#6 4x8#12")), 5);
  prepare_trial(entry, id, nullptr)->check();
  EXPECT_EQ(seen, "30 of 8x4, 4x8 batch 2");
}

TEST(HostNetwork, AThreadTakesSeveralBlocksOfStreams) {
  const RandomNetwork network(parse_steps(mixed_layers));
  constexpr int streams = 1100;
  EXPECT_NO_THROW(check_network(*make_own_streams_network(network.stack(), streams, 2),
                                network.stack(), streams, Signs::mixed));
}

// Spoils one output, of one observed call or of the ordinary run.
class Spoiled : public NetworkExecutor {
 public:
  Spoiled(const Stack& stack, int streams, std::size_t call, float error)
      : stack_(stack),
        streams_(streams),
        call_(call),
        error_(error),
        right_(make_own_streams_network(stack, streams, 1)) {}

  void run(float* out, const float* x) override {
    right_->run(out, x);
    if (call_ == stack_.calls()) out[streams_ * stack_.output_floats() - 1] += error_;
  }

  void observe(const float* x, const Observer& observer) override {
    right_->observe(x, [&](std::size_t call, const float* out) {
      std::vector<float> seen(out, out + streams_ * stack_.shape(call).output_floats());
      if (call == call_) seen.back() += error_;
      observer(call, seen.data());
    });
  }

 private:
  Stack stack_;
  int streams_;
  std::size_t call_;
  float error_;
  std::unique_ptr<NetworkExecutor> right_;
};

TEST(NetworkCheck, FindsOneWrongOutputInAnyCallAlsoOfAStreamThatRepeatsAnother) {
  const RandomNetwork network(parse_steps("20x9 3x7@2 12x30"));
  const Stack& stack = network.stack();
  constexpr int streams = 1010;
  for (std::size_t call = 0; call <= stack.calls(); ++call) {
    for (const float error : {1e-4F, NAN}) {
      Spoiled spoiled(stack, streams, call, error);
      const std::string place =
          call < stack.calls() ? "in call " + std::to_string(call + 1) : "with a stop";
      EXPECT_THAT([&] { check_network(spoiled, stack, streams, Signs::mixed); },
                  testing::ThrowsMessage<WrongAnswer>(
                      testing::AllOf(HasSubstr(place), HasSubstr("stream 1009"))));
    }
  }
}

TEST(NetworkCheck, ItsSignalNeitherDiesNorSticksToTheBounds) {
  const RandomNetwork network(parse_steps("200*96x96"));
  const std::vector<float> x(96, 0.5F);
  std::vector<float> out(96);
  make_own_streams_network(network.stack(), 1, 1)->run(out.data(), x.data());
  const auto between = [](float value) { return std::abs(value) > 0.05 && std::abs(value) < 1; };
  EXPECT_GT(std::ranges::count_if(out, between), 48);
}

}  // namespace
}  // namespace breakeven::test
