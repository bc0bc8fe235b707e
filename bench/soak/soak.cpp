#include "bench/soak/soak.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "breakeven/error.h"
#include "support/host.h"
#include "support/process/clock.h"
#include "support/process/forked.h"
#include "support/statistics.h"

namespace breakeven {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Turn, calls, median_us, rss_bytes, seconds, ends_round)

namespace {

using nlohmann::json;
using Tell = std::function<void(const json&)>;

// 0 where it cannot be read. It allocates nothing, so that looking does not change what is seen.
std::int64_t resident_bytes() {
  std::array<char, 128> pages{};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const bool was_read = read(file, pages.data(), pages.size() - 1) > 0;
  close(file);
  const char* second = std::find(pages.data(), &pages.back(), ' ');
  return was_read ? std::strtoll(second, nullptr, 10) * sysconf(_SC_PAGESIZE) : 0;
}

// Free memory is handed back first, so that what remains is memory that somebody still holds.
std::int64_t held_rss_bytes() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  const std::int64_t bytes = resident_bytes();
  if (bytes == 0) throw std::runtime_error("cannot watch memory: /proc/self/statm cannot be read");
  return bytes;
}

// One frame makes thousands of driver calls, and a fast leak could use up the machine's memory
// before it returns.
std::jthread guard_memory(const std::atomic<std::int64_t>& limit_bytes, const Tell& tell) {
  return std::jthread([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
      if (resident_bytes() <= limit_bytes) continue;
      tell({{"failure", fmt::format("memory leaks: the process passed its limit of {:.0f} MiB",
                                    mebibytes(limit_bytes))},
            {"fatal", true}});
      _exit(1);
    }
  });
}

// False where the case failed.
bool take_turn(const Case& id, const DevicePtr& device, std::int64_t most_calls, double seconds,
               std::vector<double>& times_us, const Tell& tell) try {
  times_us.clear();
  const std::function<double()> call_us = checked_call(id, device);
  const double end = now_seconds() + seconds;
  do {
    times_us.push_back(call_us());
  } while (std::ssize(times_us) < most_calls && now_seconds() < end);
  return true;
} catch (const std::exception& error) {
  tell({{"failure", error.what()}});
  return false;
}

void take_turns(const SoakOptions& options, const DevicePtr& device, const Tell& tell) {
  // The first round compiles and tunes the kernels. The second fills the drivers' pools.
  constexpr int warm_up_rounds = 2;
  constexpr std::int64_t room_to_compile_bytes = std::int64_t{2} << 30;
  constexpr std::int64_t room_for_a_turn_bytes = std::int64_t{256} << 20;
  std::vector<Case> cases = soak_cases(options, device ? &device->info() : nullptr);
  const bool has_offload = std::ranges::any_of(cases, is_offload, &Case::path);
  const auto is_counted = [&](const Case& id) { return !has_offload || is_offload(id.path); };
  std::int64_t calls_left = options.calls.value_or(INT64_MAX);
  const double seconds = options.seconds.value_or(HUGE_VAL);
  // Short turns create and free many buffers, and let even a fast leak be seen in time. They shrink
  // further in a short soak, so that every case gets several.
  const auto turns = 4 * std::max<std::int64_t>(1, std::ranges::count_if(cases, is_counted));
  const auto turn_calls = std::clamp<std::int64_t>(calls_left / turns, 1, 1000);
  const double turn_seconds = std::min(0.02, seconds / static_cast<double>(2 * turns));

  std::atomic<std::int64_t> limit_bytes =
      std::min(room_to_compile_bytes + options.max_growth_bytes, host_memory_bytes() / 2);
  const std::jthread guard = guard_memory(limit_bytes, tell);
  std::vector<double> times_us;
  std::int64_t warm_rss_bytes = 0;
  double warm_since = 0;
  for (int round = 0; !cases.empty(); ++round) {
    const bool warm = round >= warm_up_rounds;
    for (auto id = cases.begin(); id != cases.end();) {
      const bool can_end = options.seconds || std::ranges::any_of(cases, is_counted);
      if (warm && (calls_left == 0 || !can_end)) return;
      if (round > warm_up_rounds && now_seconds() - warm_since >= seconds) return;
      const bool counts = warm && is_counted(*id);
      const auto most_calls =
          std::min(round == 0 ? 1 : turn_calls, counts ? calls_left : INT64_MAX);
      tell({{"case", case_name(*id)}, {"warm", warm}});
      const bool passed = take_turn(*id, device, most_calls, turn_seconds, times_us, tell);
      id = passed ? id + 1 : cases.erase(id);
      const Turn turn{std::ssize(times_us), times_us.empty() ? 0 : median(times_us),
                      held_rss_bytes(), warm ? now_seconds() - warm_since : 0, id == cases.end()};
      tell({{"turn", turn}});
      if (counts) calls_left -= turn.calls;
      if (!warm) {
        warm_rss_bytes = turn.rss_bytes;
        warm_since = now_seconds();
      } else if (turn.rss_bytes - warm_rss_bytes > options.max_growth_bytes) {
        throw std::runtime_error(fmt::format(
            "memory leaks: it grew by {:.1f} MiB after the warm-up, over --max-growth-mib {:g}",
            mebibytes(turn.rss_bytes - warm_rss_bytes), mebibytes(options.max_growth_bytes)));
      }
    }
    if (round + 1 != warm_up_rounds) continue;
    limit_bytes = std::min(limit_bytes.load(),
                           warm_rss_bytes + room_for_a_turn_bytes + options.max_growth_bytes);
  }
}

