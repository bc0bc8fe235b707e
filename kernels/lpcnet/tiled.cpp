#include <algorithm>
#include <atomic>
#include <numeric>

#include "kernels/cpu/slabs.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/lpcnet/frame_kernels.h"
#include "kernels/lpcnet/paths.h"
#include "kernels/lpcnet/stream_signal.h"

namespace breakeven {
namespace {

// Where a stream's vectors start in its row of a tile, each on a cache line.
namespace column {
constexpr int conv1_input = 0;
constexpr int conv2_input = (3 * lpcnet::features + 15) / 16 * 16;
constexpr int state_a = conv2_input + 3 * lpcnet::condition;
constexpr int state_b = state_a + lpcnet::units_a;
constexpr int end_of_state = state_b + lpcnet::units_b;
constexpr int frame_input_a = end_of_state;
constexpr int frame_input_b = frame_input_a + 3 * lpcnet::units_a;
constexpr int input_b = frame_input_b + 3 * lpcnet::units_b;
constexpr int recur_b = input_b + 3 * lpcnet::units_b;
constexpr int recur_a = recur_b + 3 * lpcnet::units_b;
// These take recur_a's place while it is idle, which leaves more of the L1 cache to the rest.
constexpr int hidden = recur_a;
constexpr int condition = hidden + lpcnet::condition;
constexpr int level_sums = recur_a;
static_assert(recur_a + 3 * lpcnet::units_a <= tile_row_floats);
}  // namespace column

// Aligned, so that two threads never write to one cache line.
struct alignas(64) StreamState {
  std::array<float, column::end_of_state> vectors{};
  Signal signal;
};

// dual_fc's rows are reordered so that `totals[i]` of weigh_levels covers 16 neighbouring levels.
// A draw then searches 16 totals and 16 shares instead of 256 shares. It is its own inverse.
constexpr int place_of_level(int level) {
  return level - level % lpcnet::levels + level % 16 * 16 + level / 16 % 16;
}

constexpr int same_place(int row) { return row; }

Floats reordered(const Floats& values, int (*place_of)(int)) {
  Floats out(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) out[place_of(static_cast<int>(i))] = values[i];
  return out;
}

// Some columns of a layer, in the layout of TileProducts::dense.
struct PanelLayer {
  explicit PanelLayer(const DenseLayer& layer) : PanelLayer(layer, 0, layer.cols) {}
  PanelLayer(const DenseLayer& layer, int first_col, int col_count,
             int (*place_of)(int) = same_place)
      : rows(layer.rows),
        cols(col_count),
        panels(rows * cols),
        bias(reordered(layer.bias, place_of)) {
    for (int row = 0; row < rows; ++row) {
      const int place = place_of(row);
      float* to = &panels[place / block_rows * block_rows * cols + place % block_rows];
      for (int col = 0; col < cols; ++col) {
        to[col * block_rows] = layer.weights[(first_col + col) * rows + row];
      }
    }
  }

  int rows;
  int cols;
  Floats panels;
  Floats bias;
};

struct PanelNetwork {
  const Network& source;
  PanelLayer conv1{source.conv1};
  PanelLayer conv2{source.conv2};
  PanelLayer dense1{source.dense1};
  PanelLayer dense2{source.dense2};
  PanelLayer gru_a_condition{source.gru_a_condition};
  // The condition's share of gru_b's input is the same for a whole frame.
  PanelLayer gru_b_condition{source.gru_b_input, lpcnet::units_a, lpcnet::condition};
  PanelLayer gru_b_state_a{source.gru_b_input, 0, lpcnet::units_a};
  PanelLayer gru_b_recurrent{source.gru_b_recurrent};
  PanelLayer dual_fc{source.dual_fc, 0, lpcnet::units_b, place_of_level};
  Floats dual_fc_factor = reordered(source.dual_fc_factor, place_of_level);
};

// The first of 16 values at which their running sum exceeds `target`, which is then lowered by the
// values before it. It has no branch, since none could be predicted.
int find_share(const float* values, int stride, float& target) {
  std::array<float, 16> before{};
  int found = 0;
  for (int i = 1; i < 16; ++i) {
    before[i] = before[i - 1] + values[(i - 1) * stride];
    found += static_cast<int>(before[i] <= target);
  }
  target -= before[found];
  return found;
}

// The streams that a tile takes through one frame.
struct TileJob {
  std::span<StreamState> states;
  const FrameInput* inputs;
  float* samples;
  std::span<FrameTrace> traces;
};

// One thread's working memory. A job may have fewer streams than the tile is wide: the products
// then run on the spare rows too, so that every stream gets the same additions in the same order.
class alignas(64) StreamTile {
 public:
  StreamTile(const PanelNetwork& network, const FrameKernels& kernels, int width)
      : network_(network),
        kernels_(kernels),
        products_(kernels.products[width - 1]),
        rows_(width * tile_row_floats) {
    table_rows_.fill(network.source.tables[0].data());
  }

