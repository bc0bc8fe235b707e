#include "kernels/cpu/threads.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "kernels/aligned.h"
#include "kernels/autotuner.h"
#include "kernels/caller.h"
#include "kernels/cpu/formats.h"
#include "kernels/cpu/one_core.h"
#include "kernels/cpu/slabs.h"
#include "kernels/cpu/thread_pool.h"

namespace breakeven {
namespace {

// Handing out a job and collecting it moves several cache lines between cores, so a call of fewer
// multiply-adds never gains.
constexpr std::int64_t least_split_work = 1 << 14;
// From this many multiply-adds on a call takes about a millisecond, and needs no trial.
constexpr std::int64_t sure_split_work = 1 << 25;
// A call that takes one core this long repays waking the workers.
constexpr double wake_worth_us = 400;
// A call of this length takes twice as long as handing out a job and collecting it.
constexpr double sure_gain_us = 4;

class SplitExecutor final : public Executor {
 public:
  SplitExecutor(const Matrix& matrix, const Split& split, Wake wake)
      : kernels_(product_kernels(matrix)),
        shape_(matrix.shape),
        slabs_(slabs_of(matrix, split)),
        stream_parts_(std::min(split.streams, shape_.batch())),
        partial_sums_(slabs_.size() * stream_parts_),
        one_core_(wake == Wake::if_busy ? make_simd_executor(matrix) : nullptr) {
    for (int part = 0; part < std::ssize(partial_sums_); ++part) {
      const Piece piece = piece_of(part);
      if (piece.slab.first_col == 0) continue;
      partial_sums_[part].resize(std::int64_t{piece.slab.rows} * piece.streams);
    }
  }

  void run(float* out, const float* x) override {
    const int parts = static_cast<int>(partial_sums_.size());
    const auto each = [=, this](int part) { run_part(part, out, x); };
    bool was_split = true;
    if (one_core_) {
      run_parts_if_busy(parts, each, [&] {
        one_core_->run(out, x);
        was_split = false;
      });
    } else {
      run_parts(parts, each);
    }
    for (int part = 0; was_split && part < parts; ++part) {
      if (!partial_sums_[part].empty()) add_partial_sums(part, out);
    }
  }

 private:
  struct Piece {
    const Slab& slab;
    std::int64_t first_stream;
    int streams;
  };

  [[nodiscard]] Piece piece_of(int part) const {
    const int first = part_start(shape_.batch(), 1, part % stream_parts_, stream_parts_);
    const int end = part_start(shape_.batch(), 1, part % stream_parts_ + 1, stream_parts_);
    return {slabs_[part / stream_parts_], first, end - first};
  }

  void run_part(int part, float* out, const float* x) {
    const auto [slab, first_stream, count] = piece_of(part);
    Streams streams{count, shape_.cols(), shape_.rows()};
    out += first_stream * shape_.rows() + slab.first_row;
    x += first_stream * shape_.cols() + slab.first_col;
    if (Floats& sums = partial_sums_[part]; !sums.empty()) {
      std::fill(sums.begin(), sums.end(), 0.0F);
      out = sums.data();
      streams.out_stride = slab.rows;
    }
    add_product(kernels_, out, slab, x, streams);
  }

  void add_partial_sums(int part, float* out) const {
    const auto [slab, first_stream, count] = piece_of(part);
    for (std::int64_t s = 0; s < count; ++s) {
      float* to = out + (first_stream + s) * shape_.rows() + slab.first_row;
      std::transform(to, to + slab.rows, &partial_sums_[part][s * slab.rows], to, std::plus<>());
    }
  }

