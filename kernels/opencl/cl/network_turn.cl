// What a cooperative launch knows of one call. Built after network_call.cl.

typedef struct {
  Call call;  // its `slices` are the work-items that split the steps of a quad
  int steps, block_quads;
  int quads_each;      // of a group, counted over all items
  int given;           // the values that the call before hands over, which are repeated to fit
  int from_at, to_at;  // in a stream's ring of words
  int takes_local, gives_local;  // where one group has both calls, it needs no words
  int repeats;  // further calls of this layer, between two others of it, that need no words
} Turn;

// One work-item's way through the steps of four rows, which for a sparse layer are its blocks.
typedef struct {
  global const float* weights;
  global const int* columns;  // null for a dense layer
  int first, stride;          // in Quads
  int steps, depth;
  int input_at;  // in local memory
} Share;

// Local memory has a call's input as floats, then a zero, and then a quantised call's bytes.
#define ZERO_AT (MOST_FLOATS + 3)
#define BYTES_AT (ZERO_AT + 1)

// Weights of any format in registers, and where their inputs are. Past the end, both are zero.
typedef struct {
  uint4 bits[AHEAD];
  int places[AHEAD];
} Held;

#define fetch OWN(fetch)
#define add_held OWN(add_held)
