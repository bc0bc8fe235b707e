#include "kernels/network/host.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "kernels/cpu/formats.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/network/host_step.h"

namespace breakeven {
namespace {

class OwnStreamsNetwork final : public HostNetwork {
 public:
  OwnStreamsNetwork(const Stack& stack, int streams, int threads)
      : HostNetwork(stack, streams), threads_(std::min(threads, streams)) {
    // A block reads all weights once, which from main memory costs as much as 15 of its streams.
    // So it is as large as its inputs and outputs can be in the near cache, and never small.
    const double stream_bytes = 2.0 * sizeof(float) * static_cast<double>(stack.widest_floats());
    const auto most = static_cast<int>(std::clamp(near_cache_bytes / stream_bytes, 128.0, 256.0));
    blocks_ = threads_ * largest_part(largest_part(streams, threads_), most);
    buffers_.assign(threads_, buffers_for(largest_part(streams, blocks_)));
    scratch_.resize(threads_);
    for (const NetworkLayer& layer : stack.layers) {
      const int batch = std::max(streams / blocks_, layer.matrix.shape.batch());
      slabs_.push_back(std::move(slabs_of(layer.matrix, {}, batch).front()));
    }
  }

  void run(float* out, const float* x) override {
    // After its first block a thread takes the next free one, since cores may differ in speed.
    std::atomic<int> next_block = threads_;
    run_parts(threads_, [&](int thread) {
      for (int block = thread; block < blocks_; block = next_block++) {
        run_block(block, out, x, thread);
      }
    });
  }

 private:
  void run_call(std::size_t call, const StepArrays& arrays) override {
    run_parts(threads_, [&](int thread) {
      for (int block = thread; block < blocks_; block += threads_) {
        run_share(call, slab(call), arrays, {start(block), start(block + 1) - start(block)},
                  scratch_[thread]);
      }
    });
  }

  [[nodiscard]] const Slab& slab(std::size_t call) const { return slabs_[stack_.order[call]]; }
  [[nodiscard]] int start(int block) const { return part_start(streams_, 1, block, blocks_); }

  void run_block(int block, float* out, const float* x, int thread) {
    x += start(block) * stack_.input_floats();
    out += start(block) * stack_.output_floats();
    const int count = start(block + 1) - start(block);
    enter(x, buffers_[thread], 0, count);
    for (std::size_t call = 0; call < stack_.calls(); ++call) {
      run_share(call, slab(call), arrays_of(call, x, out, buffers_[thread]), {0, count},
                scratch_[thread]);
    }
    leave(out, buffers_[thread], 0, count);
  }

  int threads_;
  int blocks_;
  std::vector<Slab> slabs_;
  std::vector<std::array<Floats, 2>> buffers_;
  std::vector<Floats> scratch_;
};

// How a layer is cut: by rows, by streams, and by the items of its own batch.
struct LayerSplit {
  int rows = 1;
  int streams = 1;
  int items = 1;
};

// What a thread has to do, counted in float32 multiply-adds.
double layer_cost(const Shape& shape, int streams, const LayerSplit& split,
                  bool weights_stay_near) {
  // The costs of a weight, and of an input that another core wrote.
  const double weight = (weights_stay_near ? 3.0 : 14.0) * shape.format().bytes / sizeof(float);
  constexpr double far_input = 16;
  const std::int64_t batch =
      std::int64_t{largest_part(streams, split.streams)} * largest_part(shape.batch(), split.items);
  const double rows = largest_part(row_units(shape), split.rows) * block_rows;
  // The kernel loads an input for each multiply-add unless it has several vectors of rows.
  const double uses = (1 + 0.5 * block_rows / rows) * weight_use_cost(shape, batch);
  return rows * shape.cols() * shape.density() * (uses + weight) +
         (split.rows > 1 ? far_input * static_cast<double>(batch) * shape.cols() : 0);
}

// The split that leaves a thread the least to do, and that cost.
std::pair<LayerSplit, double> layer_split(const Shape& shape, int streams, int threads,
                                          bool weights_stay_near) {
  constexpr double meeting = 60e3;  // handing out a job
  LayerSplit best;
  double least = HUGE_VAL;
  for (int by_stream = 1; by_stream <= std::min(threads, streams); ++by_stream) {
    for (int by_item = 1; by_item <= std::min(threads / by_stream, shape.batch()); ++by_item) {
      const int by_batch = by_stream * by_item;
      for (int by_row = 1; by_row <= std::min(threads / by_batch, row_units(shape)); ++by_row) {
        const LayerSplit split{by_row, by_stream, by_item};
        const double cost = layer_cost(shape, streams, split, weights_stay_near) +
                            (by_row * by_batch > 1 ? meeting : 0);
        if (cost >= least) continue;
        least = cost;
        best = split;
      }
    }
  }
  return {best, least};
}

bool fits_near_caches(const Stack& stack, int cores) {
  return stack.workload().weight_bytes() <= 1.0 * cores * near_cache_bytes;
}

class SharedLayersNetwork final : public HostNetwork {
 public:
  SharedLayersNetwork(const Stack& stack, int streams, int threads)
      : HostNetwork(stack, streams), buffers_(buffers_for(streams)), scratch_(threads) {
    const bool weights_stay_near = fits_near_caches(stack, threads);
    for (const NetworkLayer& layer : stack.layers) {
      const LayerSplit split =
          layer_split(layer.matrix.shape, streams, threads, weights_stay_near).first;
      const int batch = std::max(streams / split.streams, layer.matrix.shape.batch() / split.items);
      layers_.push_back({slabs_of(layer.matrix, {.rows = split.rows}, batch), split});
    }
  }

