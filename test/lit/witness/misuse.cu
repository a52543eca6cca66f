// Faults that only runs find: addresses off their alignment, wrong masks, and the barriers of a
// kernel without shared memory.
// RUN: %smem -fplugin-arg-smem-audit %verify -Xclang -verify-ignore-unexpected=note %s
#define X threadIdx.x
#define KERNEL(name, threads) static __global__ void name(float *); void run_##name(float *io) { name<<<1, threads>>>(io); } static __global__ void name(float *io)
struct alignas(16) Four { float x, y, z, w; };

template <int Pitch> static __device__ Four row_start(float *tile) {
  return *(Four *)&tile[X * Pitch]; // expected-warning {{is not aligned to 16 bytes [smem-misaligned]}}
}
template <int Pitch> static __device__ void transpose(float *io) {
  alignas(16) __shared__ float tile[32 * Pitch];
  for (int i = 0; i < 32; i++) tile[i * Pitch + X] = io[i];
  __syncthreads();
  ((Four *)io)[X] = row_start<Pitch>(tile);
}
KERNEL(padded_by_one, 32) { transpose<33>(io); }

KERNEL(padded_by_four, 32) {
  __shared__ Four tile[32 * 9];
  for (int i = 0; i < 32; i++) ((float *)tile)[i * 36 + X] = io[i];
  __syncthreads();
  ((Four *)io)[X] = *(Four *)&((float *)tile)[X * 36];
}

#define CAST(name, pitch, read)                                                                    \
  KERNEL(name, 32) {                                                                               \
    alignas(16) __shared__ float tile[32][pitch];                                                  \
    for (int i = 0; i < 32; i++) tile[i][X] = io[i];                                               \
    __syncthreads();                                                                               \
    ((Four *)io)[X] = read;                                                                        \
  }
CAST(cast_of_a_pointer, 33, *(Four *)&tile[X][0])                  // expected-warning {{[smem-misaligned]}}
CAST(cast_of_a_reference, 33, reinterpret_cast<Four &>(tile[X][0])) // expected-warning {{[smem-misaligned]}}
CAST(aligned_pointer, 36, *(Four *)&tile[X][0])
CAST(aligned_reference, 36, reinterpret_cast<Four &>(tile[X][0]))

KERNEL(omits_caller, 32) {
  io[X] = __shfl_sync(0xffff, (int)io[X], 0); // expected-warning {{omits a lane that makes it [smem-mask]}}
}

KERNEL(names_absent_lanes, 32) {
  if (X < 16) io[X] = __shfl_sync(~0u, (int)io[X], 0); // expected-warning {{names a lane that never makes it [smem-mask]}}
  __syncthreads();
}

KERNEL(half_mask, 32) {
  if (X < 16) io[X] = __shfl_sync(0xffff, (int)io[X], 0);
  __syncthreads();
}

KERNEL(others_have_left, 32) {
  if (X >= 16) return;
  io[X] = __shfl_sync(~0u, (int)io[X], 0);
}

KERNEL(two_barriers, 64) {
  if (X < 32) {
    io[X] = 1;
    __syncthreads(); // expected-warning {{[smem-divergence]}}
  } else {
    __syncthreads();
    io[X] = io[X - 32];
  }
}

KERNEL(one_barrier, 64) {
  if (X < 32) io[X] = 1;
  __syncthreads();
  if (X >= 32) io[X] = io[X - 32];
}
