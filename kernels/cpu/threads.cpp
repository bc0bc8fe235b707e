#include "kernels/cpu/threads.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <thread>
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

int stream_unit(const Shape& shape) { return takes_tiles(shape, shape.batch()) ? tile_side : 1; }

// Reading a weight costs about as much as four multiply-adds with it.
double product_work(const Shape& shape) {
  return static_cast<double>(shape.nonzeros()) *
         (weight_use_cost(shape, shape.batch()) + weight_use_cost(shape, 4));
}

class SplitExecutor final : public Executor {
 public:
  SplitExecutor(const Matrix& matrix, const Split& split, Wake wake)
      : kernels_(product_kernels(matrix)),
        shape_(matrix.shape),
        slabs_(slabs_of(matrix, {split.rows * split.row_pieces, split.cols}, shape_.batch())),
        stream_cuts_(std::min(split.streams * split.stream_pieces,
                              largest_part(shape_.batch(), stream_unit(shape_)))),
        one_core_(wake == Wake::if_busy ? make_simd_executor(matrix) : nullptr) {
    const auto slabs = static_cast<int>(slabs_.size());
    const int stream_parts = largest_part(stream_cuts_, split.stream_pieces);
    parts_ = std::vector<Part>(largest_part(slabs, split.row_pieces) * stream_parts);
    for (int cut = 0; cut < stream_cuts_; ++cut) {
      const int streams = first_stream(cut + 1) - first_stream(cut);
      for (int i = 0; i < slabs; ++i) {
        const Slab& slab = slabs_[i];
        parts_[i / split.row_pieces * stream_parts + cut / split.stream_pieces].pieces.push_back(
            {&slab, first_stream(cut), streams,
             Floats(slab.first_col > 0 ? std::int64_t{slab.rows} * streams : 0)});
      }
    }
    shares_pieces_ = slabs * stream_cuts_ > std::ssize(parts_);
    // Inputs that are in the caller's cache stay there, and a quarter of their bytes travel.
    const bool are_near = shape_.input_floats() * 4 <= 2 * near_cache_bytes;
    if (!slabs_[0].tiles.empty() && (are_near || split.rows > 1)) {
      rounded_.resize((shape_.batch() + tile_side) * tile_inputs_stride(shape_.cols()));
    }
  }

  void run(float* out, const float* x) override {
    const int parts = static_cast<int>(parts_.size());
    for (int i = 0; shares_pieces_ && i < parts; ++i) parts_[i].next.store(0, relaxed);
    if (!rounded_.empty()) rounded_streams_.store(0, relaxed);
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
    if (!was_split || slabs_.back().first_col == 0) return;
    for (const Part& part : parts_) {
      for (const Piece& piece : part.pieces) add_partial_sums(piece, out);
    }
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  struct Piece {
    const Slab* slab;
    std::int64_t first_stream;
    int streams;
    Floats partial_sums;  // empty where it adds to `out` itself
  };

  struct Part {
    std::vector<Piece> pieces;
    alignas(128) std::atomic<std::size_t> next;  // the first piece that no thread has
  };

  [[nodiscard]] int first_stream(int cut) const {
    return part_start(shape_.batch(), slabs_[0].tiles.empty() ? 1 : tile_side, cut, stream_cuts_);
  }

  std::byte* rounded_of(std::int64_t stream) {
    return &rounded_[stream * tile_inputs_stride(shape_.cols())];
  }

  // The caller has part 0, and starts with it. Cores differ in speed, by design or by other load,
  // so a thread goes on to the pieces of the parts after its own.
  void run_part(int own, float* out, const float* x) {
    for (int cut = 0; own == 0 && !rounded_.empty() && cut < stream_cuts_; ++cut) {
      const int cols = shape_.cols();
      const int first = first_stream(cut);
      tile_kernels()->quantise(rounded_of(first), tile_inputs_stride(cols),
                               x + std::ptrdiff_t{first} * cols, cols,
                               {first_stream(cut + 1) - first, cols});
      rounded_streams_.store(first_stream(cut + 1), std::memory_order_release);
    }
    if (!shares_pieces_) return run_piece(parts_[own].pieces[0], out, x);
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      Part& part = parts_[(own + i) % parts_.size()];
      while (part.next.load(relaxed) < part.pieces.size()) {
        const std::size_t piece = part.next.fetch_add(1, relaxed);
        if (piece < part.pieces.size()) run_piece(part.pieces[piece], out, x);
      }
    }
  }

  void run_piece(Piece& piece, float* out, const float* x) {
    const Slab& slab = *piece.slab;
    Streams streams{piece.streams, shape_.cols(), shape_.rows()};
    out += piece.first_stream * shape_.rows() + slab.first_row;
    x += piece.first_stream * shape_.cols() + slab.first_col;
    if (!rounded_.empty()) {
      while (rounded_streams_.load(std::memory_order_acquire) <= piece.first_stream) {
        std::this_thread::yield();
      }
      return add_tile_product(out, slab.tiles, slab.rows, slab.cols, x, streams,
                              rounded_of(piece.first_stream));
    }
    if (!piece.partial_sums.empty()) {
      std::ranges::fill(piece.partial_sums, 0.0F);
      out = piece.partial_sums.data();
      streams.out_stride = slab.rows;
    }
    add_product(kernels_, out, slab, x, streams);
  }

