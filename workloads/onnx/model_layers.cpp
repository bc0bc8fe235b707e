#include "workloads/onnx/model_layers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_set>

#include "breakeven/error.h"
#include "support/files.h"
#include "support/input/text.h"
#include "support/require.h"
#include "support/words.h"
#include "workloads/files/csv_workload.h"
#include "workloads/files/layer_reader.h"
#include "workloads/onnx/walk.h"

namespace breakeven {
namespace {

using graph::NodeStep;
using graph::Origin;
using graph::Tensor;

// From this share of the work on, what is not known is asked for.
constexpr double most_unknown_share = 0.1;
// A sweep ends where a pass takes seconds on any CPU.
constexpr std::int64_t most_swept_size = 1 << 20;
constexpr double most_swept_multiply_adds = 1e11;

std::string share_text(double share) { return share < 0.0005 ? "under 0.1%" : percent_text(share); }

// The first few, in quotes.
std::string some_names(const std::vector<std::string>& names) {
  constexpr std::size_t most = 8;
  std::string text = names.empty() ? "none" : "";
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i)
    text += (i > 0 ? ", " : "") + excerpt(names[i]);
  return names.size() > most ? fmt::format("{} and {} more", text, names.size() - most) : text;
}

std::set<std::string> open_sizes_behind(std::vector<const Tensor*> pending) {
  std::set<std::string> names;
  std::unordered_set<const Tensor*> seen;
  while (!pending.empty()) {
    const Tensor* tensor = pending.back();
    pending.pop_back();
    if (tensor == nullptr || !seen.insert(tensor).second) continue;
    names.insert(tensor->open_sizes.begin(), tensor->open_sizes.end());
    pending.insert(pending.end(), tensor->from.begin(), tensor->from.end());
  }
  return names;
}

// Products with the same weights are one layer that is called more often: as two, they would take
// twice the room in the caches.
std::vector<NodeStep> merged(const std::vector<NodeStep*>& steps) {
  std::vector<NodeStep> distinct;
  using Key = std::tuple<const Tensor*, std::string_view, Operator, double, double, double, double>;
  std::map<Key, std::size_t> places;
  for (const NodeStep* step : steps) {
    if (step->op == Operator::transfer || !step->unknown.empty() ||
        !(step->rows * step->cols * step->batch * step->count * step->calls > 0))
      continue;
    std::size_t place = distinct.size();
    if (const Tensor* weights = step->weights) {
      const Key key(&weights->original(), weights->type.name, step->op, step->rows, step->cols,
                    step->batch, step->count);
      place = places.try_emplace(key, place).first->second;
    }
    if (place == distinct.size()) {
      distinct.push_back(*step);
    } else {
      distinct[place].calls += step->calls;
    }
  }
  return distinct;
}

Step step_of(const NodeStep& from, const WeightFormat* dtype) try {
  using graph::clamped_integer;
  require(from.calls <= Shape::max_dimension && from.tensor_bytes <= max_step_bytes,
          "it is over the limit of {} calls or {:g} bytes", Shape::max_dimension, max_step_bytes);
  const Step step{.name = printable(from.name),
                  .shape = Shape::dense(clamped_integer(from.rows), clamped_integer(from.cols))
                               .with_batch(clamped_integer(std::ceil(from.batch))),
                  .calls = from.calls,
                  .op = from.op,
                  .tensor_bytes = from.tensor_bytes};
  return from.weights == nullptr
             ? step
             : with_weight_type(step, dtype != nullptr ? dtype->name : from.weights->type.name);
} catch (const InputError& error) {
  throw InputError(fmt::format("the node {}: {}", excerpt(from.name), error.what()));
}

double bytes_on_the_bus(const std::vector<const Tensor*>& tensors) {
  double bytes = 0;
  for (const Tensor* tensor : tensors) bytes += std::ceil(tensor->count() * tensor->type.bits / 8);
  require(bytes <= max_step_bytes, "its inputs or outputs are over the limit of {:g} bytes",
          max_step_bytes);
  return std::max(bytes, 1.0);
}

class Reading {
 public:
  Reading(const onnx::ModelProto& model, const ModelSizes& given)
      : model_(&model), pass_{.sizes = {given}} {
    graph::walk_model(model, pass_);
    for (const auto& [name, size] : given) {
      require(pass_.sizes.sources.contains(name), "the model has no symbolic size {}; it has {}",
              excerpt(name), some_names(pass_.sizes.names));
    }
    std::vector<const Tensor*> tensors = pass_.inputs;
    double bounded_work = 0;
    for (const NodeStep* step : pass_.steps) {
      work_ += step->work();
      tensors.insert(tensors.end(), step->tensors.begin(), step->tensors.end());
      if (std::ranges::any_of(step->tensors, &Tensor::is_bound)) bounded_work += step->work();
    }
    bounded_share_ = bounded_work / work_;
    const std::set<std::string> reached = open_sizes_behind(std::move(tensors));
    for (const std::string& name : pass_.sizes.names) {
      const bool is_minor = pass_.sizes.sources.at(name).origin == Origin::bounded_data &&
                            bounded_share_ < most_unknown_share;
      if (reached.contains(name)) (is_minor ? bounded_ : open_).push_back(name);
    }
  }

  [[nodiscard]] const std::vector<std::string>& open_sizes() const { return open_; }

  [[nodiscard]] InputError question() const {
    std::vector<std::string> parts;
    for (const std::string& name :
         std::span(open_).first(std::min<std::size_t>(open_.size(), 12))) {
      const auto& source = pass_.sizes.sources.at(name);
      parts.push_back(fmt::format("--dim '{}=N' ({})", printable(name),
                                  source.origin == Origin::input
                                      ? "in " + source.text
                                      : "the data decide it, at " + source.text + effect_of(name)));
    }
    return InputError(fmt::format("the time depends on {} that the model leaves open; give {}",
                                  counted_text(static_cast<double>(open_.size()), "size"),
                                  fmt::join(parts, ", and ")));
  }

