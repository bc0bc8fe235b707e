// A whole workload as one line of text, with its names and what its reader assumed.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "breakeven/error.h"
#include "cases/workload.h"
#include "model/io/results.h"
#include "support/input/json.h"

namespace breakeven {

std::string workload_record(const Workload& workload) {
  nlohmann::json record = {{"name", workload.name},
                           {"steps", steps_text(workload)},
                           {"assumed", workload.assumed},
                           {"left_out", workload.left_out},
                           {"is_lpcnet", workload.is_lpcnet}};
  for (const Step& step : workload.steps) record["names"].push_back(step.name);
  return record.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

Workload parse_workload_record(std::string_view text, const std::string& source) try {
  const nlohmann::json record = parse_json(text, "its record");
  Workload workload = parse_steps(record.at("steps").get<std::string>());
  record.at("name").get_to(workload.name);
  record.at("assumed").get_to(workload.assumed);
  record.at("left_out").get_to(workload.left_out);
  record.at("is_lpcnet").get_to(workload.is_lpcnet);
  for (std::size_t i = 0; i < workload.steps.size(); ++i)
    record.at("names").at(i).get_to(workload.steps[i].name);
  return workload;
} catch (const std::exception& error) {  // Ours, or the JSON library's.
  throw InputError(fmt::format("{}: the workload is damaged: {}", source, error.what()));
}

}  // namespace breakeven
