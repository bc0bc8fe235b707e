// Every lpcnet_frame path of the catalog, and the host's paths on every instruction set.
#include <gmock/gmock.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "breakeven/error.h"
#include "kernels/lpcnet/frame_kernels.h"
#include "kernels/lpcnet/frame_trial.h"
#include "kernels/lpcnet/paths.h"
#include "tests/support/device.h"

namespace breakeven::test {
namespace {

using testing::HasSubstr;

std::vector<std::string> frame_paths() {
  std::vector<std::string> paths;
  for (const CatalogEntry& entry : catalog()) {
    if (entry.operation == Operation::lpcnet_frame) paths.push_back(entry.path);
  }
  return paths;
}

class FramePath : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (is_offload(GetParam())) device_ = test_device();
    const SkipReason skip_reason = path_skip_reason(entry_, device_ ? &device_->info() : nullptr);
    if (!skip_reason.empty()) GTEST_SKIP() << skip_reason;
  }

  [[nodiscard]] std::unique_ptr<FrameExecutor> executor(int streams) const {
    return std::get<FrameFactory>(entry_.make)(benchmark_network(), streams, device_);
  }

  [[nodiscard]] std::unique_ptr<Trial> trial(int streams) const {
    return prepare_trial(
        entry_, {.operation = Operation::lpcnet_frame, .path = GetParam(), .streams = streams},
        device_);
  }

  // A further memory mode differs from the first only in its products.
  [[nodiscard]] static bool is_brief() {
    return small_tests() || (traits_of(GetParam()).memory_mode && GetParam() != "cl_copy");
  }

  const CatalogEntry& entry_ = *find_entry(catalog(), Operation::lpcnet_frame, GetParam());
  DevicePtr device_;
};

TEST_P(FramePath, FollowsTheReferenceOverSeveralFrames) {
  const int streams = is_brief() ? 1 : 7;
  const auto errors =
      check_frames(*executor(streams), benchmark_network(), streams, is_brief() ? 1 : 5);
  RecordProperty("state_error", testing::PrintToString(errors.state));
  RecordProperty("probability_error", testing::PrintToString(errors.probability));
  // Float32 cannot be exact, so no error at all would mean that nothing was compared.
  EXPECT_GT(errors.state, 0);
  EXPECT_GT(errors.probability, 0);
}

// Two runs have only some streams' inputs in common. Those streams must not notice the difference,
// nor that the second run traces them.
TEST_P(FramePath, AStreamDoesNotDependOnItsNeighbours) {
  if (is_brief()) GTEST_SKIP() << "too much work for an emulator, or for each memory mode";
  for (const int streams : {1, 3, 17, 257}) {
    SCOPED_TRACE(testing::Message() << streams << " streams");
    const auto path = executor(streams);
    const auto kept = [&](int stream) { return stream % 3 == (streams - 1) % 3; };
    const auto last_samples = [&](bool other_neighbours) {
      Floats samples(streams * lpcnet::frame_samples);
      std::vector<FrameTrace> traces(other_neighbours ? std::min(streams, 3) : 0);
      path->reset();
      for (int frame = 0; frame < 2; ++frame) {
        auto inputs = random_frame_inputs(streams, frame);
        const auto others = random_frame_inputs(streams, 100 + frame);
        for (int stream = 0; stream < streams; ++stream) {
          if (other_neighbours && !kept(stream)) inputs[stream] = others[stream];
        }
        path->run(inputs.data(), samples.data(), traces);
      }
      return samples;
    };
    const Floats first = last_samples(false);
    const Floats second = last_samples(true);
    for (int stream = 0; stream < streams; ++stream) {
      const int at = stream * lpcnet::frame_samples;
      EXPECT_EQ(std::equal(&first[at], &first[at] + lpcnet::frame_samples, &second[at]),
                kept(stream))
          << "stream " << stream;
    }
  }
}

TEST_P(FramePath, ItsTrialCanBeCheckedBetweenRuns) {
  if (is_brief()) GTEST_SKIP() << "too much work for an emulator, or for each memory mode";
  const auto frames = trial(17);
  frames->run();
  EXPECT_NO_THROW(frames->check());
  frames->run();
}

TEST_P(FramePath, RefusesACountThatCannotFit) {
  EXPECT_THAT([&] { return trial(INT_MAX); },
              testing::ThrowsMessage<InputError>(HasSubstr("2147483647 streams")));
  EXPECT_THROW(static_cast<void>(trial(0)), InputError);
}

INSTANTIATE_TEST_SUITE_P(, FramePath, testing::ValuesIn(frame_paths()),
                         [](const auto& path) { return path.param; });

class FrameSet : public testing::TestWithParam<InstructionSet> {
 protected:
  void SetUp() override {
    if (!has_set(GetParam())) GTEST_SKIP() << "this processor does not have the set";
  }
};

TEST_P(FrameSet, EveryTileWidthFollowsTheReference) {
  const Network& network = benchmark_network();
  const int widest = table_for<FrameKernels>(GetParam()).widest_tile;
  // The last count leaves a tile partly empty.
  for (int streams = 1; streams <= (small_tests() ? 1 : widest + 1); ++streams) {
    EXPECT_NO_THROW(check_frames(*make_tiled_frame(network, streams, GetParam(), 1), network,
                                 streams, small_tests() ? 1 : 2))
        << streams << " streams";
  }
}

TEST_P(FrameSet, CallByCallFollowsTheReference) {
  const Network& network = benchmark_network();
  EXPECT_NO_THROW(
      check_frames(*make_call_by_call_frame(network, 1, "cpu_lpcnet", nullptr, GetParam()), network,
                   1, small_tests() ? 1 : 3));
}

TEST_P(FrameSet, TanhIsAccurateAtAnySize) {
  Floats values;
  for (int i = -4000; i < 4000; ++i) values.push_back(static_cast<float>(i) / 256);
  values[0] = -3e38F;
  values[1] = 3e38F;
  Floats results = values;
  table_for<FrameKernels>(GetParam()).tanh(results.data(), static_cast<int>(results.size()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_NEAR(results[i], std::tanh(double{values[i]}), 4e-7) << values[i];
  }
}

INSTANTIATE_TEST_SUITE_P(, FrameSet, testing::ValuesIn(all_instruction_sets),
                         [](const auto& set) { return std::string("cpu_") + set_name(set.param); });

TEST(FrameLimits, CallByCallSaysHowManyStreamsFitTheDevice) {
  const DeviceInfo small{.global_memory_bytes = 64 << 20, .max_allocation_bytes = 16 << 20};
  Case id{.operation = Operation::lpcnet_frame, .path = "cl_copy", .streams = 2000};
  EXPECT_EQ(host_frame_skip_reason(id, &small), "");
  id.streams = 3000;
  EXPECT_THAT(host_frame_skip_reason(id, &small),
              HasSubstr("3000 streams do not fit the device's memory: at most 2730"));
}

}  // namespace
}  // namespace breakeven::test
