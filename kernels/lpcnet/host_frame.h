// The frame as the host runs it, for a group of streams at a time. Paths differ in their products.
#pragma once

#include <atomic>
#include <numeric>

#include "kernels/cpu/slabs.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/lpcnet/frame_kernels.h"
#include "kernels/lpcnet/stream_signal.h"

namespace breakeven {

/// Where one of a stream's vectors stands among the others, in floats. Each starts a cache line.
struct Slot {
  int start;
  int length;

  [[nodiscard]] constexpr int end() const { return (start + length + 15) / 16 * 16; }
};

namespace slot {
inline constexpr Slot conv1_input{0, 3 * lpcnet::features};
inline constexpr Slot conv2_input{conv1_input.end(), 3 * lpcnet::condition};
inline constexpr Slot state_a{conv2_input.end(), lpcnet::units_a};
inline constexpr Slot state_b{state_a.end(), lpcnet::units_b};
inline constexpr Slot frame_input_a{state_b.end(), 3 * lpcnet::units_a};
inline constexpr Slot frame_input_b{frame_input_a.end(), 3 * lpcnet::units_b};
inline constexpr Slot input_b{frame_input_b.end(), 3 * lpcnet::units_b};
inline constexpr Slot recur_b{input_b.end(), 3 * lpcnet::units_b};
inline constexpr Slot recur_a{recur_b.end(), 3 * lpcnet::units_a};
// These take recur_a's place while it is idle, which leaves more of the L1 cache to the rest.
inline constexpr Slot hidden{recur_a.start, lpcnet::condition};
inline constexpr Slot condition{hidden.end(), lpcnet::condition};
inline constexpr Slot level_sums{recur_a.start, 2 * lpcnet::levels};
static_assert(recur_a.end() <= tile_row_floats);
/// What a stream keeps from frame to frame.
inline constexpr std::array kept = {conv1_input, conv2_input, state_a, state_b};
}  // namespace slot

/// Aligned, so that two threads never write to one cache line.
struct alignas(64) StreamState {
  std::array<float, slot::kept.back().end()> vectors{};
  Signal signal;
};

/// One thread's working memory. `Products` has the layers, multiplies by them for `width` streams
/// at once, and says at which `place` it wants each vector. A job may have fewer streams: the
/// products then run on the spare ones too, so that every stream gets the same additions.
template <typename Products>
class alignas(64) StreamGroup {
 public:
  struct Job {
    std::span<StreamState> states;
    const FrameInput* inputs;
    float* samples;
    std::span<FrameTrace> traces;
  };

  explicit StreamGroup(Products& products) : products_(products) {}

  void run_frame(const Job& job) {
    job_ = job;
    for (int s = 0; s < streams(); ++s) {
      for (const Slot kept : slot::kept) std::copy_n(stored(s, kept), kept.length, at(s, kept));
    }
    run_frame_network();
    for (int sample = 0; sample < lpcnet::frame_samples; ++sample) run_sample(sample);
    for (int s = 0; s < streams(); ++s) {
      for (const Slot kept : slot::kept) std::copy_n(at(s, kept), kept.length, stored(s, kept));
      if (s >= std::ssize(job.traces)) continue;
      std::copy_n(at(s, slot::state_a), lpcnet::units_a, job.traces[s].state_a.data());
      std::copy_n(at(s, slot::state_b), lpcnet::units_b, job.traces[s].state_b.data());
    }
  }

 private:
  [[nodiscard]] int streams() const { return static_cast<int>(job_.states.size()); }
  float* at(int stream, Slot vector) { return &values_[products_.place(stream, vector)]; }
  float* stored(int stream, Slot vector) { return &job_.states[stream].vectors[vector.start]; }

  [[nodiscard]] FrameTrace::Sample* traced(int stream, int sample) const {
    return stream < std::ssize(job_.traces) ? &job_.traces[stream].samples[sample] : nullptr;
  }

  void affine(Slot out, const auto& layer, Slot x) {
    products_.affine(at(0, out), layer, at(0, x));
  }

  void tanh_layer(Slot out, const auto& layer, Slot x) {
    affine(out, layer, x);
    for (int s = 0; s < streams(); ++s) kernels_.tanh(at(s, out), out.length);
  }

  // Drops the oldest of a convolution's three frames of input, and appends the newest.
  void shift_in(int stream, Slot input, const float* newest) {
    float* frames = at(stream, input);
    const int each = input.length / 3;
    std::copy_n(newest, each, std::shift_left(frames, frames + input.length, each));
  }

