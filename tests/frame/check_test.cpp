// Breaking any one stage makes the check fail. A stage is broken by giving a correct path other
// weights or inputs than the reference has, or by changing what it reports.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "breakeven/error.h"
#include "kernels/lpcnet/frame_trial.h"
#include "kernels/lpcnet/paths.h"
#include "tests/support/device.h"

namespace breakeven::test {
namespace {

struct Fault {
  std::string name;
  std::string message;
  std::function<void(Network&)> in_network;
  std::function<void(FrameInput&)> in_input;
  /// Gets the first stream's trace and the last stream's samples.
  std::function<void(FrameExecutor&, FrameTrace&, float*)> after_frame;
  int streams = 1;
};

std::ostream& operator<<(std::ostream& out, const Fault& fault) { return out << fault.name; }

class FaultyFrame : public FrameExecutor {
 public:
  explicit FaultyFrame(const Fault& fault) : fault_(fault), network_(benchmark_network()) {
    if (fault.in_network) fault.in_network(network_);
    path_ = make_tiled_frame(network_, fault.streams, best_set(), 1);
  }

  void run(const FrameInput* inputs, float* samples, std::span<FrameTrace> traces) override {
    std::vector<FrameInput> changed(inputs, inputs + fault_.streams);
    if (fault_.in_input) fault_.in_input(changed[0]);
    path_->run(changed.data(), samples, traces);
    if (!fault_.after_frame) return;
    fault_.after_frame(*path_, traces[0], samples + (fault_.streams - 1) * lpcnet::frame_samples);
  }
  void reset() override { path_->reset(); }
  [[nodiscard]] std::int64_t device_bytes() const override { return 4096; }

 private:
  Fault fault_;
  Network network_;
  std::unique_ptr<FrameExecutor> path_;
};

// As much as storing the values in half precision could change them.
void disturb(Floats& values) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] *= i % 3 == 0 ? 1.0005F : 0.9995F;
}

std::vector<Fault> network_faults() {
  std::vector<Fault> faults;
  const auto add = [&](const std::string& name, std::function<void(Network&)> change) {
    faults.push_back({.name = name, .message = "wrong answer", .in_network = std::move(change)});
  };
  const std::pair<std::string, DenseLayer Network::*> layers[] = {
      {"conv1", &Network::conv1},
      {"conv2", &Network::conv2},
      {"dense1", &Network::dense1},
      {"dense2", &Network::dense2},
      {"gru_a_condition", &Network::gru_a_condition},
      {"gru_b_input", &Network::gru_b_input},
      {"gru_b_recurrent", &Network::gru_b_recurrent},
      {"dual_fc", &Network::dual_fc}};
  for (const auto& named : layers) {
    const auto layer = named.second;
    add(named.first + "_precision", [=](Network& network) { disturb((network.*layer).weights); });
    // For a convolution this column belongs to the oldest frame.
    add(named.first + "_column", [=](Network& network) {
      std::fill_n((network.*layer).weights.begin(), (network.*layer).rows, 0.0F);
    });
    add(named.first + "_bias", [=](Network& network) { (network.*layer).bias.back() += 0.1F; });
  }
  for (int table = 0; table < 3; ++table) {
    add("table_" + std::to_string(table),
        [=](Network& network) { disturb(network.tables[table]); });
  }
  add("gru_a_precision", [](Network& network) { disturb(network.gru_a_weights); });
  add("gru_a_block", [](Network& network) { network.gru_a_idx[1] ^= 1; });
  add("gru_a_diagonal", [](Network& network) { network.gru_a_diagonal[500] += 0.1F; });
  add("gru_a_bias", [](Network& network) { network.gru_a_bias[500] += 0.1F; });
  add("dual_fc_factor", [](Network& network) { network.dual_fc_factor[300] += 0.01F; });
  return faults;
}

std::vector<Fault> all_faults() {
  std::vector<Fault> faults = network_faults();
  const auto input = [&](const char* name, const char* message, void (*change)(FrameInput&)) {
    faults.push_back({.name = name, .message = message, .in_input = change});
  };
  input("features", "probability", [](FrameInput& in) { in.features.back() += 0.1F; });
  input("prediction", "sample 16: the output", [](FrameInput& in) { in.lpc.back() += 1e-4F; });
  input("sharpening", "probability", [](FrameInput& in) { in.sharpening *= 1.001F; });
  input("draw", "the draw", [](FrameInput& in) { ++in.seed; });

  const auto traced = [&](const char* name, const char* message, void (*change)(FrameTrace&)) {
    faults.push_back({.name = name,
                      .message = message,
                      .after_frame = [=](FrameExecutor&, FrameTrace& t, float*) { change(t); }});
  };
  traced("signal_level", "signal level", [](FrameTrace& t) { ++t.samples[9].signal_level; });
  traced("prediction_level", "prediction level",
         [](FrameTrace& t) { --t.samples[9].prediction_level; });
  traced("level_outside_table", "signal level",
         [](FrameTrace& t) { t.samples[9].signal_level = -1; });
  traced("excitation", "the output", [](FrameTrace& t) { t.samples[9].excitation ^= 1; });
  traced("excitation_outside_table", "no level",
         [](FrameTrace& t) { t.samples[9].excitation = 256; });
  traced("floor", "probability", [](FrameTrace& t) {
    for (float& probability : t.samples[9].probabilities) probability += 1e-5F;
  });
  traced("nan_probability", "probability",
         [](FrameTrace& t) { t.samples[9].probabilities[3] = NAN; });
  traced("state_a", "gru_a's unit 383", [](FrameTrace& t) { t.state_a.back() += 3e-5F; });
  traced("state_b", "gru_b's unit 15", [](FrameTrace& t) { t.state_b.back() = NAN; });

  faults.push_back({.name = "state_not_carried",
                    .message = "frame 1, sample 0",
                    .after_frame = [](FrameExecutor& path, FrameTrace&, float*) { path.reset(); }});
  faults.push_back(
      {.name = "output",
       .message = "sample 159: the output",
       .after_frame = [](FrameExecutor&, FrameTrace&, float* out) { out[159] += 1e-4F; }});
  faults.push_back({.name = "untraced_stream",
                    .message = "stream 11, frame 0, sample 159",
                    .after_frame = [](FrameExecutor&, FrameTrace&,
                                      float* out) { out[159] = std::nextafter(out[159], 9.0F); },
                    .streams = 12});
  return faults;
}

std::unique_ptr<Trial> trial_with(const Fault& fault) {
  return make_frame_trial(
      [&](const Network&, int, const DevicePtr&) { return std::make_unique<FaultyFrame>(fault); },
      {.operation = Operation::lpcnet_frame, .streams = fault.streams}, nullptr);
}

class FrameFault : public testing::TestWithParam<Fault> {};

TEST_P(FrameFault, FailsTheCheck) {
  if (small_tests()) GTEST_SKIP() << "too much work for an emulator";
  const auto trial = trial_with(GetParam());
  EXPECT_THAT([&] { trial->check(); },
              testing::ThrowsMessage<WrongAnswer>(testing::HasSubstr(GetParam().message)));
}

INSTANTIATE_TEST_SUITE_P(, FrameFault, testing::ValuesIn(all_faults()),
                         [](const auto& fault) { return fault.param.name; });

TEST(FrameCheck, PassesWithNoFault) {
  if (small_tests()) GTEST_SKIP() << "too much work for an emulator";
  const auto trial = trial_with({});
  EXPECT_NO_THROW(trial->check());
  EXPECT_EQ(trial->counters().at("device_bytes"), 4096);
}

}  // namespace
}  // namespace breakeven::test
