// The CPU version of nbody.cl. Only with -ffast-math may a compiler reorder the inner loop's sums.
#include <math.h>

#define SOFTENING 0.01f

typedef struct {
  float x, y, z, w;
} float4;

void nbody(float4* restrict position, float4* restrict velocity, float dt, int n) {
  for (int i = 0; i < n; ++i) {
    float pull_x = 0, pull_y = 0, pull_z = 0;
    for (int j = 0; j < n; ++j) {
      const float x = position[j].x - position[i].x;
      const float y = position[j].y - position[i].y;
      const float z = position[j].z - position[i].z;
      const float inverse = 1 / sqrtf(x * x + y * y + z * z + SOFTENING);
      const float strength = position[j].w * inverse * inverse * inverse;
      pull_x += strength * x;
      pull_y += strength * y;
      pull_z += strength * z;
    }
    velocity[i].x += dt * pull_x;
    velocity[i].y += dt * pull_y;
    velocity[i].z += dt * pull_z;
  }
  for (int i = 0; i < n; ++i) {
    position[i].x += dt * velocity[i].x;
    position[i].y += dt * velocity[i].y;
    position[i].z += dt * velocity[i].z;
  }
}
