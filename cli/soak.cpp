// breakeven soak: running the paths for long, to find leaks, slowdowns and rare wrong answers.
#include <fmt/chrono.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <memory>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "bench/soak/soak.h"
#include "cli/model_options.h"
#include "support/files.h"
#include "support/require.h"

namespace breakeven {
namespace {

struct SoakFlags {
  SoakOptions options;
  std::optional<double> max_growth_mib;
  bool json = false;
};

// The running log. Each line is flushed, so that it is whole even where the machine goes down.
class SoakLog {
 public:
  SoakLog(std::FILE* stream, double interval_seconds)
      : stream_(stream), interval_seconds_(interval_seconds) {}

  void update(const SoakTally& tally) {
    if (!std::exchange(started_, true)) {
      if (!tally.advice.empty()) fmt::print(stderr, "breakeven: {}\n", tally.advice);
      const std::string& type = tally.device_type;
      const char* kind = type == "cpu" ? "a CPU" : type == "gpu" ? "a GPU" : "no GPU";
      line(tally.device.empty()
               ? "warming up the CPU paths, with no device"
               : fmt::format("warming up on {} ({})", printable(tally.device), kind));
    }
    // Rates compare only over whole rounds, since the paths differ a thousandfold in speed.
    show(tally, tally.last.ends_round && tally.last.seconds - shown_seconds_ >= interval_seconds_);
  }

  void show(const SoakTally& tally, bool with_rate) {
    for (; shown_failures_ < tally.failures.size(); ++shown_failures_) {
      const auto& [name, message] = tally.failures[shown_failures_];
      // One broken kernel fails many cases, and its build log is worth reading once.
      const bool is_new = shown_messages_.insert(message).second;
      fmt::print(stderr, "breakeven: {}{}\n", name.empty() ? "" : name + ": ",
                 is_new ? message : message.substr(0, message.find('\n')));
    }
    const auto new_calls = static_cast<double>(tally.calls - shown_calls_);
    if (!with_rate || new_calls == 0) return;
    line(fmt::format(
        "{:6.1f} s {:10} calls {:8.0f} calls/s  resident {:.1f} MiB ({:+.2f})  errors {}",
        tally.last.seconds, tally.calls, new_calls / (tally.last.seconds - shown_seconds_),
        mebibytes(tally.last.rss_bytes), mebibytes(tally.rss_growth_bytes), tally.failures.size()));
    shown_seconds_ = tally.last.seconds;
    shown_calls_ = tally.calls;
  }

 private:
  void line(const std::string& text) const {
    const std::time_t now = std::time(nullptr);
    fmt::print(stream_, "{:%F %T}  {}\n", *std::localtime(&now), text);
    std::fflush(stream_);
  }

