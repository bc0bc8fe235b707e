#include "bench/soak/checked_calls.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <utility>

#include "breakeven/error.h"
#include "cases/lpcnet.h"
#include "kernels/matvec_trial.h"
#include "kernels/peers/peers.h"

namespace breakeven {
namespace {

template <typename Call>
double time_of_us(Call call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

// Three inputs take turns, so that a result left over from either of the last two calls is wrong.
struct SoakProblem {
  struct Input {
    Floats x;
    Reference reference;
  };

  explicit SoakProblem(const Shape& shape) : problem(shape) {
    Random random(2);
    for (Floats x(problem.x.size()); inputs.size() < 3;) {
      std::generate(x.begin(), x.end(), [&] { return random.symmetric(); });
      inputs.push_back({x, Reference(problem.matrix(), x.data(), problem.starting_out.data())});
    }
  }

  Problem problem;
  std::vector<Input> inputs;
};

// Every call is compared with the reference, since a driver's race may spoil one in a million.
class CheckedProducts : public CheckedCalls {
 public:
  CheckedProducts(const SoakProblem& data, const MatvecFactory& make, const Case& id,
                  const DevicePtr& device)
      : data_(&data), executor_(make(data.problem.matrix(), id, device)) {}

  double call_us() override {
    const auto& input = data_->inputs[calls_++ % data_->inputs.size()];
    out_ = data_->problem.starting_out;
    const double time_us = time_of_us(
        [&] { run_once(*executor_, data_->problem.shape, out_.data(), input.x.data()); });
    input.reference.check(out_.data(), executor_->input_error());
    return time_us;
  }

 private:
  const SoakProblem* data_;
  std::unique_ptr<Executor> executor_;
  Floats out_;
  std::size_t calls_ = 0;
};

// Replaying a frame in float64 takes far longer than the frame, so each new executor is checked
// once, after its first frame.
class CheckedFrames : public CheckedCalls {
 public:
  explicit CheckedFrames(std::unique_ptr<Trial> trial) : trial_(std::move(trial)) {}

  double call_us() override {
    const double time_us = time_of_us([&] { trial_->run(); });
    if (!std::exchange(checked_, true)) trial_->check();
    return time_us;
  }

 private:
  std::unique_ptr<Trial> trial_;
  bool checked_ = false;
};

std::vector<Case> cases_to_soak(const CatalogEntry& entry) {
  if (entry.operation == Operation::lpcnet_frame) {
    return {Case{.operation = entry.operation, .path = entry.path, .streams = 1}};
  }
  // Few rows, many rows, a batch that fills no vector evenly, and the sparse layer.
  std::vector shapes{Shape::dense(48, 512), Shape::dense(1152, 128),
                     Shape::dense(130, 67).with_batch(5), lpcnet_sparse_shape()};
  for (const WeightFormat& format : weight_formats().subspan(1)) {
    shapes.push_back(Shape::dense(132, 67).with_format(format));
    if (format.has_sparse) shapes.push_back(lpcnet_sparse_shape().with_format(format));
  }
  std::vector<Case> cases;
  for (const Shape& shape : shapes) {
    for (Case& id : matvec_cases(entry, shape)) cases.push_back(std::move(id));
  }
  return cases;
}

// Says why a path that was asked for by name has no case.
[[noreturn]] void refuse_soak_path(const std::string& path, const DeviceInfo* device) {
  std::set<std::string> known;
  for (const CatalogEntry& entry : catalog_with_peers()) {
    const std::vector<Case> cases = cases_to_soak(entry);
    if (cases.empty()) continue;
    known.insert(entry.path);
    if (entry.path != path) continue;
    SkipReason skip_reason = path_skip_reason(entry, device);
    if (skip_reason.empty()) skip_reason = case_skip_reason(entry, cases.front(), device);
    throw InputError(fmt::format("--path: {} cannot run here: {}", path, skip_reason));
  }
  throw InputError(
      fmt::format("--path: there is no path '{}'; there are {}", path, fmt::join(known, ", ")));
}

}  // namespace

std::vector<SoakCase> soak_cases(const std::vector<std::string>& paths, bool persistent,
                                 const DeviceInfo* device) {
  const auto wanted = [&](const CatalogEntry& entry) {
    if (entry.traits().persistent && !persistent) return false;
    if (paths.empty()) return !entry.traits().peer;
    return std::find(paths.begin(), paths.end(), entry.path) != paths.end();
  };
  std::vector<SoakCase> cases;
  std::set<std::string> found;
  for (const CatalogEntry& entry : catalog_with_peers()) {
    if (entry.traits().persistent && !persistent &&
        std::find(paths.begin(), paths.end(), entry.path) != paths.end()) {
      throw InputError(fmt::format("--path: {} runs only with --persistent", entry.path));
    }
    if (!wanted(entry) || !path_skip_reason(entry, device).empty()) continue;
    for (const Case& id : cases_to_soak(entry)) {
      if (!case_skip_reason(entry, id, device).empty()) continue;
      cases.push_back({&entry, id});
      found.insert(id.path);
    }
  }
  for (const std::string& path : paths) {
    if (!found.contains(path)) refuse_soak_path(path, device);
  }
  // A path's cases run together, so that what one leaves for the next to free stays its own.
  std::stable_sort(cases.begin(), cases.end(),
                   [](const SoakCase& a, const SoakCase& b) { return a.id.path < b.id.path; });
  return cases;
}

std::unique_ptr<CheckedCalls> make_checked_calls(const SoakCase& soaked, const DevicePtr& device) {
  const auto* make = std::get_if<MatvecFactory>(&soaked.entry->make);
  if (make == nullptr) {
    return std::make_unique<CheckedFrames>(prepare_trial(*soaked.entry, soaked.id, device));
  }
  static std::map<Shape, SoakProblem> problems;
  const SoakProblem& data = problems.try_emplace(*soaked.id.shape, *soaked.id.shape).first->second;
  return std::make_unique<CheckedProducts>(data, *make, soaked.id, device);
}

}  // namespace breakeven
