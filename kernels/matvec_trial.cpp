#include "kernels/matvec_trial.h"

#include <array>
#include <deque>

#include "cases/operation.h"
#include "kernels/caller.h"
#include "kernels/offload.h"

namespace breakeven {
namespace {

// A problem with what every path's trial of it needs.
struct SharedProblem {
  explicit SharedProblem(const Shape& shape) : problem(shape) {
    for (float& value : negated_x) value = -value;
  }

  Problem problem;
  Reference reference = problem.reference();
  Floats negated_x = problem.x;
};

void negate_weights(const Matrix& like, void* weights) {
  const WeightFormat& format = like.shape.format();
  std::array<float, 1024> values{};
  auto* next = static_cast<std::byte*>(weights);
  for (std::int64_t left = like.weight_floats(); left > 0; left -= std::ssize(values)) {
    const std::int64_t count = std::min(left, std::ssize(values));
    format.decode(values.data(), next, count);
    std::ranges::transform(values, values.begin(), std::negate<>());
    format.encode(next, values.data(), count);
    next += count * format.bytes;
  }
}

// The input changes sign with every call, so `out` swings between two values and never overflows.
// With int8 on x86-64 it does grow, but wraps around.
class MatvecTrial : public Trial {
 public:
  MatvecTrial(const MatvecFactory& make, const Case& id, const DevicePtr& device)
      : shared_(shared_while_held<SharedProblem>(*id.shape, *id.shape)),
        in_place_(id.io == Io::in_place),
        each_call_(id.weights == Weights::each_call),
        threaded_(traits_of(id.path).threaded),
        is_plain_(!in_place_ && !threaded_ && weight_copies(id) == 1) {
    executor_ = executors_.emplace_back(make(problem_.matrix(), id, device)).get();
    for (std::int64_t copy = 1; copy < weight_copies(id); ++copy) {
      const Matrix matrix =
          Matrix::of(problem_.shape, weights_.emplace_back(problem_.weights).data(),
                     indices_.emplace_back(problem_.idx).data());
      executors_.push_back(make(matrix, id, device));
    }
    if (threaded_) callers_x_ = {problem_.x, shared_->negated_x};
  }

  void run() override {
    std::swap(x_, other_x_);
    if (is_plain_) return executor_->run(out_.data(), x_);
    // Other cases have used the caches since. It takes two rounds until they hold what a program
    // that goes round and round would find there.
    for (; calls_owed_ > 0; --calls_owed_, std::swap(x_, other_x_)) call_next();
    call_next();
  }

  void check() override {
    executor_ = executors_.front().get();
    if (each_call_) check_with_other_weights();
    // A call with the other input comes first, so that a stale result cannot pass.
    for (const auto& executor : executors_) {
      run_once(*executor, problem_.shape, out_.data(), shared_->negated_x.data());
      out_ = problem_.starting_out;
      run_once(*executor, problem_.shape, out_.data(), problem_.x.data());
      executor->rest();
      shared_->reference.check(out_.data(), executor->input_error());
    }
  }

  void rest() override {
    executor_->rest();
    calls_owed_ = executors_.size() > 1 ? 2 * executors_.size() : 0;
  }

  std::map<std::string, double> counters() override {
    return phase_counters(2000, [&] {
      std::swap(x_, other_x_);
      const auto own = executor_->own_memory();
      if (own) std::copy_n(x_, problem_.x.size(), own->x);
      return executor_->run_in_phases(own ? own->out : out_.data(), own ? own->x : x_);
    });
  }

 private:
  // Negated weights and starting values give the negated result, unless the path keeps its earlier
  // weights.
  void check_with_other_weights() {
    const auto negate = [&] {
      void* weights = problem_.weights.data();
      negate_weights(problem_.matrix(), in_place_ ? executor_->own_weights() : weights);
    };
    std::ranges::transform(problem_.starting_out, out_.begin(), std::negate<>());
    negate();
    try {
      run_once(*executor_, problem_.shape, out_.data(), problem_.x.data());
    } catch (...) {
      if (!in_place_) negate();  // Other trials share them.
      throw;
    }
    negate();
    std::ranges::transform(out_, out_.begin(), std::negate<>());
    shared_->reference.check(out_.data(), executor_->input_error());
  }

  // The caller writes every input and reads every output, on its own thread. One core and a staged
  // offload touch both there themselves.
  void call_next() {
    if (++turn_ == executors_.size()) turn_ = 0;
    executor_ = executors_[turn_].get();
    if (in_place_) {
      const OwnMemory own = *executor_->own_memory();
      std::copy_n(x_, problem_.x.size(), own.x);
      executor_->run(own.out, own.x);
      std::copy_n(executor_->own_memory()->out, out_.size(), out_.data());
    } else if (threaded_) {
      run_as_caller(*executor_, out_, callers_x_[x_ == problem_.x.data() ? 0 : 1]);
    } else {
      executor_->run(out_.data(), x_);
    }
  }

  std::shared_ptr<SharedProblem> shared_;
  Problem& problem_ = shared_->problem;
  // Of every executor but the first.
  std::deque<Bytes> weights_;
  std::deque<std::vector<int>> indices_;
  std::vector<std::unique_ptr<Executor>> executors_;
  Executor* executor_ = nullptr;
  std::size_t turn_ = 0;
  std::size_t calls_owed_ = 0;
  Floats out_ = problem_.starting_out;
  std::array<Floats, 2> callers_x_;
  const float* x_ = problem_.x.data();
  const float* other_x_ = shared_->negated_x.data();
  bool in_place_;
  bool each_call_;
  bool threaded_;
  bool is_plain_;
};

}  // namespace

std::unique_ptr<Trial> make_matvec_trial(const MatvecFactory& make, const Case& id,
                                         const DevicePtr& device) {
  return std::make_unique<MatvecTrial>(make, id, device);
}

void run_once(Executor& executor, const Shape& shape, float* out, const float* x) {
  const auto own = executor.own_memory();
  if (!own) return executor.run(out, x);
  std::copy_n(x, shape.input_floats(), own->x);
  std::copy_n(out, shape.output_floats(), own->out);
  executor.run(own->out, own->x);
  std::copy_n(executor.own_memory()->out, shape.output_floats(), out);
}

}  // namespace breakeven
