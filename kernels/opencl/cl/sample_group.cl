// What a work-group keeps while it makes a frame's samples, and how its work-items share out the
// work. Built after stream.cl, with STREAMS (of a work-group) and ITEM_STREAMS (of a work-item)
// defined, both multiples of 4, and with PASSES: a work-item does the work of that many, where the
// device cannot have the whole group.
//
// A work-group owns its streams and keeps their states in local memory, so no group waits for
// another. frame/device_network.cpp lays the weights out in the order in which they are read.

#define TILES (STREAMS / ITEM_STREAMS)
#define QUADS (UNITS_A / 4)
#define ITEMS (QUADS * TILES / PASSES)
// gru_a's state is a float4 of streams for each unit, unit 4q + r standing at r * QUADS + q. Two
// spare places put the next four streams on other banks.
#define STATE_PITCH (UNITS_A + 2)
// The levels are summed in 16 chunks of 16.
#define CHUNKS 16
#define BANDS (3 * QUADS / 8)
#define CHUNK_PITCH (CHUNKS + 1)

#define EACH(name, count) _Pragma("unroll") for (int name = 0; name < (count); ++name)
#define EACH_PASS for (int pass = 0; pass < PASSES; ++pass)
#define SHARED_OUT(group, name, count) \
  for (int name = this_item(group); name < (count); name += ITEMS)

typedef struct {
  float4 tables[3][LEVELS][3 * QUADS];
  float4 gru_a_bias[3 * QUADS];
  float4 gru_a_diagonal[3 * QUADS];
  float4 gru_b_input[UNITS_A / 8][QUADS];
  float4 gru_b_recurrent[1 + UNITS_B][UNITS_B];  // the bias, then the columns; z, r, candidate, 0
  float4 dual_fc[2 + UNITS_B][LEVELS / 2];       // the columns, the bias, the factors
  float level_values[LEVELS];
} Network;

// gru_a's sparse matrix, in bands of 32 rows. A step holds four blocks of each half of a band.
typedef struct {
  local const int* band_starts;
  global const float4* weights;
  global const ushort4* offsets;  // of the blocks' columns in the state, in bytes
} Sparse;

typedef struct {
  float4 state_a[STREAMS / 4][STATE_PITCH];
  float4 scratch[STREAMS * LEVELS / 4];  // gru_b's partial inputs, and later the probabilities
  float4 state_b[2][UNITS_B][STREAMS / 4];
  int4 levels[STREAMS];               // of the last sample, the prediction and the last excitation
  float history[LPC_ORDER][STREAMS];  // a ring
  float lpc[LPC_ORDER][STREAMS];
  float chunk_sums[STREAMS][CHUNK_PITCH];
  float chunk_shares[STREAMS][CHUNK_PITCH];
  float sharpening[STREAMS];
  float prediction[STREAMS];
  uint seed[STREAMS];
  float level_values[LEVELS];
  int band_starts[BANDS + 1];
  int zero;
} Group;

// The work-item's number, in a way that the compiler cannot see to be the same for all samples. It
// would otherwise compute every stage's addresses ahead of the loop, and run out of registers.
INLINE int this_item(local const Group* group) { return get_local_id(0) + group->zero; }

// Eight neighbouring work-items read 128 bytes of one stream, and the next eight another stream's.
INLINE int quad_of(int i) { return i % 8 + i / (8 * TILES) * 8; }
INLINE int first_stream_of(int i) { return i / 8 % TILES * ITEM_STREAMS; }
