// Kernels that measure the device and the bus, and compute nothing.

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
