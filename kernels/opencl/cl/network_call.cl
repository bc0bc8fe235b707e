// One of the calls in a launch, and the names that each of their weight formats defines anew. The
// host defines OWN before each format, to put that format's number after a name. EACH_FORMAT
// applies a macro to the numbers of all FORMATS. FINDS_RANGES is 1 where a range is not stated.

typedef struct {
  ulong weights_at;       // in floats
  int bias_at, index_at;  // in floats from there; a dense layer has no index
  int rows, cols, items;  // `items` is one stream's own batch
  int slices;
  int passed;  // the length of the next call's input
  int curve;
  float low, high;
  int format, is_quantised;
  float reciprocal;  // by which a quantised input with a stated range is multiplied
  int ranges_at;     // without one: where in local memory each item's range is found; otherwise 0
} Call;

#define HAS_FORMAT(call, number) (FORMATS == 1 || (call)->format == number)

#define Weight OWN(Weight)
#define Quad OWN(Quad)
#define widen OWN(widen)
#define Word OWN(Word)
#define Word4 OWN(Word4)
#define Words OWN(Words)
#define add_rows OWN(add_rows)
#define accumulated OWN(accumulated)
#define add_quad OWN(add_quad)
#define value_of OWN(value_of)
#define Walk OWN(Walk)
#define add_steps OWN(add_steps)
#define add_walk OWN(add_walk)
#define multiply OWN(multiply)
#define total OWN(total)