  void run_frame_network() {
    using namespace slot;
    for (int s = 0; s < streams(); ++s) shift_in(s, conv1_input, job_.inputs[s].features.data());
    tanh_layer(hidden, products_.conv1, conv1_input);
    for (int s = 0; s < streams(); ++s) shift_in(s, conv2_input, at(s, hidden));
    tanh_layer(condition, products_.conv2, conv2_input);
    tanh_layer(hidden, products_.dense1, condition);
    tanh_layer(condition, products_.dense2, hidden);
    affine(frame_input_a, products_.gru_a_condition, condition);
    products_.take_condition(at(0, frame_input_b), at(0, condition));
  }

  void run_sample(int sample) {
    using namespace slot;
    for (int s = 0; s < streams(); ++s) {
      job_.states[s].signal.begin(products_.network, job_.inputs[s], &table_rows_[3 * s],
                                  traced(s, sample));
    }
    products_.recurrent_a(at(0, recur_a), at(0, state_a), table_rows_.data());
    for (int s = 0; s < streams(); ++s) {
      kernels_.update_a(at(s, state_a), at(s, recur_a), at(s, frame_input_a), &table_rows_[3 * s]);
      products_.take_state_a(s, at(s, state_a));
    }

    products_.input_b(at(0, input_b), at(0, state_a), at(0, frame_input_b));
    affine(recur_b, products_.gru_b_recurrent, state_b);
    for (int s = 0; s < streams(); ++s) {
      kernels_.update_b(at(s, state_b), at(s, recur_b), at(s, input_b));
    }

    affine(level_sums, products_.dual_fc, state_b);
    for (int s = 0; s < streams(); ++s) {
      job_.samples[std::int64_t{s} * lpcnet::frame_samples + sample] =
          job_.states[s].signal.finish(draw(s, sample), traced(s, sample));
    }
  }

  int draw(int stream, int sample) {
    const FrameInput& input = job_.inputs[stream];
    kernels_.weigh_levels(shares_.data(), totals_.data(), at(stream, slot::level_sums),
                          products_.dual_fc_factor.data(), input.sharpening);
    const float total = std::reduce(totals_.begin(), totals_.end());
    if (FrameTrace::Sample* trace = traced(stream, sample)) {
      for (int level = 0; level < lpcnet::levels; ++level) {
        trace->probabilities[level] = shares_[Products::place_of_level(level)] / total;
      }
    }
    const float target = total * sample_random(input.seed, sample);
    return Products::find_level(shares_.data(), totals_.data(), target);
  }

  std::array<float, lpcnet::levels> shares_{};
  std::array<float, 16> totals_{};
  Products& products_;
  const FrameKernels& kernels_ = products_.kernels;
  Floats values_ = Floats(std::int64_t{products_.width} * tile_row_floats);
  AlignedArray<const float*> table_rows_ =
      AlignedArray<const float*>(3 * products_.width, products_.network.tables[0].data());
  Job job_{};
};

/// `threads` share the products, and so must be 1 for any that are not thread-safe or may throw.
template <typename Products>
class HostFrame final : public FrameExecutor {
 public:
  HostFrame(Products products, int streams, int threads)
      : products_(std::move(products)), states_(streams) {
    const int count = std::min(threads, largest_part(streams, products_.width));
    for (int i = 0; i < count; ++i) groups_.emplace_back(products_);
  }

  void run(const FrameInput* inputs, float* samples, std::span<FrameTrace> traces) override {
    // Threads take jobs as they become free, so that a core that is disturbed takes fewer.
    std::atomic<std::size_t> next = 0;
    const auto take_jobs = [&](int part) {
      for (std::size_t first = 0; (first = next.fetch_add(products_.width)) < states_.size();) {
        const std::size_t count = std::min<std::size_t>(products_.width, states_.size() - first);
        groups_[part].run_frame({std::span(states_).subspan(first, count), inputs + first,
                                 samples + first * lpcnet::frame_samples,
                                 traces.subspan(std::min(first, traces.size()))});
      }
    };
    if (groups_.size() == 1) return take_jobs(0);
    run_parts(static_cast<int>(groups_.size()), take_jobs);
  }

  void reset() override { std::ranges::fill(states_, StreamState{}); }

 private:
  Products products_;
  std::vector<StreamState> states_;
  std::vector<StreamGroup<Products>> groups_;
};

}  // namespace breakeven
