// y = a * x + y: one multiply-add for every 12 bytes that cross the bus.
//   breakeven time-kernel saxpy.cl saxpy.c --value a=0.5
kernel void saxpy(global float* y, global const float* x, float a, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] += a * x[i];
}
