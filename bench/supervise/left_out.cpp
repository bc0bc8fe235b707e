#include "bench/supervise/left_out.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <vector>

namespace breakeven {

std::string left_out_sentence(const std::set<Case>& cases) {
  std::map<std::string_view, std::vector<const Case*>> by_operation;
  for (const Case& id : cases) by_operation[operation_name(id)].push_back(&id);
  std::vector<std::string> kinds;
  for (const auto& [operation, ids] : by_operation) {
    std::string kind = fmt::format("{} of {}", ids.size(), operation);
    // Each path's cases come by ascending streams, so `emplace` keeps the fewest.
    std::map<std::string, std::string> counts;
    for (const Case* id : ids) {
      if (id->streams != 0)
        counts.emplace(id->path, fmt::format("{} from {}", id->path, id->streams));
    }
    std::vector<std::string> firsts;
    firsts.reserve(counts.size());
    for (const auto& count : counts) firsts.push_back(count.second);
    if (!firsts.empty()) kind += fmt::format(" (streams: {})", fmt::join(firsts, ", "));
    kinds.push_back(kind);
  }
  return fmt::format("Left out {} cases that were predicted to be too slow for the time limit: {}.",
                     cases.size(), fmt::join(kinds, ", "));
}

}  // namespace breakeven
