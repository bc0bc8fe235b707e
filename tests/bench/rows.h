// Looking into a results file.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace breakeven::test {

inline const std::string faulty_case =
    "sgemv_accum16/cpu_faulty/rows:48/cols:16/stride:48/batch:1/weights:once/real_time";

inline std::vector<nlohmann::json> rows_with(const nlohmann::json& results,
                                             const std::string& part) {
  std::vector<nlohmann::json> rows;
  for (const auto& row : results.at("benchmarks")) {
    if (row.at("name").get<std::string>().find(part) != std::string::npos) rows.push_back(row);
  }
  return rows;
}

inline void expect_failed_without_a_time(const nlohmann::json& results, const std::string& cause) {
  const auto rows = rows_with(results, faulty_case);
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_EQ(rows[0].at("error_occurred"), true);
  EXPECT_THAT(rows[0].at("error_message").get<std::string>(), testing::HasSubstr(cause));
  EXPECT_EQ(rows[0].at("real_time"), 0);
  EXPECT_EQ(rows[0].at("cpu_time"), 0);
  EXPECT_EQ(rows[0].at("time_unit"), "us");
  EXPECT_FALSE(rows[0].contains("p50_us"));
}

}  // namespace breakeven::test
