// Generated runs of `breakeven ratios`, whose ratios are known.
#pragma once

#include <map>

#include "bench/ratios/scores.h"

namespace breakeven::test {

/// Of the time in float32.
inline double bytes_share(const Case& id) { return id.shape ? id.shape->format().bytes / 4.0 : 1; }

/// Every case, with its path's time. It meets every target.
inline Results generated_run() {
  const std::map<std::string, double> times_us = {{"cpu_simd", 2},
                                                  {"cpu_lpcnet", 4},
                                                  {"cpu_eigen", 3},
                                                  {"cpu_openblas", 5},
                                                  {"cpu_libxsmm", 2.5},
                                                  {"cl_pinned", 20},
                                                  {"cl_host_mem", 12},
                                                  {"cl_clblast", 40},
                                                  {"cuda_cublas", 30},
                                                  {"cl_persistent", 4},
                                                  {"cl_chain", 20},
                                                  {"cl_fused", 22},
                                                  {"cpu_threads", 5},
                                                  {"cpu_avx512_vnni", 1},
                                                  {"cpu_avx2", 3.2},
                                                  {"cpu_onednn", 4},
                                                  {"cpu_onednn_amx", 2.5},
                                                  {"cuda_cublas_mapped", 15},
                                                  {"cpu_onednn_threads", 10},
                                                  {"cl_cooperative", 20},
                                                  {"cuda_graph", 125}};
  Results results{.machine = {.cpu = "Some CPU", .device = "Some GPU", .device_type = "gpu"}};
  static const std::vector<Case> all = ratio_cases([](const Case&) { return true; }, true);
  for (const Case& id : all) {
    double time_us = (times_us.contains(id.path) ? times_us.at(id.path) : 25) * bytes_share(id);
    if (id.operation == Operation::launch) time_us /= 2;
    if (id.operation == Operation::read_memory) time_us = static_cast<double>(id.bytes) / 4e6;
    // The median ignores the slow repetition.
    results.measurements.push_back(
        {id, {time_us * 10, time_us, time_us * 0.9}, {{"p99_us", 2 * time_us}}});
  }
  return results;
}

}  // namespace breakeven::test