  void add_partial_sums(const Piece& piece, float* out) const {
    const int rows = piece.slab->rows;
    for (std::int64_t s = 0; s * rows < std::ssize(piece.partial_sums); ++s) {
      float* to = out + (piece.first_stream + s) * shape_.rows() + piece.slab->first_row;
      std::transform(to, to + rows, &piece.partial_sums[s * rows], to, std::plus<>());
    }
  }

  const ProductKernels& kernels_;
  Shape shape_;
  std::vector<Slab> slabs_;
  int stream_cuts_;
  std::unique_ptr<Executor> one_core_;  // null where every call is worth waking the workers
  std::vector<Part> parts_;
  bool shares_pieces_ = false;
  Bytes rounded_;  // empty unless the caller rounds the inputs for all
  alignas(128) std::atomic<int> rounded_streams_ = 0;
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
    const auto call = [&] { run_as_caller(*candidates[i], out, x); };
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

// Rough costs in multiply-adds, from timing all splits on 16 cores.
double split_cost(const Shape& shape, const Split& split) {
  // Of a float that a core has to itself, of one from beyond its cache, of an input, of a partial
  // sum that goes from core to core, and of the place where two cores' rows meet in an output.
  constexpr double own_float = 4;
  constexpr double far_float = 10;
  constexpr double input_float = 16;
  constexpr double moved_float = 96;
  constexpr double seam = 512;
  const int unit = stream_unit(shape);
  const int streams = std::min(
      shape.batch(), unit * largest_part(largest_part(shape.batch(), unit), split.streams));
  const double rows = largest_part(row_units(shape), split.rows) * block_rows;
  const double cols = largest_part(shape.cols(), split.cols);
  const double weights = rows * cols * shape.density();
  const double weight_floats = shape.format().bytes / 4.0;
  const bool stay_near = weights * shape.format().bytes <= near_cache_bytes;
  const double input = unit > 1 ? input_float / 4 : input_float;  // Tiles get bytes.
  const double each_thread = weights * (weight_use_cost(shape, streams) +
                                        weight_floats * (stay_near ? own_float : far_float)) +
                             streams * (own_float * rows + input * cols);
  // To write an input again, the caller must take it from every core that shares it.
  const double shared = split.rows > 1 ? input * shape.cols() + seam * (split.rows - 1) : 0;
  return each_thread + shape.batch() * (shared + moved_float * shape.rows() * (split.cols - 1));
}

// A float32 piece is at best one panel of the kernel, whose copy it then reads from end to end.
// Half a panel takes eight streams at once.
Split with_pieces(const Shape& shape, Split split) {
  constexpr double most_pieces = 8;
  constexpr double least_piece_work = 1 << 18;
  const bool on_tiles = stream_unit(shape) > 1;
  if (!on_tiles && (!shape.is_float32() || shape.is_sparse() || shape.batch() < 8 ||
                    split.cols > 1 || shape.weight_bytes() > most_copied_bytes)) {
    return split;
  }
  const double work = product_work(shape) / split.rows / split.streams;
  const auto pieces = static_cast<int>(std::clamp(work / least_piece_work, 1.0, most_pieces));
  const int rows = largest_part(shape.rows(), split.rows);
  const int streams = shape.batch() / split.streams;
  const int panel_rows = shape.batch() <= 32 ? 32 : 64;
  split.row_pieces = std::min(pieces, largest_part(rows, on_tiles ? 256 : panel_rows));
  split.stream_pieces = std::clamp(streams / (on_tiles ? 32 : 24), 1, pieces / split.row_pieces);
  return split;
}

// One core's tiles run at a third of their speed while its other hyper-thread is busy, so its time
// in a trial says little. All cores are about as fast or faster where the work outweighs the floats
// that they must exchange.
bool tiles_gain_by_threads(const Shape& shape, double work) {
  const std::int64_t moved_floats = shape.output_floats() + shape.input_floats() / 4;
  return work >= std::max(0x1p21, 24 * static_cast<double>(moved_floats)) && stream_unit(shape) > 1;
}

}  // namespace

Split choose_split(const Shape& shape, int threads) {
  const int stream_units = largest_part(shape.batch(), stream_unit(shape));
  Split best;
  for (int by_stream = 1; by_stream <= std::min(threads, stream_units); ++by_stream) {
    for (int by_row = 1; by_row <= std::min(threads / by_stream, row_units(shape)); ++by_row) {
      const int spare = can_split_columns(shape) ? threads / by_stream / by_row : 1;
      for (const int by_col : {1, std::min(spare, shape.cols())}) {
        const Split split{by_row, by_col, by_stream};
        if (split_cost(shape, split) < split_cost(shape, best)) best = split;
      }
    }
  }
  return with_pieces(shape, best);
}

std::unique_ptr<Executor> make_split_executor(const Matrix& matrix, const Split& split, Wake wake) {
  return std::make_unique<SplitExecutor>(matrix, split, wake);
}

std::unique_ptr<Executor> make_threads_executor(const Matrix& matrix, int most_threads) {
  const Shape& shape = matrix.shape;
  const double work = product_work(shape);
  ThreadTuning tuning;
  if (work >= 5 * least_split_work && most_threads != 1)
    tuning.threads = pool_threads(most_threads);
  if (tuning.threads > 1 && work < sure_split_work) {
    tuning = tiles_gain_by_threads(shape, work) ? ThreadTuning{tuning.threads, Wake::if_busy}
                                                : remembered_tuning(matrix, tuning.threads);
  }
  if (tuning.threads == 1) return make_simd_executor(matrix);
  return make_split_executor(matrix, choose_split(shape, tuning.threads), tuning.wake);
}

}  // namespace breakeven
