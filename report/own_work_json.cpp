// The JSON of `time-kernel`, and of `advise` for plain bytes.
#include <cmath>
#include <nlohmann/json.hpp>

#include "report/kernel_answer.h"
#include "report/round_trip_answer.h"

namespace breakeven {
namespace {

using OwnAnswer = nlohmann::ordered_json;

std::string own_json_text(const OwnAnswer& answer) {
  return answer.dump(2, ' ', false, OwnAnswer::error_handler_t::replace) + '\n';
}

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

std::string kernel_json(const KernelAdvice& advice) {
  OwnAnswer answer = {{"verdict", name_of(advice.verdict)},
                      {"device_type", advice.machine.device_type},
                      {"kernel", advice.kernel},
                      {"break_even", nullptr},
                      {"crossings", {{"n", OwnAnswer::array()}}},
                      {"best_offload", advice.mode},
                      {"cpu_build", advice.note(kernel_note::cpu_build)}};
  if (const auto& from = advice.break_even) {
    answer["break_even"] = {{"n", std::llround(from->n)},
                            {"low_n", std::llround(from->low_n)},
                            {"high_n", std::llround(from->high_n)}};
  }
  for (const SizeCrossing& crossing : advice.crossings)
    answer["crossings"]["n"].push_back(std::llround(crossing.n));
  if (advice.notes.contains(kernel_note::failure))
    answer["failure"] = advice.note(kernel_note::failure);
  for (const SizeResult& size : advice.sizes) answer["sizes"].push_back(size_json(size));
  return own_json_text(answer);
}

std::string round_trip_json(const Profile& profile, const RoundTripAdvice& advice) {
  OwnAnswer answer = {{"verdict", advice.verdict ? name_of(*advice.verdict) : "depends"},
                      {"device_type", profile.device_type()},
                      {"best", nullptr},
                      {"overhead_us", nullptr},
                      {"kernel_budget_us", nullptr},
                      {"paths", OwnAnswer::array()}};
  for (const PathTime& time : advice.paths) {
    answer["paths"].push_back(own_time_json(time));
    answer["paths"].back()["kernel_budget_us"] = advice.kernel_budget_us(time);
  }
  if (!advice.paths.empty()) {
    const PathTime& best = advice.paths.front();
    answer["best"] = best.path;
    answer["overhead_us"] = best.time_us;
    answer["kernel_budget_us"] = advice.kernel_budget_us(best);
  }
  return own_json_text(answer);
}

}  // namespace breakeven
