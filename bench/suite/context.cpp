#include "bench/suite/context.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cases/workload.h"
#include "support/files.h"

namespace breakeven {

bool describe_case(ContextKeys& context, const Case& id) {
  if (!id.network.workload) return false;
  const std::string key = fmt::format("{}{}", workload_key_prefix, id.network.name);
  return !context.contains(key) && context.emplace(key, steps_text(*id.network.workload)).second;
}

void print_skip_reasons(const ContextKeys& context) {
  if (const auto note = context.find("note:hidden_gpu"); note != context.end()) {
    fmt::print(stderr, "A GPU of this machine is not measured. {}\n", note->second);
  }
  for (const char* key : {"note:broken_driver", "note:other_gpus"}) {
    if (context.contains(key)) fmt::print(stderr, "{}\n", context.at(key));
  }
  const auto no_device = context.find("note:no_device");
  if (no_device != context.end()) fmt::print(stderr, "CPU paths only. {}\n", no_device->second);

  constexpr std::string_view prefix = "unsupported:";
  std::map<std::string, std::vector<std::string>> paths_by_reason;
  for (const auto& [key, reason] : context) {
    if (!key.starts_with(prefix)) continue;
    const std::string path = key.substr(prefix.size());
    if (no_device == context.end() || !is_offload(path)) paths_by_reason[reason].push_back(path);
  }
  for (const auto& [reason, paths] : paths_by_reason) {
    fmt::print(stderr, "Unsupported here: {} ({})\n", fmt::join(paths, ", "), reason);
  }
}

void Refusals::add(const Case& id, const std::string& reason) {
  OfPath& path = by_path_[id.path];
  if (path.cases.empty()) path.first = fmt::format("{}: {}", case_name(id), printable(reason));
  path.cases.insert(id);
}

std::vector<std::string> Refusals::sentences() const {
  std::vector<std::string> lines;
  for (const auto& [name, path] : by_path_) {
    const std::size_t more = path.cases.size() - 1;
    lines.push_back(more == 0 ? path.first
                              : fmt::format("{} (and {} more of {})", path.first, more, name));
  }
  return lines;
}

void Refusals::print() const {
  for (const std::string& line : sentences()) fmt::print(stderr, "Not run: {}\n", line);
}

}  // namespace breakeven
