// Kernels that measure the device and the bus.

kernel void do_nothing(void) {}

// Reads every word. The work-items' sums add up to the sum of all words.
kernel void sum_words(global const uint4* restrict words, ulong count, global uint* restrict sums) {
  const size_t step = get_global_size(0);
  uint4 sum = 0;
  size_t i = get_global_id(0);
  for (; i + 3 * step < count; i += 4 * step) {
    sum += words[i] + words[i + step] + words[i + 2 * step] + words[i + 3 * step];
  }
  for (; i < count; i += step) sum += words[i];
  sums[get_global_id(0)] = sum.x + sum.y + sum.z + sum.w;
}

// Word i becomes first + i.
kernel void count_into_words(global uint4* words, ulong count, uint first) {
  const size_t i = get_global_id(0);
  if (i < count) words[i] = (uint4)(0, 1, 2, 3) + first + 4 * (uint)i;
}

// Adds 1 to `count` words that are `spacing` apart.
kernel void touch_words(global uint* words, ulong count, ulong spacing) {
  const size_t i = get_global_id(0);
  if (i < count) ++words[i * spacing];
}

kernel void apply_relu(global float4* values, ulong count) {
  const size_t i = get_global_id(0);
  if (i < count) values[i] = fmax(values[i], 0.0f);
}

kernel void apply_sigmoid(global float4* values, ulong count) {
  const size_t i = get_global_id(0);
  if (i < count) values[i] = 1 / (1 + exp(-values[i]));
}

// 256 is `multiply_adds_a_value`.
kernel void apply_multiply_add(global float4* values, ulong count, float factor) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  float4 x = values[i];
#pragma unroll 32
  for (int step = 0; step < 256; ++step) x = mad(x, factor, 1 - factor);
  values[i] = x;
}

kernel void apply_native_functions(global float2* values, ulong count) {
  const size_t i = get_global_id(0);
  if (i < count) values[i] = (float2)(native_recip(values[i].x), native_exp2(values[i].y));
}

// counts[1] becomes the most work-groups that ran at once. Each stays for some hundred round trips
// to memory, which is far longer than a device takes to start all that it has room for.
kernel void count_running_groups(global volatile uint* counts) {
  const bool is_first = get_local_id(0) == 0;
  if (is_first) {
    uint running = atomic_inc(counts) + 1;
    for (int poll = 0; poll < 512 && running < get_num_groups(0); ++poll) {
      running = max(running, atomic_add(counts, 0));
    }
    atomic_max(counts + 1, running);
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (is_first) atomic_dec(counts);
}
