// Running the programs under the faulty driver.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "tests/faults/driver/ledger.h"
#include "tests/support/program.h"

namespace breakeven::test {

using Words = std::vector<std::string>;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

struct FaultyOutcome : Outcome {
  Ledger ledger;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// Runs a built program, the first word of `command`, with the faults of driver/settings.h.
FaultyOutcome run_faulty(const std::string& faults, Words command, Words environment = {});

/// Such as "2 event"; empty where all that was created since `before` has been released.
Words unreleased(const Ledger& ledger, const Ledger& before);
/// The same for a whole process, which may keep its programs, one queue and one context.
Words unreleased(const Ledger& ledger);

/// Whether a program may rightly go on after this function has failed.
inline bool cannot_matter(const std::string& function) {
  return function.starts_with("clRetain") || function.starts_with("clRelease");
}

// Settings for the environment.
std::string old_loader();
std::string no_platform();
std::string short_patience();

/// The cases of a results file.
struct Rows {
  /// Fails the test for a failed row whose time is not 0, and for any other without a positive one.
  explicit Rows(const nlohmann::json& results);

  std::set<std::string> timed_paths;
  std::set<std::string> timed;
  std::set<std::string> failed;
  std::string errors;  ///< their messages, one after the other
};

}  // namespace breakeven::test
