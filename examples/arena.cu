// For each query, the mass of the particles near it. All particles are staged in dynamic shared
// memory, more than 48 KiB of it. One function describes the slices, for the kernel and the launch.
#include "example.cuh"
#include <smem/smem.cuh>

constexpr int THREADS = 64;

struct Particle {
  float x, y, mass;
};

struct Staging {
  smem::slice<bool> alive;
  smem::slice<Particle> particles;
};

__host__ __device__ Staging carve(smem::arena &arena, unsigned count) {
  return {arena.alloc<bool>(count), arena.alloc<Particle>(count)};
}

SMEM_BLOCK(THREADS)
__global__ void mass_near(const Particle *in, unsigned count, const float2 *queries, float *out) {
  smem::arena arena;
  auto [alive, particles] = carve(arena, count);
  for (unsigned i = threadIdx.x; i < count; i += THREADS) {
    particles[i] = in[i];
    alive[i] = in[i].mass > 2;
  }
  __syncthreads();

  float2 query = queries[threadIdx.x];
  auto masses = particles.field(&Particle::mass);
  float sum = 0;
  for (unsigned i = 0; i < count; i++)
    if (alive[i] && fabsf(particles[i].x - query.x) + fabsf(particles[i].y - query.y) < 4)
      sum += masses[i];
  out[threadIdx.x] = sum;
}

int main() {
  constexpr unsigned count = 4001;
  auto noise = [](size_t i) { return static_cast<float>(example::noise(i)); };
  example::buffer<Particle> in(
      count, [&](size_t i) { return Particle{noise(i), noise(5 * i), noise(11 * i)}; });
  example::buffer<float2> queries(THREADS,
                                  [&](size_t i) { return float2{noise(i), noise(3 * i)}; });
  example::buffer<float> out(THREADS);

  unsigned bytes = smem::dynamic_bytes(carve, count);
  example::check(smem::allow_dynamic_bytes(mass_near, bytes));
  mass_near<<<1, THREADS, bytes>>>(in, count, queries, out);
  example::finish();

  for (int q = 0; q < THREADS; q++) {
    float sum = 0;
    for (unsigned i = 0; i < count; i++)
      if (in[i].mass > 2 && fabsf(in[i].x - queries[q].x) + fabsf(in[i].y - queries[q].y) < 4)
        sum += in[i].mass;
    example::expect("out", q, out[q], sum);
  }
}
