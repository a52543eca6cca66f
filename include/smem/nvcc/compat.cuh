// What code written for nvcc expects and Clang lacks. `smem check` puts this before each file. It
// is not for code that runs: managed variables and cache hints lose their meaning here.
#pragma once
#pragma clang system_header

// nvcc includes these in every file.
#include <assert.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <time.h>

#include "builtins.cuh"

// Cooperative groups offer clusters only to nvcc, unless told that the intrinsics are there.
#ifndef _CG_CLUSTER_INTRINSICS_AVAILABLE
#define _CG_CLUSTER_INTRINSICS_AVAILABLE
#endif

// Clang has no managed variables for CUDA. For a kernel, one is like any variable in global memory.
#undef __managed__
#define __managed__ __device__

// nvcc accepts a shared object whose class has a constructor, such as cuda::barrier.
#if __has_attribute(smem_nvcc_shared)
#undef __shared__
#define __shared__ __attribute__((smem_nvcc_shared))
#endif

// The plugin reads launches by this annotation. A second triple is the cluster's shape.
#define SMEM_TRIPLE_(x, y, z) x, y, z
#define SMEM_BLOCK_SIZE_(block, ...)                                                               \
  __attribute__((annotate("nvcc.block_size", SMEM_TRIPLE_ block)))
#undef __block_size__
#define __block_size__(...) SMEM_BLOCK_SIZE_(__VA_ARGS__, )

// Clang declares these for device code only.
#define SMEM_HOST_ORDER_(prefix, A, B)                                                             \
  static inline __host__ auto prefix##min(A a, B b) -> decltype(a + b) { return a < b ? a : b; }   \
  static inline __host__ auto prefix##max(A a, B b) -> decltype(a + b) { return a > b ? a : b; }
#define SMEM_HOST_ORDERS_(A, B)                                                                    \
  SMEM_HOST_ORDER_(, A, A)                                                                         \
  SMEM_HOST_ORDER_(, A, B)                                                                         \
  SMEM_HOST_ORDER_(, B, A)                                                                         \
  SMEM_HOST_ORDER_(, B, B)
SMEM_HOST_ORDERS_(int, unsigned)
SMEM_HOST_ORDERS_(long, unsigned long)
SMEM_HOST_ORDERS_(long long, unsigned long long)
SMEM_HOST_ORDERS_(float, double)
SMEM_HOST_ORDER_(u, unsigned, unsigned)
SMEM_HOST_ORDER_(ll, long long, long long)
SMEM_HOST_ORDER_(ull, unsigned long long, unsigned long long)
#undef SMEM_HOST_ORDERS_
#undef SMEM_HOST_ORDER_

// Loads and stores with a cache hint, here without it. As templates, they yield to any overload
// that Clang or the toolkit has.
template <class T> struct __smem_not_deduced {
  typedef T type;
};

#define SMEM_HINTED_LOAD_(name)                                                                    \
  template <class T> static inline __device__ T name(const T *from) { return *from; }
#define SMEM_HINTED_STORE_(name)                                                                   \
  template <class T>                                                                               \
  static inline __device__ void name(T *to, typename __smem_not_deduced<T>::type value) {          \
    *to = value;                                                                                   \
  }
SMEM_HINTED_LOAD_(__ldca)
SMEM_HINTED_LOAD_(__ldcg)
SMEM_HINTED_LOAD_(__ldcs)
SMEM_HINTED_LOAD_(__ldcv)
SMEM_HINTED_LOAD_(__ldlu)
SMEM_HINTED_STORE_(__stcg)
SMEM_HINTED_STORE_(__stcs)
SMEM_HINTED_STORE_(__stwb)
SMEM_HINTED_STORE_(__stwt)
#undef SMEM_HINTED_LOAD_
#undef SMEM_HINTED_STORE_

// Arithmetic that is newer than Clang's headers. Rounding may differ, which no proof relies on.
template <class = void> static inline __device__ float __tanhf(float x) { return tanhf(x); }

#define SMEM_PAIRED_(mode)                                                                         \
  template <class = void> static inline __device__ float2 __fadd2_##mode(float2 a, float2 b) {     \
    return {__fadd_##mode(a.x, b.x), __fadd_##mode(a.y, b.y)};                                     \
  }                                                                                                \
  template <class = void> static inline __device__ float2 __fmul2_##mode(float2 a, float2 b) {     \
    return {__fmul_##mode(a.x, b.x), __fmul_##mode(a.y, b.y)};                                     \
  }                                                                                                \
  template <class = void>                                                                          \
  static inline __device__ float2 __ffma2_##mode(float2 a, float2 b, float2 c) {                   \
    return {__fmaf_##mode(a.x, b.x, c.x), __fmaf_##mode(a.y, b.y, c.y)};                           \
  }
SMEM_PAIRED_(rn)
SMEM_PAIRED_(rz)
SMEM_PAIRED_(ru)
SMEM_PAIRED_(rd)
#undef SMEM_PAIRED_

// For `h = {}` with a half2, nvcc picks the class's own assignment, and Clang finds several.
// `smem check` then writes `h->*__smem_own_type() = {}`.
struct __smem_own_type {};
template <class T> struct __smem_assignment {
  T &to;
  explicit __host__ __device__ __smem_assignment(T &to) : to(to) {}
  __host__ __device__ T &operator=(const T &value) const { return to = value; }
};
template <class T> __host__ __device__ __smem_assignment<T> operator->*(T &to, __smem_own_type) {
  return __smem_assignment<T>(to);
}

// CCCL's host code asserts on these traits of nvcc's. To Clang each lambda is an ordinary one.
#ifndef __CUDA_ARCH__
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false
#endif

#include "identity.cuh"
