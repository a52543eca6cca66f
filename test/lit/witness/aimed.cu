// Faults that only inputs aimed at the kernel's own tests show, each beside a kernel that those
// inputs must not accuse.
// RUN: %smem -fplugin-arg-smem-audit -fplugin-arg-smem-allow=unproven,assumes,uninit %verify \
// RUN:   -Xclang -verify-ignore-unexpected=note %s

#include <smem/smem.cuh>

#define T threadIdx.x

SMEM_BLOCK(64) __global__ void late_iteration(float *io, unsigned n) {
  __shared__ float s[64];
  float sum = 0;
  for (unsigned k = 0; k < n; k++) {
    s[T] = io[k]; // expected-warning {{[smem-race]}}
    __syncthreads();
    sum += s[63 - T]; // expected-note {{, when n = }}
    if (k < 1500) __syncthreads();
  }
  io[T] = sum;
}

SMEM_BLOCK(64) __global__ void sentinel(float *io, const float *bias) {
  __shared__ float s[64];
  s[T] = io[T]; // expected-note {{when bias is the address -1}}
  if (bias != reinterpret_cast<const float *>(-1)) __syncthreads();
  io[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}

SMEM_BLOCK(64) __global__ void one_thread_finds(float *io, const unsigned *keys) {
  __shared__ int found;
  if (T == 0) found = 0;
  __syncthreads();
  if ((keys[T] ^ keys[T + 64]) == 0x5eed) found = 1; // NOLINT(smem-race, smem-same-value)
  if (!found) __syncthreads();                       // expected-warning {{[smem-divergence]}}
  io[T] = 0; // expected-note {{thread (63,0,0) loads 24301 on line}}
}

__global__ void flag_of_the_grid(int *found, const int *in, int *out) {
  __shared__ int s[64];
  if (!*found) {
    s[T] = in[T];
    __syncthreads(); // expected-warning {{[smem-divergence]}}
    if (s[63 - T] == 42) *found = 1;
  }
  out[T] = 0; // expected-note {{block (1,0,0) changes a flag in global memory from 0}}
}

__global__ void flag_of_one_block(int *found, const int *in, int *out) {
  __shared__ int s[64];
  if (!*found) {
    s[T] = in[T];
    __syncthreads();
    if (s[63 - T] == 42) *found = 1;
  }
  out[T] = 0;
}

__global__ void flag_for_each_block(int *found, const int *in, int *out) {
  __shared__ int s[64];
  if (!found[blockIdx.x]) {
    s[T] = in[T];
    __syncthreads();
    if (s[63 - T] == 42) found[blockIdx.x] = 1;
  }
  out[T] = 0;
}

// No block ever changes the flag's value.
__global__ void flag_is_only_kept(int *found, const int *in, int *out) {
  __shared__ int s[64];
  if (!*found) {
    s[T] = in[T];
    __syncthreads();
    if (s[63 - T] == 42) *found = 0;
  }
  out[T] = 0;
}

void launch(int *found, const int *in, int *out) {
  flag_of_the_grid<<<8, 64>>>(found, in, out);
  flag_of_one_block<<<1, 64>>>(found, in, out);
  flag_for_each_block<<<8, 64>>>(found, in, out);
  flag_is_only_kept<<<8, 64>>>(found, in, out);
}

// Every index that is loaded overruns the table, which says nothing of the race.
SMEM_BLOCK(64) __global__ void beside_an_overrun(float *io, const unsigned *index) {
  __shared__ float table[64], s[64];
  s[T] = io[T];
  io[T + 64] = table[index[T] * 2 + 1001];
  io[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}

SMEM_BLOCK(64) __global__ void outside_both_chunks(float *io, bool back) {
  SMEM_SHARED float s[512];
  SMEM_CHUNK(2) float *mine = &s[4 * T];
  if (back) mine = &s[256 + 4 * T];
  mine[3] = io[T]; // expected-error {{[smem-bounds]}}
}

SMEM_BLOCK(64) __global__ void outside_both_objects(float *io, bool small) {
  SMEM_SHARED float a[4], b[8];
  if (T == 0) (small ? a : b)[8] = io[0]; // expected-error {{[smem-bounds]}}
}

// Only one choice overruns, which is for the run-time check to catch.
SMEM_BLOCK(64) __global__ void outside_one_object(float *io, bool small) {
  SMEM_SHARED float a[4], b[8];
  if (T == 0) (small ? a : b)[5] = io[0];
}

SMEM_BLOCK(64) __global__ void half_release(float *io) {
  SMEM_SHARED float s[64];
  s[T] = io[T];
  __syncthreads();
  // expected-note@+1 {{thread (32,0,0) returns without}}
  if (T < 32) smem::release(s); // expected-error {{[smem-uniform]}}
}

SMEM_BLOCK(64) __global__ void release_by_those_left(float *io) {
  SMEM_SHARED float s[64];
  if (T >= 32) return;
  s[T] = io[T];
  __syncthreads();
  smem::release(s);
}

// The arrival is made when the copy lands, by when the mbarrier's bytes may be another object's.
SMEM_BLOCK(64) __global__ void arrival_after_release(const float *in) {
  SMEM_SHARED unsigned long long ready;
  SMEM_SHARED float staged[64];
  const unsigned at = __cvta_generic_to_shared(&ready), to = __cvta_generic_to_shared(&staged[T]);
  if (T == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(at) : "memory");
  __syncthreads();
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(in + T) : "memory");
  // expected-error@+1 {{[smem-released]}}
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(at) : "memory");
  smem::release(ready);
  __syncthreads();
}

// Only a matrix with a positive diagonal and nothing beside it gets as far as the race.
struct Complex {
  double re, im;
};
SMEM_BLOCK(64) __global__ void after_factoring(const Complex *a, int pitch, const int *status, double *out) {
  __shared__ Complex s[64];
  if (*status) return;
  s[T] = a[T * pitch + T];
  if (!(s[T].re > 0) || a[T * pitch + T + 1].re != 0) return;
  // expected-warning@+1 {{[smem-race]}}
  out[T] = s[63 - T].re;
}
void launch_factoring(const Complex *a, int pitch, const int *status, double *out) {
  after_factoring<<<1, 64>>>(a, pitch, status, out);
}

// With more than 64 items to a row, the rows collide, and the last one also overruns if the loaded
// count lets it run. The rows store different data.
__global__ void few_rows(const float4 *in, const unsigned *counts, float *out, unsigned items, unsigned most,
                         unsigned frames, unsigned copies) {
  __shared__ float4 s[4][64];
  const unsigned row = blockIdx.x * 4 + T / items, frame = row / most;
  if (frame >= frames || row % most >= (counts[frame] > most ? most : counts[frame])) return;
  // expected-warning@+1 {{[smem-race]}}
  s[T / items][T % items] = in[T];
  __syncthreads();
  for (unsigned i = 0; i < copies; i++) out[T * copies + i] = s[T / items][0].x;
}
void launch_rows(const float4 *in, const unsigned *counts, float *out, unsigned items, unsigned most,
                 unsigned frames, unsigned copies) {
  few_rows<<<(frames * most + 3) / 4, 4 * items>>>(in, counts, out, items, most, frames, copies);
}

void launch_late(float *io, unsigned n) { late_iteration<<<1, 64>>>(io, n); }