  [[nodiscard]] Workload workload(const WeightFormat* dtype) const {
    if (!open_.empty()) throw question();
    Workload workload{.assumed = assumed(), .left_out = left_out()};
    std::vector<Step>& steps = workload.steps;
    steps.push_back(
        {"inputs", Shape::dense(1, 1), 1, bytes_on_the_bus(pass_.inputs), 0, Operator::transfer});
    std::map<std::string_view, double> work_by_near_type;
    for (const NodeStep& each : merged(pass_.steps)) {
      require(static_cast<double>(steps.size()) + each.count < max_workload_rows,
              "the model is over the limit of {} layers", count_text(max_workload_rows));
      steps.insert(steps.end(), static_cast<std::size_t>(each.count), step_of(each, dtype));
      if (each.weights != nullptr && dtype == nullptr &&
          each.weights->type.name != steps.back().shape.format().name)
        work_by_near_type[each.weights->type.name] += each.work();
    }
    require(steps.size() > 1, "the model computes nothing from its inputs");
    steps.push_back(
        {"outputs", Shape::dense(1, 1), 1, 0, bytes_on_the_bus(pass_.outputs), Operator::transfer});
    for (const auto& [type, work] : work_by_near_type) {
      workload.assumed.push_back(
          fmt::format("Weights of {} are not measured. They get int8's times, for their own bytes "
                      "({} of the work).",
                      type, share_text(work / work_)));
    }
    return workload;
  }

 private:
  [[nodiscard]] double output_values() const {
    double values = 0;
    for (const Tensor* output : pass_.outputs) values += output->count();
    return values;
  }

  // A user knows how long the output is, as of a voice, but not what a node within is called.
  [[nodiscard]] std::string effect_of(const std::string& name) const {
    ModelSizes more = pass_.sizes.given;
    more[name] = pass_.sizes.sources.at(name).stand_in + 1;
    const double added = Reading(*model_, more).output_values() - output_values();
    return added > 0 ? fmt::format("; each one adds {} to the output", counted_text(added, "value"))
                     : "";
  }

  [[nodiscard]] std::vector<std::string> assumed() const {
    std::vector<std::string> sentences;
    sentences.reserve(pass_.sizes.batches.size());
    for (const std::string& name : pass_.sizes.batches)
      sentences.push_back(
          fmt::format("{} is the count of streams: 1, or --streams.", excerpt(name)));
    if (!bounded_.empty()) {
      sentences.push_back(fmt::format(
          "Sizes that the data decide are at their largest ({} of the work), such as {}.",
          share_text(bounded_share_), excerpt(bounded_.front())));
    }
    if (!pass_.open_branches.empty()) {
      sentences.push_back(fmt::format("The branch with more work is taken at {}.",
                                      some_names(pass_.open_branches)));
    }
    sentences.emplace_back(
        "Each pass uploads all inputs and downloads all outputs, any state among them.");
    return sentences;
  }

  [[nodiscard]] std::vector<std::string> left_out() const {
    std::vector<std::string> sentences;
    std::set<std::string> blamed;
    double nodes = 0;
    double work = 0;
    for (const NodeStep* step : pass_.steps) {
      if (step->unknown.empty()) continue;
      blamed.insert(step->unknown);
      ++nodes;
      work += step->work();
    }
    const std::string what =
        fmt::format("{} whose work is not known, at or after {}", counted_text(nodes, "node"),
                    some_names({blamed.begin(), blamed.end()}));
    require(nodes == 0 || work < most_unknown_share * work_,
            "a tenth of the work or more may be in {}. If the sizes suit the model, measure it in "
            "its runtime: breakeven time-model",
            what);
    if (nodes > 0)
      sentences.push_back(
          fmt::format("{}: perhaps {} of the work.", what, share_text(work / work_)));
    if (std::ranges::any_of(pass_.outputs, [](const Tensor* output) { return !output->dims; }))
      sentences.emplace_back("The download of outputs whose size is not known.");
    return sentences;
  }

  const onnx::ModelProto* model_;
  graph::Pass pass_;
  double work_ = 1;
  double bounded_share_ = 0;
  std::vector<std::string> open_;
  std::vector<std::string> bounded_;
};

}  // namespace

WorkloadSweep read_model(std::string_view bytes, const ModelOptions& options) {
  const onnx::ModelProto model = graph::parse_outline(bytes);
  const Reading first(model, options.sizes);
  if (first.open_sizes().size() != 1 || !options.may_sweep)
    return {"", {{0, first.workload(options.dtype)}}};
  WorkloadSweep sweep{first.open_sizes().front()};
  ModelSizes sizes = options.sizes;
  std::string refusal;
  for (std::int64_t size = 1; size <= most_swept_size; size *= 2) {
    sizes[sweep.open_size] = size;
    try {
      const Workload& added =
          sweep.by_size.emplace(size, Reading(model, sizes).workload(options.dtype)).first->second;
      if (added.multiply_adds() > most_swept_multiply_adds) break;
    } catch (const InputError& error) {
      // A model takes sizes from its longest window up to its table of positions.
      if (!sweep.by_size.empty()) break;
      if (size <= graph::SymbolicSizes::Source{}.stand_in)
        refusal = fmt::format("with {}, {}", size, error.what());
    }
  }
  if (sweep.by_size.empty())
    throw InputError(
        fmt::format("{}. No power of two will do: {}", first.question().what(), refusal));
  return sweep;
}

}  // namespace breakeven