  const ProductKernels& kernels_;
  Shape shape_;
  std::vector<Slab> slabs_;
  int stream_parts_;
  std::vector<Floats> partial_sums_;    // of each part; empty where it adds to `out` itself
  std::unique_ptr<Executor> one_core_;  // null where every call is worth waking the workers
};

struct ThreadTuning {
  int threads = 1;
  Wake wake = Wake::always;
};

ThreadTuning tune_threads(const Matrix& matrix, int threads) {
  const Shape& shape = matrix.shape;
  std::vector<std::unique_ptr<Executor>> candidates;
  candidates.push_back(make_simd_executor(matrix));
  Floats out(shape.output_floats());
  Floats x(shape.input_floats());
  std::size_t last = 0;
  const auto trial_us = [&](std::size_t i) {
    // The caller writes the input and reads the output, which for a large batch can undo a gain.
    const auto call = [&] {
      claim_lines(x);
      candidates[i]->run(out.data(), x.data());
      claim_lines(out);
    };
    const bool wakes_workers = std::exchange(last, i) == 0 && i > 0;
    return typical_call_us(call, 31, 300, wakes_workers ? pool_waking_time.count() : 300);
  };
  const double one_core_us = std::min(trial_us(0), trial_us(0));
  const Wake wake = one_core_us >= wake_worth_us ? Wake::always : Wake::if_busy;
  for (int count = threads; count > 1; count /= 2) {
    candidates.push_back(make_split_executor(matrix, choose_split(shape, count), wake));
  }
  TuningEffort effort{.least_rounds = 3};
  // A busy core can outlast three rounds of short calls.
  if (one_core_us > sure_gain_us && one_core_us < threads * wake_worth_us) effort.favourite = 1;
  const std::size_t winner = fastest_candidate(candidates.size(), trial_us, effort);
  return {winner == 0 ? 1 : threads >> (winner - 1), wake};
}

// A tuning takes about 10 ms, and a network may have hundreds of layers of one shape.
ThreadTuning remembered_tuning(const Matrix& matrix, int threads) {
  thread_local std::map<std::pair<Shape, int>, ThreadTuning> known;
  const auto found = known.find({matrix.shape, threads});
  if (found != known.end()) return found->second;
  return known[{matrix.shape, threads}] = tune_threads(matrix, threads);
}

}  // namespace

Split choose_split(const Shape& shape, int threads) {
  // Rough costs in multiply-adds, from timing all splits on 16 cores: of a float that a core has to
  // itself, of an input, of a partial sum that goes from core to core, and of the place in a
  // stream's output where two cores' rows meet, whose cache lines both prefetch.
  constexpr double own_float = 4;
  constexpr double input_float = 16;
  constexpr double moved_float = 96;
  constexpr double seam = 2048;
  const double each_weight = shape.density() * multiply_add_cost(shape.format());
  Split best;
  double least = std::numeric_limits<double>::infinity();
  for (int by_stream = 1; by_stream <= std::min(threads, shape.batch()); ++by_stream) {
    for (int by_row = 1; by_row <= std::min(threads / by_stream, row_units(shape)); ++by_row) {
      const int spare = can_split_columns(shape) ? threads / by_stream / by_row : 1;
      for (const int by_col : {1, std::min(spare, shape.cols())}) {
        const double streams = largest_part(shape.batch(), by_stream);
        const double rows = largest_part(row_units(shape), by_row) * block_rows;
        const double cols = largest_part(shape.cols(), by_col);
        const double partial_sums = static_cast<double>(shape.output_floats()) * (by_col - 1);
        const double each_stream = own_float * rows + input_float * cols + (by_row > 1 ? seam : 0);
        const double cost = rows * cols * each_weight * (streams + own_float) +
                            streams * each_stream + moved_float * partial_sums;
        if (cost >= least) continue;
        least = cost;
        best = {by_row, by_col, by_stream};
      }
    }
  }
  return best;
}

std::unique_ptr<Executor> make_split_executor(const Matrix& matrix, const Split& split, Wake wake) {
  return std::make_unique<SplitExecutor>(matrix, split, wake);
}

std::unique_ptr<Executor> make_threads_executor(const Matrix& matrix, int most_threads) {
  const Shape& shape = matrix.shape;
  // Reading a weight costs about as much as four multiply-adds with it.
  const double work = static_cast<double>(shape.nonzeros()) * (shape.batch() + 4.0) *
                      multiply_add_cost(shape.format());
  ThreadTuning tuning;
  if (work >= 5 * least_split_work && most_threads != 1) {
    tuning.threads = most_threads > 0 ? std::min(most_threads, pool_threads()) : pool_threads();
  }
  if (tuning.threads > 1 && work < sure_split_work) {
    tuning = remembered_tuning(matrix, tuning.threads);
  }
  if (tuning.threads == 1) return make_simd_executor(matrix);
  return make_split_executor(matrix, choose_split(shape, tuning.threads), tuning.wake);
}

}  // namespace breakeven
