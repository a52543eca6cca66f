// Races that lie past a long loop, or behind a test of floating-point data.
// RUN: %smem -fplugin-arg-smem-audit %verify -Xclang -verify-ignore-unexpected=note %s
#define X threadIdx.x
#define KERNEL(name) static __global__ void name(float *); void run_##name(float *io) { name<<<1, 256>>>(io); } static __global__ void name(float *io)

KERNEL(after_many_trips) {
  __shared__ float s[256];
  float sum = 0;
  for (int i = 0; i < 4000; i++) {
    __syncthreads();
    s[X] = io[X + i];
    __syncthreads();
    sum += s[255 - X];
  }
  s[X] = sum; // expected-warning {{[smem-race]}}
}

// Trips that a shortened run puts side by side share a buffer, though neighbours do not.
KERNEL(neighbouring_trips_differ) {
  __shared__ float s[2][256], last[256];
  float sum = 0;
  for (int i = 0; i < 1501; i++) {
    s[i % 2][X] = io[X + i];
    __syncthreads();
    sum += s[i % 2][255 - X];
  }
  last[X] = sum;
  io[X] = last[255 - X]; // expected-warning {{[smem-race]}}
}

KERNEL(behind_a_threshold) {
  __shared__ float s[256];
  const float x = io[X];
  s[X] = x;
  if (x < 0.4f && x > 0.25f) io[X] = s[255 - X]; // expected-warning {{[smem-race]}}
}

// A copy that is in flight when trips are left out has landed by the time that they are over.
KERNEL(after_many_copies) {
  __shared__ float s[2][256], last[256];
  float sum = 0;
  for (int i = 0; i < 4001; i++) {
    const unsigned to = (unsigned)__cvta_generic_to_shared(&s[i % 2][X]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(io + X + i) : "memory");
    asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    if (i) sum += s[(i + 1) % 2][255 - X];
    __syncthreads();
  }
  last[X] = sum;
  io[X] = last[255 - X]; // expected-warning {{[smem-race]}}
}
