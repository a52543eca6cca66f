// A stand-in for the CUDA headers, which take most of a small file's compile time.
#pragma once
#pragma clang system_header

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __align__(n) __attribute__((aligned(n)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __forceinline__ __inline__ __attribute__((always_inline))

typedef __SIZE_TYPE__ size_t;

struct uint3 {
  unsigned x, y, z;
};
struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
};

#define VECTORS(name, T)                                                                           \
  struct __align__(8) name##2 { T x, y; };                                                         \
  struct __align__(16) name##4 { T x, y, z, w; };                                                  \
  __host__ __device__ inline name##2 make_##name##2(T x, T y) { return {x, y}; }                   \
  __host__ __device__ inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(int, int)
VECTORS(uint, unsigned)
VECTORS(float, float)
#undef VECTORS

#include <__clang_cuda_builtin_vars.h>

typedef struct CUstream_st *cudaStream_t;
enum cudaError { cudaSuccess };
typedef cudaError cudaError_t;
extern "C" {
int cudaConfigureCall(dim3 grid, dim3 block, size_t bytes = 0, cudaStream_t stream = 0);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t bytes = 0, void *stream = 0);
cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t bytes, cudaStream_t stream);
__device__ int printf(const char *format, ...);
}

#define DEVICE static __device__ __forceinline__
DEVICE void *memcpy(void *to, const void *from, size_t n) { return __builtin_memcpy(to, from, n); }
DEVICE void *memset(void *to, int byte, size_t n) { return __builtin_memset(to, byte, n); }
DEVICE void __trap() { __builtin_trap(); }
DEVICE void __syncwarp(unsigned mask = ~0U) { __nvvm_bar_warp_sync(mask); }
DEVICE int __syncthreads_or(int vote) { return __nvvm_bar0_or(vote); }
DEVICE int __syncthreads_and(int vote) { return __nvvm_bar0_and(vote); }
DEVICE int __syncthreads_count(int vote) { return __nvvm_bar0_popc(vote); }
DEVICE unsigned __ballot_sync(unsigned mask, int vote) {
  return __nvvm_vote_ballot_sync(mask, vote);
}
DEVICE int __shfl_sync(unsigned mask, int value, int lane) {
  return __nvvm_shfl_sync_idx_i32(mask, value, lane, 31);
}
DEVICE float __shfl_down_sync(unsigned mask, float value, int delta) {
  return __nvvm_shfl_sync_down_f32(mask, value, delta, 31);
}
DEVICE float __shfl_xor_sync(unsigned mask, float value, int lanes) {
  return __nvvm_shfl_sync_bfly_f32(mask, value, lanes, 31);
}
DEVICE int atomicAdd(int *at, int value) { return __nvvm_atom_add_gen_i(at, value); }
DEVICE unsigned atomicAdd(unsigned *at, unsigned value) { return atomicAdd((int *)at, (int)value); }
DEVICE float atomicAdd(float *at, float value) { return __nvvm_atom_add_gen_f(at, value); }
DEVICE int atomicMax(int *at, int value) { return __nvvm_atom_max_gen_i(at, value); }
DEVICE int atomicExch(int *at, int value) { return __nvvm_atom_xchg_gen_i(at, value); }
DEVICE int atomicCAS(int *at, int old, int value) { return __nvvm_atom_cas_gen_i(at, old, value); }
DEVICE size_t __cvta_generic_to_shared(const void *at) {
  return (size_t)(__attribute__((address_space(3))) const void *)at;
}
DEVICE void *__cvta_shared_to_generic(size_t at) {
  return (void *)(__attribute__((address_space(3))) void *)at;
}
DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
DEVICE int min(int a, int b) { return a < b ? a : b; }
DEVICE int max(int a, int b) { return a < b ? b : a; }
DEVICE float fminf(float a, float b) { return __builtin_fminf(a, b); }
DEVICE float fmaxf(float a, float b) { return __builtin_fmaxf(a, b); }
#undef DEVICE
