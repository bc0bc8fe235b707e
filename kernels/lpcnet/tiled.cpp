// cpu_simd and cpu_threads: the products of a tile of streams, which share each load of a weight.
#include <ranges>

#include "kernels/lpcnet/host_frame.h"
#include "kernels/lpcnet/paths.h"

namespace breakeven {
namespace {

// Some columns of a layer, in the layout of TileProducts::dense.
struct PanelLayer {
  explicit PanelLayer(const DenseLayer& layer) : PanelLayer(layer, 0, layer.cols) {}
  PanelLayer(const DenseLayer& layer, int first_col, int col_count, int (*place_of)(int) = nullptr)
      : rows(layer.rows), cols(col_count), panels(rows * cols), bias(rows) {
    for (int row = 0; row < rows; ++row) {
      const int place = place_of != nullptr ? place_of(row) : row;
      bias[place] = layer.bias[row];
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

struct PanelProducts {
  static int place(int stream, Slot vector) { return stream * tile_row_floats + vector.start; }

  // dual_fc's rows are reordered so that `totals[i]` of weigh_levels covers 16 neighbouring levels.
  // A draw then searches 16 totals and 16 shares instead of 256 shares.
  static int place_of_level(int level) {
    return level - level % lpcnet::levels + level % 16 * 16 + level / 16 % 16;
  }
  static int find_level(const float* shares, const float* totals, float target) {
    const int sixteens = find_share(totals, 1, target);
    return 16 * sixteens + find_share(shares + sixteens, 16, target);
  }

  void affine(float* out, const PanelLayer& layer, const float* x) const {
    tile.dense(out, layer.panels.data(), layer.rows, layer.cols, x, layer.bias.data(), 0);
  }

  void recurrent_a(float* recur, const float* state, const float* const* table_rows) const {
    tile.recurrent_a(recur, network.gru_a_weights.data(), network.gru_a_idx.data(),
                     network.gru_a_diagonal.data(), network.gru_a_bias.data(), state, table_rows);
  }

  // The condition's share of gru_b's input is the same for a whole frame.
  void take_condition(float* share, const float* x) const { affine(share, gru_b_condition, x); }
  void take_state_a(int /*stream*/, const float* /*state*/) const {}
  void input_b(float* out, const float* state_a, const float* share) const {
    tile.dense(out, gru_b_state_a.panels.data(), gru_b_state_a.rows, gru_b_state_a.cols, state_a,
               share, tile_row_floats);
  }

  const Network& network;
  const FrameKernels& kernels;
  int width;
  const TileProducts& tile = kernels.products[width - 1];
  PanelLayer conv1{network.conv1};
  PanelLayer conv2{network.conv2};
  PanelLayer dense1{network.dense1};
  PanelLayer dense2{network.dense2};
  PanelLayer gru_a_condition{network.gru_a_condition};
  PanelLayer gru_b_condition{network.gru_b_input, lpcnet::units_a, lpcnet::condition};
  PanelLayer gru_b_state_a{network.gru_b_input, 0, lpcnet::units_a};
  PanelLayer gru_b_recurrent{network.gru_b_recurrent};
  PanelLayer dual_fc{network.dual_fc, 0, lpcnet::units_b, place_of_level};
  Floats dual_fc_factor = network.dual_fc_factor;
};

// The width at which the busiest thread finishes first. Reading the weights costs a tile about as
// much as one more stream would.
int best_tile_width(int streams, int threads, int widest) {
  const auto cost = [&](int width) {
    return std::int64_t{largest_part(largest_part(streams, width), threads)} * (width + 1);
  };
  return std::ranges::min(std::views::iota(1, widest + 1), {}, cost);
}

}  // namespace

std::unique_ptr<FrameExecutor> make_tiled_frame(const Network& network, int streams,
                                                InstructionSet set, int threads) {
  const FrameKernels& kernels = table_for<FrameKernels>(set);
  PanelProducts products{network, kernels, best_tile_width(streams, threads, kernels.widest_tile)};
  for (int row = 0; row < network.dual_fc.rows; ++row) {
    products.dual_fc_factor[PanelProducts::place_of_level(row)] = network.dual_fc_factor[row];
  }
  return std::make_unique<HostFrame<PanelProducts>>(std::move(products), streams, threads);
}

}  // namespace breakeven