  void run(float* out, const float* x) override {
    if (!stack_.uploads_first_input()) {
      share_copy(std::max(stack_.input_floats(), stack_.shape(0).input_floats()),
                 [&](int first, int count) { enter(x, buffers_, first, count); });
    }
    for (std::size_t call = 0; call < stack_.calls(); ++call) {
      run_call(call, arrays_of(call, x, out, buffers_));
    }
    if (!cuts_output()) return;
    share_copy(stack_.output_floats(),
               [&](int first, int count) { leave(out, buffers_, first, count); });
  }

 private:
  struct SharedLayer {
    std::vector<Slab> slabs;
    LayerSplit split;
  };

  template <typename Copy>
  void share_copy(std::int64_t floats_each, const Copy& copy) const {
    constexpr std::int64_t least_floats = 16384;  // that repay handing out a part
    const auto parts = static_cast<int>(std::clamp<std::int64_t>(
        streams_ * floats_each / least_floats, 1, std::min<int>(streams_, std::ssize(scratch_))));
    run_parts(parts, [&](int part) {
      const int first = part_start(streams_, 1, part, parts);
      copy(first, part_start(streams_, 1, part + 1, parts) - first);
    });
  }

  void run_call(std::size_t call, const StepArrays& arrays) override {
    const SharedLayer& layer = layers_[stack_.order[call]];
    const auto slabs = static_cast<int>(layer.slabs.size());
    const LayerSplit& split = layer.split;
    run_parts(slabs * split.items * split.streams, [&, arrays](int part) {
      const int first = part_start(streams_, 1, part / slabs / split.items, split.streams);
      const int end = part_start(streams_, 1, part / slabs / split.items + 1, split.streams);
      run_share(call, layer.slabs[part % slabs], arrays,
                {first, end - first, part / slabs % split.items, split.items}, scratch_[part]);
    });
  }

  std::array<Floats, 2> buffers_;
  std::vector<Floats> scratch_;
  std::vector<SharedLayer> layers_;
};

}  // namespace

std::unique_ptr<NetworkExecutor> make_own_streams_network(const Stack& stack, int streams,
                                                          int threads) {
  return std::make_unique<OwnStreamsNetwork>(stack, streams, threads);
}

std::unique_ptr<NetworkExecutor> make_shared_layers_network(const Stack& stack, int streams,
                                                            int threads) {
  return std::make_unique<SharedLayersNetwork>(stack, streams, threads);
}

double gain_of_shared_layers(const Stack& stack, int streams, int threads) {
  const bool near_one = fits_near_caches(stack, 1);
  const bool near_all = fits_near_caches(stack, threads);
  double own = 0;
  double shared = 0;
  for (const Step& layer : stack.workload().steps) {
    own += layer.calls * layer_cost(layer.shape, streams, {.streams = threads}, near_one);
    shared += layer.calls * layer_split(layer.shape, streams, threads, near_all).second;
  }
  return own / shared;
}

// A busy core can spoil a trial, and the wrong choice then stays. So only a close call is tried.
std::unique_ptr<NetworkExecutor> make_threads_network(const Stack& stack, int streams,
                                                      int threads) {
  // From this many streams for each thread on, reading all the weights is little of its time.
  constexpr int plenty_of_streams = 128;
  constexpr double sure_gain = 4;
  const auto make = [&](std::size_t i) {
    return (i == 0 ? make_own_streams_network : make_shared_layers_network)(stack, streams,
                                                                            threads);
  };
  if (threads == 1 || streams >= plenty_of_streams * threads) return make(0);
  const double gain = gain_of_shared_layers(stack, streams, threads);
  // With several streams for each thread and weights in the caches, the estimate flatters sharing.
  const double least_gain = streams >= 4 * threads && fits_near_caches(stack, threads) ? 2 : 1;
  if (gain <= least_gain) return make(0);
  if (gain >= sure_gain) return make(1);
  return fastest_network(stack, streams, 2, make, {.least_rounds = 3});
}

}  // namespace breakeven
