// The sparse product for many streams. Each block that is loaded serves several of them.
#pragma once

#include "kernels/cpu/kernels.h"
#include "kernels/formats/int8/sparse.h"

namespace breakeven {
namespace {

/// A slot is the streams whose sums share a vector: two with 16 lanes, where they take turns, and
/// otherwise one.
constexpr int slot_streams = step_blocks;
constexpr int most_slots = registers / (has_dot_instruction ? 2 : 4) / step_vectors / slot_streams;
/// A constant distance between the streams' inputs takes no registers.
constexpr int sparse_batch_cols = 2048;
constexpr std::ptrdiff_t sparse_inputs_stride = sparse_batch_cols + spare_bytes;
constexpr std::ptrdiff_t slot_bytes = slot_streams * sparse_inputs_stride;

#if BREAKEVEN_VECTOR_BITS == 512

constexpr Words lane_numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// Lanes 16 to 31 are those of `second`.
[[gnu::always_inline]] inline Words picked(Words first, Words second, Words numbers) {
  return Words(_mm512_permutex2var_epi32(__m512i(first), __m512i(numbers), __m512i(second)));
}

// The two streams of a slot take turns with four inputs each.
inline const std::uint8_t* inputs_by_slot(const Pass& pass, std::uint8_t* room) {
  const Words in_turn = lane_numbers / 2 + lane_numbers % 2 * 16;
  for (std::ptrdiff_t slot = 0; slot < pass.streams / 2; ++slot) {
    const std::uint8_t* from = pass.inputs + slot * slot_bytes;
    for (std::ptrdiff_t col = 0; col < pass.cols; col += sizeof(Words)) {
      const auto first = read<Words>(from + col);
      const auto second = read<Words>(from + sparse_inputs_stride + col);
      std::uint8_t* to = room + slot * slot_bytes + 2 * col;
      write(to, picked(first, second, in_turn));
      write(to + sizeof(Words), picked(first, second, in_turn + 8));
    }
  }
  return room;
}

[[gnu::always_inline]] inline Words slot_inputs(const std::uint8_t* inputs) {
  return Words(_mm512_set1_epi64(read<std::int64_t>(inputs)));
}

[[gnu::always_inline]] inline Step slot_weights(const std::int8_t* weights) {
  const Words block = lone_block(weights).vectors[0];
  return {Words(_mm512_permutexvar_epi32(__m512i(lane_numbers / 2), __m512i(block)))};
}

// The rows of one stream of a slot.
[[gnu::always_inline]] inline Step stream_rows(const Step (&groups)[2], int stream) {
  return {picked(groups[0].vectors[0], groups[1].vectors[0], 2 * lane_numbers + stream)};
}

#else

inline const std::uint8_t* inputs_by_slot(const Pass& pass, std::uint8_t* /*room*/) {
  return pass.inputs;
}

[[gnu::always_inline]] inline Words slot_inputs(const std::uint8_t* inputs) {
  return repeated(inputs);
}

[[gnu::always_inline]] inline Step slot_weights(const std::int8_t* weights) {
  return whole_step(weights);
}

[[gnu::always_inline]] inline Step stream_rows(const Step (&groups)[1], int /*stream*/) {
  return groups[0];
}

#endif

template <int slots>
void slots_pass(const Pass& shared) {
  Pass pass = shared;  // which no store to `out` can change
  pass.scale = nullptr;
  alignas(line_bytes) std::uint8_t room[slot_streams > 1 ? slots * slot_bytes : 1];
  const std::uint8_t* inputs = inputs_by_slot(shared, room);
  const std::int8_t* weights = pass.weights;
  const int* idx = pass.idx;
  Step stored[slots][step_blocks] = {};
  for (std::ptrdiff_t row = 0; row < pass.rows; row += step_blocks * group_rows) {
    const int groups = std::min(step_blocks, parts_of(pass.rows - row, group_rows));
    for (int g = 0; g < groups; ++g) {
      Step sums[slots] = {};
      const int count = *idx++;
      for (const int* end = idx + count; idx != end; ++idx, weights += block_bytes) {
        const Step block = slot_weights(weights);
        const std::uint8_t* first = inputs + std::ptrdiff_t{*idx} * slot_streams;
        BREAKEVEN_UNROLL
        for (int slot = 0; slot < slots; ++slot) {
          sums[slot].add(slot_inputs(first + slot * slot_bytes), block);
        }
      }
      BREAKEVEN_UNROLL
      for (int slot = 0; slot < slots; ++slot) stored[slot][g] = sums[slot];
    }
    float* out = pass.out;
#pragma GCC unroll 1
    for (int slot = 0; slot < slots; ++slot) {
      for (int s = 0; s < slot_streams; ++s, out += pass.out_stride) {
        finish(pass, out, row, stream_rows(stored[slot], s).vectors);
      }
    }
  }
}

// The streams from `first` on, ever fewer at a time. Returns the first that is left over.
template <int slots = most_slots>
std::ptrdiff_t sparse_tiles(const Pass& whole, const float* x, const Streams& streams,
                            std::ptrdiff_t first = 0) {
  Pass pass = whole;
  pass.streams = slots * slot_streams;
  for (; first + pass.streams <= streams.count; first += pass.streams) {
    pass.out = whole.out + first * streams.out_stride;
    run_pass(pass, x + first * streams.x_stride, streams.x_stride, slots_pass<slots>);
  }
  if constexpr (slots > 2) return sparse_tiles<slots / 2>(whole, x, streams, first);
  return first;
}

template <bool large_pairs>
void sparse_batch(float* out, const void* weights, int rows, int cols, const int* idx,
                  const float* x, const Streams& streams) {
  alignas(line_bytes) std::uint8_t inputs[most_slots * slot_bytes];
  Pass pass = whole_pass<large_pairs>(out, weights, idx, nullptr, rows, cols, inputs);
  pass.inputs_stride = sparse_inputs_stride;
  pass.out_stride = streams.out_stride;
  const std::ptrdiff_t done = cols <= sparse_batch_cols ? sparse_tiles(pass, x, streams) : 0;
  for (std::ptrdiff_t s = done; s < streams.count; ++s) {
    sparse<large_pairs>(out + s * streams.out_stride, weights, rows, cols, idx,
                        x + s * streams.x_stride);
  }
}

}  // namespace
}  // namespace breakeven