  void run_frame(const TileJob& job) {
    job_ = job;
    for (int s = 0; s < streams(); ++s) {
      std::copy_n(job.states[s].vectors.data(), column::end_of_state, at(s, 0));
    }
    run_frame_network();
    for (int sample = 0; sample < lpcnet::frame_samples; ++sample) run_sample(sample);
    for (int s = 0; s < streams(); ++s) {
      std::copy_n(at(s, 0), column::end_of_state, job.states[s].vectors.data());
      if (s >= std::ssize(job.traces)) continue;
      std::copy_n(at(s, column::state_a), lpcnet::units_a, job.traces[s].state_a.data());
      std::copy_n(at(s, column::state_b), lpcnet::units_b, job.traces[s].state_b.data());
    }
  }

 private:
  [[nodiscard]] int streams() const { return static_cast<int>(job_.states.size()); }
  float* at(int stream, int offset) { return &rows_[stream * tile_row_floats + offset]; }

  [[nodiscard]] FrameTrace::Sample* traced(int stream, int sample) const {
    return stream < std::ssize(job_.traces) ? &job_.traces[stream].samples[sample] : nullptr;
  }

  void affine(int out, const PanelLayer& layer, int x) {
    products_.dense(at(0, out), layer.panels.data(), layer.rows, layer.cols, at(0, x),
                    layer.bias.data(), 0);
  }

  void tanh_layer(int out, const PanelLayer& layer, int x) {
    affine(out, layer, x);
    for (int s = 0; s < streams(); ++s) kernels_.tanh(at(s, out), layer.rows);
  }

  void run_frame_network() {
    for (int s = 0; s < streams(); ++s) {
      shift_frame_in(at(s, column::conv1_input), job_.inputs[s].features.data(), lpcnet::features);
    }
    tanh_layer(column::hidden, network_.conv1, column::conv1_input);
    for (int s = 0; s < streams(); ++s) {
      shift_frame_in(at(s, column::conv2_input), at(s, column::hidden), lpcnet::condition);
    }
    tanh_layer(column::condition, network_.conv2, column::conv2_input);
    tanh_layer(column::hidden, network_.dense1, column::condition);
    tanh_layer(column::condition, network_.dense2, column::hidden);
    affine(column::frame_input_a, network_.gru_a_condition, column::condition);
    affine(column::frame_input_b, network_.gru_b_condition, column::condition);
  }

  void run_sample(int sample) {
    const Network& source = network_.source;
    for (int s = 0; s < streams(); ++s) {
      const auto rows = job_.states[s].signal.begin(source, job_.inputs[s], traced(s, sample));
      std::copy(rows.begin(), rows.end(), &table_rows_[3 * s]);
    }
    products_.recurrent_a(at(0, column::recur_a), source.gru_a_weights.data(),
                          source.gru_a_idx.data(), source.gru_a_diagonal.data(),
                          source.gru_a_bias.data(), at(0, column::state_a), table_rows_.data());
    for (int s = 0; s < streams(); ++s) {
      kernels_.update_a(at(s, column::state_a), at(s, column::recur_a),
                        at(s, column::frame_input_a), &table_rows_[3 * s]);
    }

    const PanelLayer& input_b = network_.gru_b_state_a;
    products_.dense(at(0, column::input_b), input_b.panels.data(), input_b.rows, input_b.cols,
                    at(0, column::state_a), at(0, column::frame_input_b), tile_row_floats);
    affine(column::recur_b, network_.gru_b_recurrent, column::state_b);
    for (int s = 0; s < streams(); ++s) {
      kernels_.update_b(at(s, column::state_b), at(s, column::recur_b), at(s, column::input_b));
    }

    affine(column::level_sums, network_.dual_fc, column::state_b);
    for (int s = 0; s < streams(); ++s) {
      job_.samples[s * lpcnet::frame_samples + sample] =
          job_.states[s].signal.finish(draw(s, sample), traced(s, sample));
    }
  }

