#include "report/json.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "model/advise/capacity.h"
#include "report/report.h"
#include "report/words.h"

namespace breakeven {
namespace {

using Json = nlohmann::ordered_json;

std::string json_text(const Json& answer, int indent = -1) {
  return answer.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

// Counts are written as integers, and an open end as null.
Json crossover_value(double value) {
  const bool whole = value == std::round(value) && value < 1e15;
  return whole ? Json(std::llround(value)) : Json(value);
}

void add_crossovers(Json& answer,
                    std::initializer_list<std::pair<const char*, const Crossover*>> crossovers) {
  for (const char* field : {"break_even", "intervals", "crossings", "wins"})
    answer[field] = Json::object();
  answer["extrapolated"] = Json::array();
  for (const auto& [name, crossover] : crossovers) {
    const std::optional<Crossing>& from = crossover->break_even;
    const std::optional<double> at = crossover->pays_at || !from ? crossover->pays_at : from->at;
    answer["break_even"][name] = at ? crossover_value(*at) : Json();
    if (from) answer["intervals"][name] = {crossover_value(from->low), crossover_value(from->high)};
    if (crossover->extrapolated) answer["extrapolated"].push_back(name);
    if (!crossover->was_searched()) continue;
    Json& crossings = answer["crossings"][name] = Json::array();
    for (const Crossing& crossing : crossover->crossings)
      crossings.push_back(crossover_value(crossing.at));
    Json& wins = answer["wins"][name] = Json::array();
    for (const auto& [verdict, first, last] : crossover->wins)
      wins.push_back({{"verdict", name_of(verdict)},
                      {"from", crossover_value(first)},
                      {"to", crossover_value(last)}});
  }
}

void add_sentences(Json& json, const Answer& answer) {
  json["assumed"] = answer.assumed;
  json["left_out"] = answer.left_out;
  json["notes"] = answer.notes;
}

Json time_json(const PathTime& time) {
  Json answer = {{"path", time.path}};
  if (time.io == Io::in_place) answer["io"] = "in_place";
  answer.update({{"time_us", time.time_us}, {"low_us", time.low_us}, {"high_us", time.high_us}});
  answer["source"] = name_of(time.source);
  return answer;
}

Json shape_json(const Profile& profile, const Shape& shape, const Usage& usage) {
  const Answer advice = shape_answer(profile, shape, usage);
  Json answer = {{"verdict", name_of(advice.verdict)},
                 {"device_type", profile.device_type()},
                 {"dtype", shape.format().name},
                 {"rows", shape.rows()},
                 {"cols", shape.cols()}};
  if (shape.is_sparse()) {
    answer["density"] = shape.density();
    answer["block"] = block_text(shape.format());
  } else {
    answer["stride"] = shape.stride();
  }
  answer["batch"] = shape.batch();
  answer["best"] = advice.best.path;
  answer["best_cpu"] = advice.best_cpu.path;
  answer["best_offload"] = advice.best_offload ? Json(advice.best_offload->path) : Json();
  for (const PathTime& time : advice.paths) {
    Json& path = answer["paths"].emplace_back(time_json(time));
    const Tail tail = measured_tail(profile, shape, usage, time);
    if (tail.p50_us) path["p50_us"] = *tail.p50_us;
    if (tail.p99_us) path["p99_us"] = *tail.p99_us;
    if (tail.host_cpu_us) path["host_cpu_us"] = *tail.host_cpu_us;
  }
  answer["not_measured"] = unmeasured_paths(profile, usage, advice, shape.format());
  answer["breakdown"] = nullptr;
  const auto& offload = advice.best_offload;
  if (const auto parts = offload ? break_down(profile, shape, usage, *offload) : std::nullopt) {
    answer["breakdown"] = {{"fixed_us", parts->fixed_us},
                           {"upload_us", parts->upload_us},
                           {"kernel_us", parts->kernel_us},
                           {"download_us", parts->download_us},
                           {"weights_us", parts->weights_us}};
  }
  const auto [batch, scale, reuse, fixed] = find_crossovers(profile, shape, usage);
  add_crossovers(
      answer, {{"batch", &batch}, {"scale", &scale}, {"reuse", &reuse}, {"fixed_cost_us", &fixed}});
  add_sentences(answer, advice);
  return answer;
}

void add_machine(Json& answer, const Profile& profile) {
  answer["cpu"] = profile.machine().cpu;
  answer["device"] = profile.machine().device;
  answer["sharing"] = Json::array();
  for (const SharingEvidence& mode : memory_sharing(profile)) {
    answer["sharing"].push_back({{"path", mode.path},
                                 {"answer", name_of(mode.answer)},
                                 {"evidence", sharing_evidence_text(mode)}});
  }
}

Json total_json(const Overview& overview, const PathTime& time) {
  const double periods = overview.question.workload.periods_per_second();
  const Capacity* held = overview.answer.capacity(is_offload(time.path));
  return {
      {"time_us", periods * time.time_us},
      {"low_us", periods * time.low_us},
      {"high_us", periods * time.high_us},
      {"real_time", held != nullptr ? Json(overview.question.streams <= held->streams) : Json()}};
}

Json network_json(const Overview& overview) {
  const Workload workload = with_transfers(overview.question.workload);
  Json answer = {{"period_us", workload.period_us > 0 ? Json(workload.period_us) : Json()},
                 {"upload_bytes", crossover_value(workload.upload_bytes())},
                 {"download_bytes", crossover_value(workload.download_bytes())},
                 {"notes", overview.answer.notes}};
  const std::vector<Capacity>& capacities = overview.answer.capacities;
  for (const PathTime& time : overview.answer.paths) {
    Json& item = answer["paths"].emplace_back(time_json(time));
    item["approach"] = approach_name(approach_of(overview.traits(time.path)));
    item["p99_us"] = time.p99_us > 0 ? Json(time.p99_us) : Json();
    const auto held = std::ranges::find(capacities, time.path, &Capacity::path);
    const bool holds = held != capacities.end();
    item["most_streams"] = holds ? Json(held->streams) : Json();
    item["most_streams_low"] = holds ? Json(held->low) : Json();
    item["most_streams_high"] = holds ? Json(held->high) : Json();
    if (const SizeCurve* curve = overview.model.measured(time.path)) {
      item["most_streams_measured"] = most_streams_measured(*curve, workload.period_us);
      item["largest_count_tried"] = curve->largest_size();
    }
  }
  return answer;
}

Json conclusion_json(const Overview& overview) {
  const Answer& answer = overview.answer;
  const bool compares = answer.best_offload && answer.verdict != Verdict::no_gpu;
  Json json = {{"verdict", name_of(answer.verdict)},
               {"best", answer.best.path},
               {"approach", approach_name(approach_of(overview.traits(answer.best.path)))},
               {"speedup",
                compares ? Json(answer.best_cpu.time_us / answer.best_offload->time_us) : Json()}};
  const std::optional<Crossing> from = overview.has_gpu() ? answer.break_even : std::nullopt;
  json["streams_from"] = from ? crossover_value(from->at) : Json();
  json["streams_from_low"] = from ? crossover_value(from->low) : Json();
  json["streams_from_high"] = from ? crossover_value(from->high) : Json();
  if (overview.model.runtime() == nullptr) return json;
  json["operators"] = crossover_value(answer.operators);
  json["operator_budget_us"] = or_null(answer.operator_budget_us);
  return json;
}

Json operator_json(const Overview& overview, const Step& step) {
  const auto time_us = [&](const std::string& path) {
    return overview.model.runtime()->step_us(step, path, overview.question.streams);
  };
  return {{"name", step.name},
          {"op", name_of(step.op)},
          {"rows", step.shape.rows()},
          {"cols", step.shape.cols()},
          {"batch", std::int64_t{step.shape.batch()} * overview.question.streams},
          {"calls_per_second", step.calls * overview.question.workload.periods_per_second()},
          {"one_core_us", time_us(runtime_path)},
          {"gpu_us", overview.answer.operator_budget_us ? Json(time_us(submission_path)) : Json()}};
}

// A layer to a line, as it is worked out, so that a long workload needs no more memory.
void print_layers_json(const Overview& overview) {
  constexpr std::size_t most_kept = 1024;
  const auto& [workload, asked, streams] = overview.question;
  const std::map<double, std::int64_t> sets = working_sets(workload);
  Usage usage = overview.ordinary;
  std::map<std::pair<Shape, double>, Json> by_shape;
  for (const Step& step : workload.steps) {
    if (by_shape.size() == most_kept) by_shape.clear();
    Json& answer = by_shape[{step.shape, step.calls}];
    if (overview.model.runtime() != nullptr) answer = operator_json(overview, step);
    if (answer.is_null()) {
      const Shape shape = step.shape.with_batch(std::int64_t{step.shape.batch()} * streams);
      usage.working_set = std::max(sets.at(step.calls), asked.working_set);
      answer = {{"name", ""},
                {"calls_per_second", step.calls * workload.periods_per_second()},
                {"working_set", usage.working_set}};
      if (const auto paced = overview.paced(shape, step.calls)) {
        answer["paced"] = {{"pace_us", paced->pace_us},
                           {"cpu_path", paced->cpu.path},
                           {"cpu_us", paced->cpu.time_us},
                           {"offload_path", paced->offload.path},
                           {"offload_us", paced->offload.time_us}};
      }
      answer.update(shape_json(overview.profile, shape, usage));
    }
    answer["name"] = step.name;
    fmt::print("{}\n{}", &step == &workload.steps.front() ? "" : ",", json_text(answer));
  }
}

Json accuracy_json(const Accuracy& accuracy) {
  return {{"median_error", accuracy.median_error},
          {"p90_error", accuracy.p90_error},
          {"coverage", accuracy.coverage},
          {"cases", accuracy.cases}};
}

Json size_json(const SizeResult& size) {
  Json answer = {{"n", size.n}, {"speedup", nullptr}, {"paths", Json::array()}};
  if (size.offload) answer["speedup"] = size.speedup();
  for (const SizePath& path : size.paths) {
    Json& entry = answer["paths"].emplace_back(time_json(path));
    entry["first_call_us"] = or_null(path.first_call_us);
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

void print_shape_json(const Profile& profile, const Shape& shape, const Usage& usage) {
  const std::optional<Usage> launched = without_persistent(profile, usage);
  Json answer = shape_json(profile, shape, launched.value_or(usage));
  answer["with_persistent"] = launched && has_persistent(profile, usage, shape.format())
                                  ? shape_json(profile, shape, usage)
                                  : Json();
  for (const std::string& note : machine_notes(profile)) answer["notes"].push_back(note);
  add_machine(answer, profile);
  fmt::print("{}\n", json_text(answer, 2));
}

void print_workload_json(const Profile& profile, const Question& question) {
  const Overview overview(profile, question);
  const Answer& advice = overview.answer;
  Json answer = {{"verdict", name_of(advice.verdict)},
                 {"device_type", profile.device_type()},
                 {"dtype", overview.formats.size() == 1 ? overview.main_format().name : "mixed"},
                 {"workload", question.workload.name},
                 {"streams", question.streams}};
  for (const WeightFormat* format : overview.formats) answer["dtypes"].push_back(format->name);
  answer["answer"] = conclusion_json(overview);
  add_sentences(answer, advice);
  answer["network"] = network_json(overview);
  answer["totals"] = {
      {"covers", overview.model.has_frames()    ? "whole frames"
                 : question.workload.is_model() ? "all operators"
                                                : "matrix products"},
      {"per", question.workload.period_us > 0 ? "second" : "pass"},
      {"cpu", total_json(overview, advice.best_cpu)},
      {"offloaded", advice.best_offload ? total_json(overview, *advice.best_offload) : Json()}};
  add_crossovers(answer, {{"streams", &advice}});
  answer["frame"] = nullptr;
  if (overview.model.has_frames()) {
    Json frame = {{"verdict", answer["verdict"]},
                  {"best", advice.best.path},
                  {"weights", "random"},
                  {"paths", answer["network"]["paths"]}};
    for (Json& path : frame["paths"])
      path["approach"] = approach_text(profile.data().traits(path["path"].get<std::string>()));
    add_crossovers(frame, {{"streams", &advice}});
    answer["frame"] = std::move(frame);
  }
  add_machine(answer, profile);
  answer["layers"] = Json::array();
  const std::string text = json_text(answer);
  fmt::print("{}", text.substr(0, text.rfind(']')));
  print_layers_json(overview);
  fmt::print("]}}\n");
}

void print_sweep_json(const Profile& profile, const SweepAnswer& sweep, const Question& question) {
  Json json = {{"verdict", name_of(sweep.verdict)},
               {"device_type", profile.device_type()},
               {"workload", question.workload.name},
               {"streams", question.streams},
               {"open_size", sweep.open_size}};
  add_crossovers(json, {{"size", &sweep}, {"size_in_one_submission", &sweep.in_one_submission}});
  add_sentences(json, sweep.by_size.rbegin()->second);
  for (const auto& [size, answer] : sweep.by_size) {
    Json& item = json["sizes"].emplace_back(
        Json{{"n", size},
             {"verdict", name_of(answer.verdict)},
             {"operator_budget_us", or_null(answer.operator_budget_us)}});
    for (const PathTime& time : answer.paths) item["paths"].push_back(time_json(time));
  }
  add_machine(json, profile);
  fmt::print("{}\n", json_text(json, 2));
}

std::string validation_json(const Validation& validation) {
  Json answer = accuracy_json(validation.all);
  answer["regret"] = validation.regret;
  answer["unpredicted"] = validation.unpredicted;
  answer["noise"] = or_null(validation.noise);
  answer["lpcnet"] = validation.lpcnet.cases > 0 ? accuracy_json(validation.lpcnet) : Json();
  for (const auto& [path, accuracy] : accuracy_by_path(validation))
    answer["paths"][path] = accuracy_json(accuracy);
  Json& whole = answer["networks"];
  if (const auto& networks = validation.networks) {
    whole = accuracy_json(accuracy_of(networks->held_out));
    whole["workloads"] = networks->names;
    whole["answer"] = {{"questions", networks->answer.questions},
                       {"regret", networks->answer.mean},
                       {"worst_confident_loss", networks->answer.worst_confident}};
  }
  for (const FormatAccuracy& each : validation.formats) {
    Json& item = answer["dtypes"][std::string(each.format->name)] = accuracy_json(each.shapes);
    item["regret"] = each.regret;
    item["networks"] = each.networks.cases > 0 ? accuracy_json(each.networks) : Json();
  }
  answer["warnings"] = validation.warnings();
  return json_text(answer, 2) + '\n';
}

std::string size_answer_json(const SizeAnswer& answer) {
  Json json = {{"verdict", name_of(answer.verdict)},
               {"device_type", answer.machine.device_type},
               {"kernel", answer.name},
               {"size_name", answer.note(size_note::size_name, "n")},
               {"break_even", nullptr},
               {"crossings", {{"n", Json::array()}}},
               {"best_offload", answer.best_offload ? Json(answer.mode) : Json()},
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
                       {"repaid_after_calls", or_null(answer.warm_up->repaid_after_calls)}};
  }
  for (const auto& [field, key] : {std::pair{"cpu_build", size_note::cpu_build},
                                   {"next_step", size_note::next_step},
                                   {"failure", size_note::failure}}) {
    if (answer.notes.contains(key)) json[field] = answer.note(key);
  }
  for (const auto& [key, text] : answer.notes) {
    Json number = Json::parse(text, nullptr, false);
    if (key.starts_with(size_note::figure) && number.is_number())
      json.emplace(key.substr(size_note::figure.size()), std::move(number));
  }
  for (const SizeResult& size : answer.sizes) json["sizes"].push_back(size_json(size));
  json["text"] = size_answer_text(answer);
  return json_text(json, 2) + '\n';
}

std::string round_trip_json(const Profile& profile, const RoundTripAdvice& advice) {
  Json paths = Json::array();
  for (const PathTime& time : advice.paths)
    paths.emplace_back(time_json(time))["kernel_budget_us"] = advice.kernel_budget_us(time);
  const auto of_best = [&](const char* field) { return paths.empty() ? Json() : paths[0][field]; };
  const Json answer = {{"verdict", name_of(advice.verdict)},
                       {"device_type", profile.device_type()},
                       {"best", of_best("path")},
                       {"overhead_us", of_best("time_us")},
                       {"kernel_budget_us", of_best("kernel_budget_us")},
                       {"paths", paths}};
  return json_text(answer, 2) + '\n';
}

}  // namespace breakeven
