// Running a command that ends in the answer for two versions over a size.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/program.h"

namespace breakeven::test {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Words = std::vector<std::string>;

class SourceTest : public ::testing::Test {
 protected:
  // Without a Python there is no plot, which saves a second.
  Outcome ask(const Words& start, const Words& flags, Words environment = {}) {
    Words command = {built("breakeven")};
    for (const Words& words : {start, Words{"--json", "-o", folder / "out"}, flags})
      command.insert(command.end(), words.begin(), words.end());
    environment.emplace_back("BREAKEVEN_PYTHON=false");
    const Outcome outcome = run_program(command, environment);
    answer = nlohmann::json::parse(outcome.out, nullptr, false);
    return outcome;
  }

  static void expect_message(const Outcome& outcome, int status, const std::string& message) {
    EXPECT_EQ(outcome.status, status) << outcome.err;
    EXPECT_EQ(outcome.err.rfind("breakeven: "), outcome.err.find("breakeven: ")) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }

  [[nodiscard]] std::string next_step() const { return answer.value("next_step", ""); }

  ScratchFolder folder;
  nlohmann::json answer;
};

}  // namespace breakeven::test
