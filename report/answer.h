// The answer in plain words: what `run` and `advise` print, and a report opens with.
#pragma once

#include <string>
#include <vector>

#include "model/advise/overview.h"
#include "report/page.h"

namespace breakeven {

struct Wording {
  std::string machine;
  /// "LPCNet, 1 stream: stay on the CPU."
  std::string conclusion;
  std::string reason;
  /// What would change it, then what to keep in mind. The last go first where room is short.
  std::vector<std::string> points;
};

/// Throws as `advise` does.
Wording shape_answer(const Profile& profile, const Shape& shape, const Usage& usage);

/// `more` are findings on the run that its profile does not hold.
Wording workload_answer(const Overview& overview, const Findings& more = {});

// Sentences of the answer that also are the titles of plots.
std::string streams_sentence(const Overview& overview);
std::string capacity_sentence(const Overview& overview);
std::string size_sentence(const Overview& overview);
std::string memory_sentence(const Overview& overview);

/// All but the machine.
void write_answer(const Wording& answer, Page& page);

/// At most 25 lines, the last being `footer`.
std::string short_answer_text(Wording answer, const std::string& footer);

}  // namespace breakeven
