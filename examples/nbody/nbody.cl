// One step of n bodies under gravity, in two kernels. A position's w is the body's mass.
//   breakeven time-kernel nbody.cl nbody.c --kernel accelerate,move --function nbody --steps 10
//     --value dt=0.001 --sizes 16..4K
#define SOFTENING 0.01f

kernel void accelerate(global float4* velocity, global const float4* position, float dt, int n) {
  const int i = get_global_id(0);
  const float3 own = position[i].xyz;
  float3 pull = 0;
  for (int j = 0; j < n; ++j) {
    const float4 other = position[j];
    const float3 gap = other.xyz - own;
    const float inverse = rsqrt(dot(gap, gap) + SOFTENING);
    pull += other.w * inverse * inverse * inverse * gap;
  }
  velocity[i].xyz += dt * pull;
}

kernel void move(global float4* position, global const float4* velocity, float dt) {
  const int i = get_global_id(0);
  position[i].xyz += dt * velocity[i].xyz;
}
