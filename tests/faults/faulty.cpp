#include "tests/faults/faulty.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "breakeven/case.h"

namespace breakeven::test {

FaultyOutcome run_faulty(const std::string& faults, Words command, Words environment) {
  const ScratchFolder folder;
  command.front() = built(command.front());
  environment.push_back("OPENCL_LAYERS=" + built("libfaulty_driver.so"));
  environment.push_back(
      fmt::format("BREAKEVEN_FAULTS={} only_pocl ledger={}", faults, folder / "ledger"));
  // AddressSanitizer would refuse the preloaded loader and turn a crash into an exit, and its store
  // of freed memory would look like a leak to the soak.
  const char* sanitizer = std::getenv("ASAN_OPTIONS");
  environment.push_back(
      fmt::format("ASAN_OPTIONS={}:verify_asan_link_order=0:handle_segv=0:quarantine_size_mb=1",
                  sanitizer != nullptr ? sanitizer : ""));
  FaultyOutcome outcome{run_program(command, environment), {}};
  contents(folder / "ledger").copy(reinterpret_cast<char*>(&outcome.ledger), sizeof(Ledger));
  // A sanitizer's finding gives status 1, which most of these tests expect for another reason.
  EXPECT_THAT(outcome.err, Not(ContainsRegex("SUMMARY: [A-Za-z]+Sanitizer"))) << faults;
  return outcome;
}

Words unreleased(const Ledger& ledger, const Ledger& before) {
  Words kinds;
  for (std::size_t kind = 0; kind < held_names.size(); ++kind) {
    const std::int64_t count = ledger.references.at(kind) - before.references.at(kind);
    if (count != 0) kinds.push_back(fmt::format("{} {}", count, held_names.at(kind)));
  }
  return kinds;
}

Words unreleased(const Ledger& ledger) {
  Ledger kept{};
  for (const Held held : {Held::program, Held::queue, Held::context}) {
    const auto kind = static_cast<std::size_t>(held);
    const std::int64_t most = held == Held::program ? ledger.created.at(kind) : 1;
    kept.references.at(kind) = std::min(most, ledger.references.at(kind));
  }
  return unreleased(ledger, kept);
}

std::string old_loader() { return "LD_PRELOAD=" + built("libold_loader.so"); }

std::string no_platform() {
  static const ScratchFolder no_vendors;
  return "OCL_ICD_VENDORS=" + no_vendors.path().string();
}

std::string short_patience() { return "BREAKEVEN_HANG_SECONDS=5"; }

Rows::Rows(const nlohmann::json& results) {
  for (const nlohmann::json& row : results.at("benchmarks")) {
    if (row.value("run_type", "") == "aggregate") continue;
    const auto name = row.at("name").get<std::string>();
    EXPECT_EQ(row.at("time_unit"), "us") << name;  // compare.py pairs only rows of one unit.
    if (row.value("error_occurred", false)) {
      EXPECT_EQ(row.at("real_time"), 0) << name;
      EXPECT_EQ(row.at("cpu_time"), 0) << name;
      failed.insert(name);
      errors += row.at("error_message").get<std::string>() + "\n";
    } else {
      EXPECT_GT(row.at("real_time").get<double>(), 0) << name;
      timed.insert(name);
      timed_paths.insert(parse_case_name(name).value().path);
    }
  }
}

}  // namespace breakeven::test
