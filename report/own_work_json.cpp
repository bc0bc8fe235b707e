// The JSON of `time-kernel`.
#include <cmath>
#include <nlohmann/json.hpp>

#include "report/kernel_answer.h"

namespace breakeven {
namespace {

using OwnAnswer = nlohmann::ordered_json;

OwnAnswer own_time_json(const PathTime& time) {
  return {{"path", time.path},
          {"time_us", time.time_us},
          {"low_us", time.low_us},
          {"high_us", time.high_us},
          {"source", name_of(time.source)}};
}

OwnAnswer size_json(const SizeResult& size) {
  OwnAnswer answer = {{"n", size.n}, {"speedup", size.speedup()}, {"paths", OwnAnswer::array()}};
  for (const PathTime& time : size.paths) answer["paths"].push_back(own_time_json(time));
  if (size.phases) {
    answer["breakdown"] = {{"upload_us", size.phases->upload_us},
                           {"kernel_us", size.phases->kernel_us},
                           {"download_us", size.phases->download_us}};
  }
  return answer;
}

}  // namespace

std::string kernel_json(const KernelRun& run) {
  const KernelAdvice& advice = run.advice;
  OwnAnswer answer = {{"verdict", name_of(advice.verdict)},
                      {"device_type", run.machine.device_type},
                      {"kernel", advice.kernel},
                      {"break_even", {{"n", nullptr}}},
                      {"crossings", {{"n", OwnAnswer::array()}}},
                      {"best_offload", advice.mode},
                      {"cpu_build", run.cpu_build}};
  answer["break_even"] = nullptr;
  if (const auto& from = advice.break_even) {
    answer["break_even"] = {{"n", std::llround(from->n)},
                            {"low_n", std::llround(from->low_n)},
                            {"high_n", std::llround(from->high_n)}};
  }
  for (const SizeCrossing& crossing : advice.crossings)
    answer["crossings"]["n"].push_back(std::llround(crossing.n));
  if (!run.failure.empty()) answer["failure"] = run.failure;
  for (const SizeResult& size : advice.sizes) answer["sizes"].push_back(size_json(size));
  return answer.dump(2, ' ', false, OwnAnswer::error_handler_t::replace) + '\n';
}

}  // namespace breakeven
