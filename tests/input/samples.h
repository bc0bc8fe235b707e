// Files in the forms that Google Benchmark and people save, for the tests and as fuzzing seeds.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

#include "breakeven/case.h"

namespace breakeven::test {

struct SampleRow {
  std::string name;
  /// As it is written, so that it can be NaN.
  std::string real_time;
  std::string time_unit = "us";
  std::string p99_us = "7";
  bool failed = false;
};

inline std::string dense_name(int rows, const char* path = "cpu_simd") {
  return case_name(matvec_case(path, Shape::dense(rows, 16)));
}

/// `context` is members of the object, such as "cpu": "Zen".
inline std::string benchmark_json(const std::vector<SampleRow>& rows,
                                  std::string_view context = "") {
  std::string text = fmt::format("{{\n  \"context\": {{{}}},\n  \"benchmarks\": [", context);
  for (const SampleRow& row : rows) {
    text += fmt::format(
        R"({}
    {{
      "name": "{}",{}
      "iterations": 1000,
      "real_time": {},
      "cpu_time": 0.5,
      "time_unit": "{}",
      "p99_us": {}
    }})",
        &row == &rows.front() ? "" : ",", row.name, row.failed ? R"( "error_occurred": true,)" : "",
        row.real_time, row.time_unit, row.p99_us);
  }
  return text + "\n  ]\n}\n";
}

/// `context` is lines such as "cpu: Zen\n".
inline std::string benchmark_csv(const std::vector<SampleRow>& rows,
                                 std::string_view context = "") {
  std::string text = fmt::format(
      "2024-02-29T12:00:00+00:00\nRunning bench\nRun on (2 X 2600 MHz CPU s)\nCPU Caches:\n"
      "  L1 Data 32 KiB (x1)\n  L2 Unified 1024 KiB (x1)\nLoad Average: 0.10, 0.20, 0.30\n{}"
      "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,"
      "error_occurred,error_message,\"p99_us\"\n",
      context);
  for (const SampleRow& row : rows) {
    text += row.failed ? fmt::format("\"{}\",,,,,,,,true,\"it said \"\"no\"\"\"\n", row.name)
                       : fmt::format("\"{}\",1000,{},0.5,{},,,,,,{}\n", row.name, row.real_time,
                                     row.time_unit, row.p99_us);
  }
  return text;
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// An ASCII text in each encoding and with each line end that we read.
inline std::vector<std::string> saved_forms(const std::string& text) {
  const std::string windows = replaced(text, "\n", "\r\n");
  const auto wide = [&](std::size_t before, std::size_t after) {
    std::string bytes;
    for (const char c : windows) bytes.append(before, '\0').append(1, c).append(after, '\0');
    return bytes;
  };
  return {text,
          windows,
          replaced(text, "\n", "\r"),
          replaced(text, "\n", "\r\r\n"),
          text.substr(0, text.size() - 1),
          "\uFEFF" + windows,
          "\xFF\xFE" + wide(0, 1),
          "\xFE\xFF" + wide(1, 0),
          wide(0, 1),
          wide(1, 0),
          std::string("\xFF\xFE\0\0", 4) + wide(0, 3)};
}

inline constexpr const char* clean_workload =
    "name,rows,cols,stride,density,batch,calls_per_second\n"
    "gru_a recurrent,1152,384,,0.1,,16000\n"
    "dual_fc,512,16,1536,,4,62.5\n";

/// Each means the same as `clean_workload`.
inline std::vector<std::string> typed_workloads() {
  const std::string header = "name;rows;cols;stride;density;batch;calls_per_second\n";
  const std::string commas = replaced(header, ";", ",");
  return {
      replaced(clean_workload, ",", "\t"),
      replaced(clean_workload, ",", " , "),
      replaced(clean_workload, "\n", ",,\n"),
      replaced(clean_workload, "62.5", "６２．５"),
      fmt::format("```csv\n{}Total,1664,400,1536,0.1,4,16062.5\n```\n", clean_workload),
      header + "gru_a recurrent;1.152;384;;0,1;;16.000\ndual_fc;512;16;1.536;;4;62,5\n",
      header + "gru_a recurrent;1 152;384;;10 %;;16\u202F000,00\ndual_fc;512;16;1'536;;4;62,500\n",
      commas + "gru_a recurrent,\"1,152\",384,,10%,,\"16,000\"\ndual_fc,512,16,\"1,536\",,4,62.5\n",
      commas +
          "gru_a "
          "recurrent,1152.0,384.000,nan,.1,NaN,1.600E+04\ndual_fc,512.,16,1536,1.000,+4,62.500\n",
      commas +
          "gru_a recurrent,1152,384,1152,\"0,1\",n/a,16000\n \"dual_fc\" "
          ",512,16,1536,-,4,\"62,5\"\n",
      "sep=;\n12\" layers, March\n;;\n" + header +
          "\n# the sparse one\ngru_a recurrent;1152;384;;0.1;;16000\n;;;;;;\n" + header +
          "dual_fc;512;16;1536;dense;4;62.5\nTotal;;;;;;16062.5\n",
      std::string(
          ",\"Calls per\nSecond\",Notes,BATCH,Density (%),Stride, Cols ,Rows,Layer,DType,Block\n"
          "0,16000,\"a, \"\"b\"\"\nc\",,10,,384,1152,gru_a recurrent,float32,16×1\n"
          "1,62.5,,4,,1536,16,512,dual_fc,FP32\n"),
      std::string("| name | rows | cols | stride | density | batch | calls/s "
                  "|\n|---|---|---|---|---|---|---|\n"
                  "| gru_a recurrent | 1152 | 384 | | 0.1 | | 16_000 |\n| dual_fc | 512 | 16 | "
                  "1536 | | 4 | "
                  "62.5 |\n")};
}

}  // namespace breakeven::test
