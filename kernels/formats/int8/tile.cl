// 32 rows by 32 streams on NVIDIA's int8 matrix instruction. Built only where
// multiply_samples has given right sums with it.
#define HAS_TILES

#if INPUT_OFFSET != 0
#define TILE_INSTRUCTION "mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32"
#else
#define TILE_INSTRUCTION "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32"
#endif

// The instruction does not mind which 16 rows and 8 streams it gets. So it takes two rows of each
// quad and one stream of each pack, and both operands are loaded as they lie.
#define ADD_TILE(sum, row, other_row, stream)                                            \
  asm volatile(TILE_INSTRUCTION                                                          \
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "                         \
               "{%0, %1, %2, %3};"                                                       \
               : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])                  \
               : "r"(w[0].row), "r"(w[0].other_row), "r"(w[1].row), "r"(w[1].other_row), \
                 "r"(x[0].stream), "r"(x[1].stream));
#define ADD_TILES(stream, s) ADD_TILE(parts[s], x, y, stream) ADD_TILE((parts[s] + 4), z, w, stream)

// All 32 work-items of a warp call it together. Item i gives the steps of quad i / 4 and of pack
// i / 4. It gets, for each row of that quad, the sums of the packs 2 (i % 4) and the next.
INLINE void multiply_tile(uint4* sums, global const uint4* quad, global const uint4* pack,
                          int steps) {
  uint parts[4][8] = {0};
#pragma unroll 4
  for (int first = 0; first < steps; first += 8) {
    uint4 w[2], x[2];
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int step = first + 4 * i + get_local_id(0) % 4;
      // Without a branch, since the whole warp must reach the instruction together.
      w[i] = quad[min(step, steps - 1)] & (uint4)(step < steps ? ~0U : 0);
      x[i] = pack[min(step, steps - 1)];
    }
    ADD_TILES(x, 0) ADD_TILES(y, 1) ADD_TILES(z, 2) ADD_TILES(w, 3)
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) sums[i] = (uint4)(parts[0][i], parts[1][i], parts[2][i], parts[3][i]);
}

#ifdef PROBE
// One warp takes 16 runs of `steps` as quads and packs, and writes its sums after them.
kernel void multiply_samples(global uint4* values, int steps) {
  global const uint4* quad = values + get_local_id(0) / 4 * steps;
  uint4 sums[8];
  multiply_tile(sums, quad, quad + 8 * steps, steps);
  for (int i = 0; i < 8; ++i) values[16 * steps + 8 * get_local_id(0) + i] = sums[i];
}
#endif
