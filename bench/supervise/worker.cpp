#include "bench/supervise/worker.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <nlohmann/json.hpp>

#include "cases/topology.h"

namespace breakeven {
namespace {

std::string bench_program() {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const char* name : {"breakeven-bench", "bench"}) {
    if (access((folder / name).c_str(), X_OK) == 0) return folder / name;
  }
  throw std::runtime_error(
      fmt::format("breakeven-bench is missing from {}: build or install it", folder.string()));
}

std::function<int(Channel&)> become_bench(const std::string& device, bool persistent,
                                          const std::string& user_kernel) {
  return [program = bench_program(), device, persistent, user_kernel](const Channel& channel) {
    // In a group of its own it gets no Ctrl-C, which would read as a crash.
    setpgid(0, 0);
    // What a driver prints is no result.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    fcntl(channel.descriptor(), F_SETFD, 0);
    execl(program.c_str(), program.c_str(),
          fmt::format("--supervisor={}", channel.descriptor()).c_str(),
          fmt::format("--device={}", device).c_str(),
          fmt::format("--persistent={}", persistent).c_str(),
          fmt::format("--user-kernel={}", user_kernel).c_str(), nullptr);
    std::perror(program.c_str());
    return 127;
  };
}

Reply read_reply(const std::string& text) {
  const auto message = nlohmann::json::parse(text);
  if (message.contains("refused")) return {Reply::Kind::refused, message.at("refused")};
  if (message.contains("error")) return {Reply::Kind::failed, message.at("error")};
  Reply reply{
      .library_context = message.value("library", ""),
      .context = message.value("context", ContextKeys()),
      .call_seconds = message.value("call_seconds", 0.0),
      .problem_seconds = message.value("problem_seconds", 0.0),
      .repetition = {.calls = message.value("calls", std::int64_t{0}),
                     .real_us = message.value("real_us", 0.0),
                     .cpu_us = message.value("cpu_us", 0.0),
                     .counters = message.value("counters", std::map<std::string, double>())}};
  for (const auto& entry : message.value("paths", nlohmann::json::array())) {
    reply.paths.push_back({.operation = entry.at(0),
                           .path = entry.at(1),
                           .each_call = entry.at(2),
                           .in_place = entry.at(3),
                           .formats = {}});
    for (const std::string name : entry.at(4)) {
      reply.paths.back().formats.push_back(weight_format(name).name);
    }
  }
  return reply;
}

}  // namespace

Worker::Worker(const std::string& device, bool persistent, const std::string& user_kernel)
    : child_(become_bench(device, persistent, user_kernel)) {}

Reply Worker::greeting(const Patience& patience) { return await(patience); }

Reply Worker::prepare(const Case& id, const Patience& patience) {
  nlohmann::json request = {{"do", "prepare"}, {"case", case_name(id)}};
  if (id.network.topology) request["layers"] = topology_text(*id.network.topology);
  child_.send(request.dump());
  return await(patience);
}

Reply Worker::repeat(const Case& id, double seconds, std::int64_t least_calls,
                     const Patience& patience) {
  child_.send(nlohmann::json{
      {"do", "repeat"}, {"case", case_name(id)}, {"seconds", seconds}, {"least_calls", least_calls}}
                  .dump());
  return await(patience);
}

Reply Worker::release(const Patience& patience) {
  child_.send(nlohmann::json{{"do", "release"}}.dump());
  return await(patience);
}

Reply Worker::await(const Patience& patience) {
  // A driver's own threads wake now and then while it hangs.
  constexpr double least_busy_share = 0.02;
  double waited = 0;
  double idle = 0;
  double cpu_seconds = 0;
  while (true) {
    if (const auto text = child_.poll()) return read_reply(*text);
    if (child_.ended()) return {Reply::Kind::died, child_.cause_of_end()};
    waited += poll_seconds;
    idle += poll_seconds;
    if (const double used = child_.cpu_seconds();
        used - cpu_seconds > least_busy_share * patience.idle_seconds) {
      cpu_seconds = used;
      idle = 0;
    }
    const bool called_off = patience.call_off();
    const bool hung = called_off
                          ? waited > patience.blame_seconds || idle > patience.idle_seconds / 2
                          : waited > patience.busy_seconds || idle > patience.idle_seconds;
    if (hung) return {Reply::Kind::died, fmt::format("hung (no answer for {:.1f} s)", waited)};
    if (called_off) return {Reply::Kind::called_off};
  }
}

}  // namespace breakeven
