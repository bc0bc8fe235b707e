#include "report/json.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "cases/workload.h"
#include "model/advise/explain.h"
#include "model/advise/sharing.h"
#include "report/words.h"

namespace breakeven {
namespace {

using Json = nlohmann::ordered_json;

std::string json_text(const Json& answer, int indent = -1) {
  return answer.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

// Counts are written as integers.
Json crossover_value(double value) {
  const bool whole = value == std::round(value) && value < 1e15;
  return whole ? Json(std::llround(value)) : Json(value);
}

Json break_even_json(const Crossover& crossover) {
  return crossover.break_even ? crossover_value(*crossover.break_even) : Json();
}

void add_crossover(Json& answer, const char* name, const Crossover& crossover) {
  answer["break_even"][name] = break_even_json(crossover);
  if (crossover.extrapolated) answer["extrapolated"].push_back(name);
  if (!crossover.measured) return;
  Json& crossings = answer["crossings"][name] = Json::array();
  for (const double value : crossover.crossings) crossings.push_back(crossover_value(value));
}

void add_crossovers(Json& answer,
                    std::initializer_list<std::pair<const char*, const Crossover*>> crossovers) {
  answer["break_even"] = Json::object();
  answer["crossings"] = Json::object();
  answer["extrapolated"] = Json::array();
  for (const auto& [name, crossover] : crossovers) add_crossover(answer, name, *crossover);
}

void add_shape_crossovers(Json& answer, const Crossovers& crossovers) {
  add_crossovers(answer, {{"batch", &crossovers.batch},
                          {"scale", &crossovers.scale},
                          {"reuse", &crossovers.reuse},
                          {"fixed_cost_us", &crossovers.fixed_cost_us}});
}

Json time_json(const PathTime& time) {
  Json answer = Json::object();
  answer["path"] = time.path;
  if (time.io == Io::in_place) answer["io"] = "in_place";
  answer["time_us"] = time.time_us;
  answer["low_us"] = time.low_us;
  answer["high_us"] = time.high_us;
  answer["source"] = name_of(time.source);
  return answer;
}

Json paths_json(const Profile& profile, const Shape& shape, const Usage& usage,
                const Advice& advice) {
  Json paths = Json::array();
  for (const PathTime& time : advice.paths) {
    Json& path = paths.emplace_back(time_json(time));
    const Tail tail = measured_tail(profile, shape, usage, time);
    if (tail.p50_us) path["p50_us"] = *tail.p50_us;
    if (tail.p99_us) path["p99_us"] = *tail.p99_us;
    if (tail.host_cpu_us) path["host_cpu_us"] = *tail.host_cpu_us;
  }
  return paths;
}

Json breakdown_json(const Profile& profile, const Shape& shape, const Usage& usage,
                    const Advice& advice) {
  if (!advice.best_offload) return {};
  const std::optional<Breakdown> parts = break_down(profile, shape, usage, *advice.best_offload);
  if (!parts) return {};
  return {{"fixed_us", parts->fixed_us},
          {"upload_us", parts->upload_us},
          {"kernel_us", parts->kernel_us},
          {"download_us", parts->download_us},
          {"weights_us", parts->weights_us}};
}

Json shape_json(const Profile& profile, const Shape& shape, const Usage& usage,
                const Advice& advice) {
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
  answer["paths"] = paths_json(profile, shape, usage, advice);
  answer["not_measured"] = unmeasured_paths(profile, usage, advice, shape.format());
  answer["breakdown"] = breakdown_json(profile, shape, usage, advice);
  add_shape_crossovers(answer, find_crossovers(profile, shape, usage));
  answer["notes"] = findings_text(shape_findings(profile, shape, usage, advice));
  return answer;
}

Json without_persistent_json(const Profile& profile, const Shape& shape, const Usage& usage) {
  const std::optional<Usage> launched = without_persistent(profile, usage);
  if (!launched || !has_persistent(profile, usage, shape.format())) return {};
  const Advice advice = advise(profile, shape, *launched);
  Json answer = {{"verdict", name_of(advice.verdict)}, {"best", advice.best.path}};
  add_shape_crossovers(answer, find_crossovers(profile, shape, *launched));
  return answer;
}

void add_machine(Json& answer, const Profile& profile, const WeightFormat& format) {
  for (const std::string& note : findings_text(machine_findings(profile, format)))
    answer["notes"].push_back(note);
  answer["cpu"] = profile.machine().cpu;
  answer["device"] = profile.machine().device;
  answer["sharing"] = Json::array();
  for (const SharingEvidence& mode : memory_sharing(profile)) {
    answer["sharing"].push_back({{"path", mode.path},
                                 {"answer", name_of(mode.answer)},
                                 {"evidence", sharing_evidence_text(mode)}});
  }
}

Json total_json(const Total& total, bool has_rates) {
  return {{"time_us", total.time_us},
          {"low_us", total.low_us},
          {"high_us", total.high_us},
          {"real_time", has_rates ? Json(total.meets_real_time()) : Json()}};
}

void add_held_streams(Json& item, const std::optional<HeldStreams>& held) {
  item["most_streams"] = held ? Json(held->streams) : Json();
  item["most_streams_low"] = held ? Json(held->low) : Json();
  item["most_streams_high"] = held ? Json(held->high) : Json();
}

Json network_json(const NetworkAdvice& network) {
  Json answer = {{"period_us", network.period_us > 0 ? Json(network.period_us) : Json()},
                 {"paths", Json::array()}};
  for (const NetworkPath& path : network.paths) {
    Json& item = answer["paths"].emplace_back(time_json(path.time));
    item["approach"] = approach_name(path.approach);
    item["p99_us"] = or_null(path.p99_us);
    add_held_streams(item, path.held);
  }
  answer["notes"] = findings_text(network.findings);
  return answer;
}

Json conclusion_json(const Overview& overview) {
  const Conclusion& conclusion = overview.conclusion;
  const bool compares = conclusion.offload && conclusion.verdict != Verdict::no_gpu;
  const std::string& best = conclusion.best().path;
  const std::optional<double> from = conclusion.gpu_wins_from.paying_from(1);
  return {
      {"verdict", name_of(conclusion.verdict)},
      {"best", best},
      {"approach", approach_name(approach_of(overview.profile.data().traits(best)))},
      {"speedup", compares ? Json(conclusion.cpu.time_us / conclusion.offload->time_us) : Json()},
      {"streams_from", compares && from ? crossover_value(*from) : Json()}};
}

Json frame_json(const Profile& profile, const FrameAdvice& frame) {
  Json answer = {{"verdict", name_of(frame.verdict)},
                 {"best", frame.best},
                 {"weights", "random"},
                 {"paths", Json::array()}};
  for (const FramePath& path : frame.paths) {
    Json& item = answer["paths"].emplace_back(time_json(path.frame));
    item["approach"] = approach_text(profile.data().traits(path.path));
    item["p99_us"] = path.p99_us;
    add_held_streams(item, path.held);
    item["most_streams_measured"] = path.most_streams_measured;
    item["largest_count_tried"] = path.points.back().first;
    item["layers_us"] = or_null(path.layers_us);
  }
  add_crossovers(answer, {{"streams", &frame.gpu_wins_from}});
  return answer;
}

Json own_layer_json(const LayerAdvice& layer) {
  Json answer = {{"name", layer.layer.name},
                 {"calls_per_second", layer.layer.calls},
                 {"working_set", layer.working_set}};
  if (const auto& paced = layer.paced) {
    answer["paced"] = {{"pace_us", paced->pace_us},
                       {"cpu_path", paced->cpu.path},
                       {"cpu_us", paced->cpu.time_us},
                       {"offload_path", paced->offload.path},
                       {"offload_us", paced->offload.time_us}};
  }
  return answer;
}

// A layer to a line, as it is worked out, so that a long workload needs no more memory.
void print_layers_json(const Profile& profile, Usage usage, const WorkloadAdvice& whole) {
  constexpr std::size_t most_kept = 1024;
  std::map<std::pair<Shape, std::int64_t>, Json> by_shape;
  for (const LayerAdvice& layer : whole.layers) {
    if (by_shape.size() == most_kept) by_shape.clear();
    usage.working_set = layer.working_set;
    Json& of_shape = by_shape[{layer.layer.shape, layer.working_set}];
    if (of_shape.is_null()) of_shape = shape_json(profile, layer.layer.shape, usage, layer.advice);
    Json answer = own_layer_json(layer);
    answer.update(of_shape);
    fmt::print("{}\n{}", &layer == &whole.layers.front() ? "" : ",", json_text(answer));
  }
}

Json accuracy_json(const Accuracy& accuracy) {
  return {{"median_error", accuracy.median_error},
          {"p90_error", accuracy.p90_error},
          {"coverage", accuracy.coverage},
          {"cases", accuracy.cases}};
}

Json networks_json(const NetworkValidation& networks) {
  Json answer = accuracy_json(accuracy_of(networks.held_out));
  answer["workloads"] = networks.names;
  for (const auto& [name, regret] :
       {std::pair("answer", networks.answer), std::pair("call_by_call", networks.call_by_call)}) {
    answer[name] = {{"questions", regret.questions},
                    {"regret", regret.mean},
                    {"worst_confident_loss", regret.worst_confident}};
  }
  return answer;
}

}  // namespace

void print_shape_json(const Profile& profile, const Shape& shape, const Usage& usage) {
  Json answer = shape_json(profile, shape, usage, advise(profile, shape, usage));
  answer["without_resident"] = without_persistent_json(profile, shape, usage);
  add_machine(answer, profile, shape.format());
  fmt::print("{}\n", json_text(answer, 2));
}

void print_workload_json(const Profile& profile, const Question& question) {
  const Overview overview(profile, question);
  const WorkloadAdvice& advice = overview.persistent ? *overview.persistent : overview.advice;
  const std::optional<FrameAdvice>& frame = overview.frame;
  const bool rates = advice.has_rates;
  Json answer = {{"verdict", name_of(advice.verdict)},
                 {"device_type", profile.device_type()},
                 {"dtype", overview.formats.size() == 1 ? overview.main_format().name : "mixed"},
                 {"workload", advice.name},
                 {"streams", advice.streams}};
  for (const WeightFormat* format : overview.formats) answer["dtypes"].push_back(format->name);
  answer["answer"] = conclusion_json(overview);
  answer["network"] = network_json(overview.network);
  answer["totals"] = {
      {"covers", "matrix products"},
      {"per", rates ? "second" : "pass"},
      {"cpu", total_json(advice.cpu, rates)},
      {"offloaded", advice.offloaded ? total_json(*advice.offloaded, rates) : Json()},
      {"mixed", total_json(advice.mixed, rates)},
      {"one_trip_lower_bound_us", or_null(advice.one_trip_bound_us)}};
  add_crossovers(answer, {{"streams", &advice.gpu_wins_from}});
  answer["frame"] = frame ? frame_json(profile, *frame) : Json();
  answer["notes"] = findings_text(advice.findings);
  add_machine(answer, profile, overview.main_format());
  answer["layers"] = Json::array();
  const std::string text = json_text(answer);
  fmt::print("{}", text.substr(0, text.rfind(']')));
  print_layers_json(profile, overview.persistent ? question.usage : overview.ordinary, advice);
  fmt::print("]}}\n");
}

void print_validation_json(const Validation& validation) {
  Json answer = accuracy_json(validation.all);
  answer["regret"] = validation.regret;
  answer["unpredicted"] = validation.unpredicted;
  answer["noise"] = or_null(validation.noise);
  answer["lpcnet"] = validation.lpcnet.cases > 0 ? accuracy_json(validation.lpcnet) : Json();
  for (const auto& [path, accuracy] : accuracy_by_path(validation)) {
    answer["paths"][path] = accuracy_json(accuracy);
  }
  answer["networks"] = validation.networks ? networks_json(*validation.networks) : Json();
  for (const FormatAccuracy& each : validation.formats) {
    Json& item = answer["dtypes"][std::string(each.format->name)] = accuracy_json(each.shapes);
    item["regret"] = each.regret;
    item["networks"] = each.networks.cases > 0 ? accuracy_json(each.networks) : Json();
  }
  answer["warnings"] = findings_text(validation.findings);
  fmt::print("{}\n", json_text(answer, 2));
}

}  // namespace breakeven
