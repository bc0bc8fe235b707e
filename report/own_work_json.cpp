// The JSON of two versions over a size, and of `advise` for plain bytes.
#include <cmath>
#include <nlohmann/json.hpp>

#include "report/round_trip_answer.h"
#include "report/size_report.h"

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

OwnAnswer number_or_null(const std::optional<double>& value) {
  return value ? OwnAnswer(*value) : OwnAnswer();
}

OwnAnswer size_json(const SizeResult& size) {
  OwnAnswer answer = {{"n", size.n}, {"speedup", nullptr}, {"paths", OwnAnswer::array()}};
  if (size.offload) answer["speedup"] = size.speedup();
  for (const SizePath& path : size.paths) {
    OwnAnswer& entry = answer["paths"].emplace_back(own_time_json(path));
    entry["first_call_us"] = number_or_null(path.first_call_us);
    if (path.threads) entry["threads"] = std::llround(*path.threads);
  }
  if (size.phases) {
    answer["breakdown"] = {{"upload_us", size.phases->upload_us},
                           {"kernel_us", size.phases->kernel_us},
                           {"download_us", size.phases->download_us}};
  }
  return answer;
}

}  // namespace

std::string size_answer_json(const SizeAnswer& answer) {
  OwnAnswer json = {{"verdict", name_of(answer.verdict)},
                    {"device_type", answer.machine.device_type},
                    {"kernel", answer.name},
                    {"size_name", answer.note(size_note::size_name, "n")},
                    {"break_even", nullptr},
                    {"crossings", {{"n", OwnAnswer::array()}}},
                    {"best_offload", answer.best_offload ? OwnAnswer(answer.mode) : OwnAnswer()},
                    {"assumed", answer.assumed},
                    {"left_out", answer.left_out}};
  if (const auto& from = answer.break_even) {
    json["break_even"] = {{"n", std::llround(from->at)},
                          {"low_n", std::llround(from->low)},
                          {"high_n", std::llround(from->high)}};
  }
  for (const Crossing& crossing : answer.crossings)
    json["crossings"]["n"].push_back(std::llround(crossing.at));
  if (answer.warm_up) {
    json["warm_up"] = {{"first_call_us", answer.warm_up->first_call_us},
                       {"repaid_after_calls", number_or_null(answer.warm_up->repaid_after_calls)}};
  }
  for (const auto& [field, key] : {std::pair{"cpu_build", size_note::cpu_build},
                                   {"next_step", size_note::next_step},
                                   {"failure", size_note::failure}}) {
    if (answer.notes.contains(key)) json[field] = answer.note(key);
  }
  for (const auto& [key, text] : answer.notes) {
    OwnAnswer number = OwnAnswer::parse(text, nullptr, false);
    if (key.starts_with(size_note::figure) && number.is_number())
      json.emplace(key.substr(size_note::figure.size()), std::move(number));
  }
  for (const SizeResult& size : answer.sizes) json["sizes"].push_back(size_json(size));
  json["text"] = size_answer_text(answer);
  return own_json_text(json);
}

std::string round_trip_json(const Profile& profile, const RoundTripAdvice& advice) {
  OwnAnswer answer = {{"verdict", name_of(advice.verdict)},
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
