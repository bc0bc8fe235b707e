#include "bench/supervise/worker.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "cases/workload.h"
#include "support/files.h"
#include "support/host.h"

namespace breakeven {
namespace {

int become_server(std::vector<std::string>& command, const Channel& channel) {
  // In a group of its own it gets no Ctrl-C, which would read as a crash.
  setpgid(0, 0);
  // What a driver or a user's code prints is no result.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  fcntl(channel.descriptor(), F_SETFD, 0);
  command.push_back(fmt::format("--supervisor={}", channel.descriptor()));
  const std::string reason = exec_command(command);
  channel.send(nlohmann::json{{"refused", printable(reason)}}.dump());
  return 127;
}

nlohmann::json request_for(const char* step, const Case& id) {
  static const std::int64_t memory_bytes = host_memory_bytes();
  return {{"do", step},
          {"case", case_name(id)},
          {"path", id.path},
          {"n", id.user.n},
          {"memory_bytes", memory_bytes}};
}

Reply read_reply(const std::string& text) {
  const auto message = nlohmann::json::parse(text);
  const ContextKeys context = message.value("context", ContextKeys());
  if (message.contains("refused")) return {Reply::Kind::refused, message.at("refused"), context};
  if (message.contains("error")) return {Reply::Kind::failed, message.at("error"), context};
  Reply reply{
      .context = context,
      .library_context = message.value("library", "{}"),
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
  for (const std::string path : message.value("user_paths", nlohmann::json::array()))
    reply.paths.push_back({.operation = Operation::user, .path = path});
  return reply;
}

}  // namespace

std::vector<std::string> bench_command(const std::string& device, bool persistent,
                                       const std::string& user_kernel) {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const char* name : {"breakeven-bench", "bench"}) {
    if (access((folder / name).c_str(), X_OK) != 0) continue;
    return {folder / name, "--device=" + device, fmt::format("--persistent={}", persistent),
            "--user-kernel=" + user_kernel};
  }
  throw std::runtime_error(
      fmt::format("breakeven-bench is missing from {}: build or install it", folder.string()));
}

Worker::Worker(std::vector<std::string> command)
    : child_([&](const Channel& channel) { return become_server(command, channel); }) {}

Reply Worker::prepare(const Case& id, const Patience& patience) {
  nlohmann::json request = request_for("prepare", id);
  if (id.network.workload) request["layers"] = steps_text(*id.network.workload);
  return await(patience, request.dump());
}

Reply Worker::repeat(const Case& id, double seconds, std::int64_t least_calls,
                     const Patience& patience) {
  nlohmann::json request = request_for("repeat", id);
  request.update({{"seconds", seconds}, {"least_calls", least_calls}});
  return await(patience, request.dump());
}

Reply Worker::await(const Patience& patience, const std::string& request) {
  if (!request.empty()) child_.send(request);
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