int soak_in_child(const SoakOptions& options, const Parent& parent) {
  std::mutex telling;
  const Tell tell = [&](const json& news) {
    const std::lock_guard lock(telling);
    parent.send(news.dump(-1, ' ', false, json::error_handler_t::replace));
  };
  parent.step("opening the device");
  const auto device = open_device(options.device);
  if (options.device.empty()) {
    const DeviceSurvey survey = survey_devices();
    tell({{"advice", survey.hidden_gpu.empty() ? survey.no_device_reason : survey.hidden_gpu}});
  }
  if (device) tell({{"device", device->info().name}, {"device_type", device->info().type}});
  parent.step("running this case");
  take_turns(options, device, tell);
  parent.step("closing the device");
  return 0;
}

}  // namespace

SoakTally run_soak(const SoakOptions& options, double usual_hang_seconds,
                   const std::function<void(const SoakTally&)>& on_change) {
  SoakTally tally;
  std::optional<Case> running;
  bool explained_its_end = false;
  const auto hear = [&](const std::string& text) {
    const json news = json::parse(text);
    tally.advice = news.value("advice", tally.advice);
    tally.device = news.value("device", tally.device);
    tally.device_type = news.value("device_type", tally.device_type);
    tally.warm = news.value("warm", tally.warm);
    explained_its_end = news.value("fatal", explained_its_end);
    if (news.contains("case")) running = parse_case_name(news.at("case").get<std::string>());
    if (news.contains("failure")) tally.add_failure(running, news.at("failure"));
    if (news.contains("turn")) tally.add(*std::exchange(running, std::nullopt), news.at("turn"));
    if (news.contains("case") || news.contains("turn")) on_change(tally);
  };
  try {
    const auto work = [&](const Parent& parent) { return soak_in_child(options, parent); };
    const ForkedOutcome outcome = run_forked(work, usual_hang_seconds, hear);
    tally.interrupted = outcome.interrupted;
    if (!outcome.death.empty() && !outcome.interrupted && !explained_its_end)
      tally.add_failure(running,
                        fmt::format("the process {} while {}", outcome.death, outcome.step));
  } catch (const DeviceError& error) {
    tally.add_failure({}, error.what());
  }
  return tally;
}

}  // namespace breakeven
