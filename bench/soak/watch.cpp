#include "bench/soak/watch.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <mutex>
#include <utility>

#include "breakeven/error.h"
#include "support/process/forked.h"

namespace breakeven {
namespace {

// The first character of what the child sends.
enum class News : char {
  device_type,
  device,
  advice,
  warm_up_turn,
  turn,
  failure,
  turn_end,
  last_words
};

int soak_in_child(const std::string& device_choice, const SoakOptions& options,
                  const Parent& parent) {
  std::mutex telling;
  const auto tell = [&](News news, const std::string& text) {
    const std::lock_guard lock(telling);
    parent.send(static_cast<char>(news) + text);
  };
  dup2(STDERR_FILENO, STDOUT_FILENO);  // What a driver prints must not mix with the result.
  parent.step("opening the device");
  const auto device = open_device(device_choice);
  if (device_choice.empty()) {
    const DeviceSurvey survey = survey_devices();
    tell(News::advice, survey.hidden_gpu.empty() ? survey.no_device_reason : survey.hidden_gpu);
  }
  if (device) tell(News::device_type, device->info().type);
  tell(News::device, device ? device->info().name : "");
  parent.step("running this case");
  const SoakObserver observer{
      [&](const Case& id, bool warm) {
        tell(warm ? News::turn : News::warm_up_turn, case_name(id));
      },
      [&](const std::string& message) { tell(News::failure, message); },
      [&](const Turn& turn) {
        tell(News::turn_end, std::string(reinterpret_cast<const char*>(&turn), sizeof turn));
      },
      [&](const std::string& message) {
        tell(News::last_words, message);
        _exit(1);
      }};
  run_soak_loop(options, device, observer);
  parent.step("closing the device");
  return 0;
}

class SoakListener {
 public:
  void hear(News news, const std::string& text) {
    if (news == News::device_type) state.device_type = text;
    if (news == News::device) state.device = text;
    if (news == News::advice) state.advice = text;
    if (news == News::turn && !std::exchange(state.warm, true)) warm_since_ = Clock::now();
    if (news == News::turn || news == News::warm_up_turn) running = parse_case_name(text);
    if (news == News::last_words) explained_its_end = true;
    if (news == News::failure || news == News::last_words) state.tally.add_failure(running, text);
    if (news != News::turn_end) return;
    Turn turn;
    std::memcpy(&turn, text.data(), sizeof turn);
    state.between_rounds = turn.ends_round;
    state.tally.add(*std::exchange(running, std::nullopt), turn, state.warm);
    if (state.warm)
      state.seconds = std::chrono::duration<double>(Clock::now() - warm_since_).count();
  }

  SoakState state;
  std::optional<Case> running;
  bool explained_its_end = false;

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point warm_since_;
};

}  // namespace

SoakState watch_soak(const std::string& device_choice, const SoakOptions& options,
                     double usual_hang_seconds,
                     const std::function<void(const SoakState&)>& on_change) {
  SoakListener listener;
  SoakState& state = listener.state;
  try {
    const ForkedOutcome outcome = run_forked(
        [&](const Parent& parent) { return soak_in_child(device_choice, options, parent); },
        usual_hang_seconds,
        [&](const std::string& message) {
          const auto news = static_cast<News>(message.front());
          listener.hear(news, message.substr(1));
          if (news == News::warm_up_turn || news == News::turn_end) on_change(state);
        });
    state.interrupted = outcome.interrupted;
    if (!outcome.death.empty() && !outcome.interrupted && !listener.explained_its_end) {
      state.tally.add_failure(listener.running,
                              fmt::format("the process {} while {}", outcome.death, outcome.step));
    }
  } catch (const DeviceError& error) {
    state.tally.add_failure({}, error.what());
  }
  return state;
}

}  // namespace breakeven