  std::FILE* stream_;
  double interval_seconds_;
  bool started_ = false;
  double shown_seconds_ = 0;
  std::int64_t shown_calls_ = 0;
  std::size_t shown_failures_ = 0;
  std::set<std::string> shown_messages_;
};

void print_soak_table(const SoakTally& tally) {
  constexpr auto row = "{:<16}{:>12}{:>8}{:>14}{:>14}\n";
  fmt::print("\n");
  fmt::print(row, "path", "calls", "errors", "growth (MiB)", "slowdown");
  for (const auto& [name, path] : tally.paths) {
    fmt::print(row, name, path.calls, path.errors,
               path.calls > 0 ? fmt::format("{:+.2f}", mebibytes(path.rss_growth_bytes)) : "-",
               path.slowdown() ? fmt::format("{:.2f}x", *path.slowdown()) : "-");
  }
  const char* ending = tally.interrupted ? "Interrupted" : "Passed";
  if (!tally.failures.empty()) ending = "Failed";
  if (!tally.warm)
    return fmt::print("\n{} in the warm-up; errors: {}.\n", ending, tally.failures.size());
  fmt::print(
      "\n{}: {} calls ({} on the device) in {:.1f} s; errors: {}; memory growth: {:+.2f} MiB.\n",
      ending, tally.calls, tally.device_calls, tally.last.seconds, tally.failures.size(),
      mebibytes(tally.rss_growth_bytes));
}

void print_soak_json(const SoakTally& tally) {
  using nlohmann::ordered_json;
  auto paths = ordered_json::array();
  for (const auto& [name, path] : tally.paths) {
    paths.push_back(
        {{"path", name},
         {"calls", path.calls},
         {"errors", path.errors},
         {"rss_growth_bytes", path.rss_growth_bytes},
         {"slowdown", path.slowdown() ? ordered_json(*path.slowdown()) : ordered_json()}});
  }
  auto failures = ordered_json::array();
  for (const auto& [name, message] : tally.failures) {
    failures.push_back(
        {{"case", name.empty() ? ordered_json() : ordered_json(name)}, {"message", message}});
  }
  const ordered_json whole{{"device", tally.device},
                           {"device_type", tally.device_type},
                           {"paths", paths},
                           {"failures", failures},
                           {"interrupted", tally.interrupted},
                           {"seconds", tally.last.seconds},
                           {"device_calls", tally.device_calls},
                           {"calls", tally.calls},
                           {"errors", tally.failures.size()},
                           {"rss_growth_bytes", tally.rss_growth_bytes}};
  fmt::print("{}\n", whole.dump(2, ' ', false, ordered_json::error_handler_t::replace));
}

int soak(const SoakFlags& flags) {
  SoakOptions options = flags.options;
  const double max_growth_mib = flags.max_growth_mib.value_or(32);
  require(options.seconds.value_or(1) > 0, "--seconds must be above 0");
  require(options.calls.value_or(1) > 0, "--calls must be above 0");
  require(max_growth_mib > 0 && max_growth_mib <= 1e9,
          "--max-growth-mib must be above 0 and at most 1000000000");
  if (!options.seconds && !options.calls) options.seconds = 60;
  options.max_growth_bytes = static_cast<std::int64_t>(max_growth_mib * (1 << 20));

  SoakLog log(flags.json ? stderr : stdout,
              std::clamp(options.seconds.value_or(100) / 20, 1.0, 10.0));
  const SoakTally tally =
      run_soak(options, driver_hang_seconds, [&](const SoakTally& now) { log.update(now); });
  log.show(tally, true);
  // Growth below the limit may be a pool that is still filling, or a slow leak.
  constexpr double usual_growth_mib = 8;
  const double growth_mib = mebibytes(tally.rss_growth_bytes);
  if (growth_mib >= usual_growth_mib && tally.failures.empty())
    print_warnings({fmt::format("memory grew by {:.1f} MiB; a longer soak shows whether it leaks",
                                growth_mib)});
  flags.json ? print_soak_json(tally) : print_soak_table(tally);
  return tally.failures.empty() && !tally.interrupted ? 0 : 1;
}

}  // namespace

void add_soak(Command parent) {
  const auto flags = std::make_shared<SoakFlags>();
  Command command = parent.subcommand(
      "soak", "Run the paths in a loop with checked results, and watch memory and speed",
      {"breakeven soak --seconds 600", "breakeven soak --calls 1000000 --json",
       "breakeven soak --device nvidia --persistent"});
  command.option("--device", flags->options.device, device_option_help);
  command.option("--seconds", flags->options.seconds,
                 "Stop this long after the warm-up (default 60, or no limit with --calls)");
  command.option("--calls", flags->options.calls,
                 "Stop after this many calls on the device, or on the CPU where none is used");
  command.option(
      "--path", flags->options.paths,
      "Only this path of 'breakeven devices', which may be a peer library's; repeatable");
  command.flag("--persistent", flags->options.persistent, "Also run the persistent kernel");
  command.option("--max-growth-mib", flags->max_growth_mib,
                 "Fail once memory has grown by this much after the warm-up (default 32)");
  command.flag("--json", flags->json, "Print one JSON value, and the log on standard error");
  command.action([flags] { return soak(*flags); });
}

}  // namespace breakeven
