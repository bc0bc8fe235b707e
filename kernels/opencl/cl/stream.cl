// What the frame's kernels share. The structs are those of kernels/lpcnet/frame.h.

// Every multiply-add is written out, so that a stream gets the same bits in any launch shape.
#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))

#define FRAME_SAMPLES 160
#define FEATURES 102
#define CONDITION 128
#define UNITS_A 384
#define UNITS_B 16
#define LPC_ORDER 16
#define LEVELS 256

typedef struct {
  float features[FEATURES];
  float lpc[LPC_ORDER];
  float sharpening;
  uint seed;
} FrameInput;

typedef struct {
  int signal_level;
  int prediction_level;
  int excitation;
  float probabilities[LEVELS];
} SampleTrace;

typedef struct {
  SampleTrace samples[FRAME_SAMPLES];
  float state_a[UNITS_A];
  float state_b[UNITS_B];
} FrameTrace;

// What the device keeps of a stream: 66 lines of 128 bytes. All zeros is the starting state.
typedef struct {
  // The frame's share of both GRUs' inputs, from frame_network to frame_samples.
  float inputs[3 * UNITS_A + 3 * UNITS_B];
  float state_a[UNITS_A];
  float state_b[UNITS_B];
  float history[LPC_ORDER];
  float conv1_past[2 * FEATURES];
  float conv2_past[2 * CONDITION];
  int excitation_from_middle;
  int unused[35];
} Stream;

// runtime/measured.h decides these three.
#if NATIVE_RECIP
#define RECIP native_recip
#else
#define RECIP(x) (1.0f / (x))
#endif
#if NATIVE_EXP2
#define EXP2 native_exp2
#else
#define EXP2 exp2
#endif
#if HARDWARE_FMA
#define FMA fma
#else
#define FMA(a, b, c) ((a) * (b) + (c))
#endif

#define LOG2_E 1.44269504f

// Macros, since OpenCL C has no templates. An infinite exponential gives the right limit.
#define SIGMOID(x) RECIP(1.0f + EXP2((x) * -LOG2_E))
#define TANH(x) (1.0f - 2.0f * RECIP(1.0f + EXP2((x) * (2 * LOG2_E))))
