// The network that runs once a frame. Built after stream.cl. A work-group takes eight streams
// through all layers, each work-item holding one row for all eight.

// A layer is its bias and then its columns.
INLINE float8 layer_row(global const float* layer, int rows, int cols, int row,
                        local const float8* input) {
  float8 sum = layer[row];
#pragma unroll 16
  for (int j = 0; j < cols; ++j) sum = FMA((float8)layer[(j + 1) * rows + row], input[j], sum);
  return sum;
}

// Returns the next layer.
INLINE global const float* tanh_layer(global const float* layer, int cols,
                                      local const float8* input, local float8* output) {
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int row = get_local_id(0); row < CONDITION; row += get_local_size(0)) {
    output[row] = TANH(layer_row(layer, CONDITION, cols, row, input));
  }
  return layer + (cols + 1) * CONDITION;
}

// Puts a convolution's two earlier frames before its newest in `input`, and remembers the last two.
INLINE void shift_past(global float* past, int width, int j, local float* input) {
  input[8 * j] = past[j];
  past[j] = input[8 * (width + j)] = past[width + j];
  past[width + j] = input[8 * (2 * width + j)];
}

// `streams` is padded to whole groups; the spare ones repeat the last input.
kernel void frame_network(global const float* restrict layers, global const FrameInput* inputs,
                          global Stream* streams, int count) {
  local float8 first[3 * FEATURES];
  local float8 second[3 * CONDITION];
  const int first_stream = 8 * get_group_id(0);
  streams += first_stream;

  for (int i = get_local_id(0); i < 8 * FEATURES; i += get_local_size(0)) {
    const int s = i / FEATURES;
    const int j = i % FEATURES;
    local float* input = (local float*)first + s;
    input[8 * (2 * FEATURES + j)] = inputs[min(first_stream + s, count - 1)].features[j];
    shift_past(streams[s].conv1_past, FEATURES, j, input);
  }
  layers = tanh_layer(layers, 3 * FEATURES, first, second + 2 * CONDITION);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_local_id(0); i < 8 * CONDITION; i += get_local_size(0)) {
    const int s = i / CONDITION;
    shift_past(streams[s].conv2_past, CONDITION, i % CONDITION, (local float*)second + s);
  }
  layers = tanh_layer(layers, 3 * CONDITION, second, first);
  layers = tanh_layer(layers, CONDITION, first, second);
  layers = tanh_layer(layers, CONDITION, second, first);
  barrier(CLK_LOCAL_MEM_FENCE);

  // The condition's share of gru_b's input is the same for all samples, so it is computed here.
  const int rows = 3 * UNITS_A + 3 * UNITS_B;
  for (int row = get_local_id(0); row < rows; row += get_local_size(0)) {
    float sums[8];
    vstore8(layer_row(layers, rows, CONDITION, row, first), 0, sums);
#pragma unroll
    for (int s = 0; s < 8; ++s) streams[s].inputs[row] = sums[s];
  }
}