  int draw(int stream, int sample) {
    const FrameInput& input = job_.inputs[stream];
    kernels_.weigh_levels(shares_.data(), totals_.data(), at(stream, column::level_sums),
                          network_.dual_fc_factor.data(), input.sharpening);
    const float total = std::reduce(totals_.begin(), totals_.end());
    if (FrameTrace::Sample* trace = traced(stream, sample)) {
      for (int level = 0; level < lpcnet::levels; ++level) {
        trace->probabilities[level] = shares_[place_of_level(level)] / total;
      }
    }
    float target = total * sample_random(input.seed, sample);
    const int sixteens = find_share(totals_.data(), 1, target);
    return 16 * sixteens + find_share(&shares_[sixteens], 16, target);
  }

  std::array<float, lpcnet::levels> shares_{};
  std::array<float, 16> totals_{};
  const PanelNetwork& network_;
  const FrameKernels& kernels_;
  const TileProducts& products_;
  Floats rows_;
  std::array<const float*, 3 * max_tile_streams> table_rows_{};
  TileJob job_{};
};

// The width at which the busiest thread finishes first. Reading the weights costs a tile about as
// much as one more stream would.
int best_tile_width(int streams, int threads, int widest) {
  const auto cost = [&](int width) {
    return std::int64_t{largest_part(largest_part(streams, width), threads)} * (width + 1);
  };
  int best = 1;
  for (int width = 2; width <= widest; ++width) {
    if (cost(width) < cost(best)) best = width;
  }
  return best;
}

class TiledFrame : public FrameExecutor {
 public:
  TiledFrame(const Network& network, int streams, const FrameKernels& kernels, int threads)
      : network_{network},
        states_(streams),
        width_(best_tile_width(streams, threads, kernels.widest_tile)),
        tiles_(std::min(threads, largest_part(streams, width_)), {network_, kernels, width_}) {}

  void run(const FrameInput* inputs, float* samples, std::span<FrameTrace> traces) override {
    // Threads take jobs as they become free, so that a core that is disturbed takes fewer.
    std::atomic<std::size_t> next = 0;
    const auto take_jobs = [&](int part) {
      for (std::size_t first = 0; (first = next.fetch_add(width_)) < states_.size();) {
        const std::size_t count = std::min<std::size_t>(width_, states_.size() - first);
        tiles_[part].run_frame({std::span(states_).subspan(first, count), inputs + first,
                                samples + first * lpcnet::frame_samples,
                                traces.subspan(std::min(first, traces.size()))});
      }
    };
    if (tiles_.size() == 1) return take_jobs(0);
    run_parts(static_cast<int>(tiles_.size()), take_jobs);
  }

  void reset() override { std::fill(states_.begin(), states_.end(), StreamState{}); }

 private:
  PanelNetwork network_;
  std::vector<StreamState> states_;
  int width_;
  std::vector<StreamTile> tiles_;
};

}  // namespace

std::unique_ptr<FrameExecutor> make_tiled_frame(const Network& network, int streams,
                                                InstructionSet set, int threads) {
  return std::make_unique<TiledFrame>(network, streams, table_for<FrameKernels>(set), threads);
}

SkipReason tiled_skip_reason(const Case& id, const DeviceInfo* /*device*/) {
  return frame_host_skip_reason(id.streams, sizeof(StreamState));
}

}  // namespace breakeven
