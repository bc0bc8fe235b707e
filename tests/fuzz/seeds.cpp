// Writes each fuzzer's first inputs into a folder of its name, below the given one.
#include "model/fit/fit.h"
#include "model/io/results.h"
#include "support/files.h"
#include "tests/input/samples.h"
#include "tests/onnx/samples.h"

int main(int argc, char** argv) {
  using namespace breakeven;
  using namespace breakeven::test;
  const std::filesystem::path root = argc > 1 ? argv[1] : ".";
  int count = 0;
  const auto write = [&](const char* fuzzer, const std::vector<std::string>& seeds) {
    std::filesystem::create_directories(root / fuzzer);
    for (const std::string& seed : seeds)
      write_file_atomically(root / fuzzer / std::to_string(++count), seed);
  };

  const auto name_in = [](const char* format, const Shape& shape) {
    return case_name(matvec_case("cpu_simd", shape.with_format(weight_format(format))));
  };
  std::vector<SampleRow> rows = {
      {name_in("int8", Shape::dense(64, 32).with_batch(4)), "2"},
      {name_in("float16", Shape::dense(64, 32)), "3"},
      {"launch/cl_copy/min_time:0.1/real_time_median", "9000", "ns", "NaN"},
      {"transfer/cl_copy/to_host/bytes:4096/real_time", "12"},
      {"sharing/cl_host_ptr/bytes:4096/real_time", "12"},
      {"lpcnet_frame/cpu_simd/streams:1/real_time", "1.5", "ms"},
      {"lpcnet_frame/cl_fused/streams:64/real_time", "3", "ms"},
      {case_name(
           matvec_case("cl_copy", Shape::sparse(32, 2, 0.75), Weights::each_call, Io::in_place)),
       "30"},
      {"launch/cl_copy/pace_us:62/real_time", "0", "us", "0", true}};
  for (const SampleRow& row : rows) write("case_name", {row.name, dense_name(16)});
  const char* context = R"("cpu": "Zen", "device_type": "gpu", "caches": [{"size": 32768}],
                           "note:died": "x", "unsupported:cl_svm_fine": "y", "dry_run": false)";
  write("results", saved_forms(benchmark_json(rows, context)));
  write("results", saved_forms(benchmark_csv(rows, "cpu: Zen\ndevice_type: none\n")));
  write("results", {benchmark_json(rows, context) + benchmark_json(rows),
                    benchmark_csv(rows) + benchmark_csv(rows)});
  write("workload", saved_forms(clean_workload));
  write("workload", typed_workloads());
  write("workload", {"rows,cols,density,dtype,block\n64,32,0.5,int8,8x4\n8,8,,torch.bf16,\n"});
  for (const Sample& sample : all_samples()) write("model", {sample.model.SerializeAsString()});

  for (const int size : {16, 64, 256, 1024}) {
    rows.push_back({dense_name(size), std::to_string(size), "ns"});
    rows.push_back({dense_name(size, "cl_copy"), std::to_string(20000 + size), "ns"});
    rows.push_back({name_in("int8", Shape::dense(size, 16)), std::to_string(size / 2), "ns"});
  }
  write("profile",
        {profile_json(fit_profile(parse_results(benchmark_json(rows, context), "seed")))});
}
