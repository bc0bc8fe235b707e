// A separable blur of an n x n image, in two kernels. `across` never leaves the device.
//   breakeven time-kernel blur.cl blur.c --kernel rows,columns --function blur --sizes 16..2K
//     --global n,n --length image=n*n --length across=n*n --length blurred=n*n --length weights=31
//     --out blurred --once weights
#define RADIUS 15

kernel void rows(global float* across, global const float* image, constant float* weights, int n) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  if (x >= n || y >= n) return;
  float sum = 0;
  for (int k = -RADIUS; k <= RADIUS; ++k)
    sum += weights[k + RADIUS] * image[y * n + clamp(x + k, 0, n - 1)];
  across[y * n + x] = sum;
}

kernel void columns(global float* blurred, global const float* across, constant float* weights,
                    int n) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  if (x >= n || y >= n) return;
  float sum = 0;
  for (int k = -RADIUS; k <= RADIUS; ++k)
    sum += weights[k + RADIUS] * across[clamp(y + k, 0, n - 1) * n + x];
  blurred[y * n + x] = sum;
}
