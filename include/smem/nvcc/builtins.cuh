// The functions that are built into nvcc, or that the toolkit declares only for it.
#pragma once
#pragma clang system_header

// The toolkit's headers call these, and nothing defines them.
extern "C" {
inline __device__ unsigned short __nv_bswap16_impl(unsigned short x) {
  return __builtin_bswap16(x);
}
inline __device__ unsigned __nv_bswap32_impl(unsigned x) { return __builtin_bswap32(x); }
inline __device__ unsigned long long __nv_bswap64_impl(unsigned long long x) {
  return __builtin_bswap64(x);
}
inline __device__ unsigned __nv_isGridConstant_impl(const void *pointer) {
  unsigned answer;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(answer)
      : "l"(pointer));
  return answer;
}
}

// Clang takes the toolkit's for the device alone.
template <class = void> inline __host__ unsigned short __nv_bswap16(unsigned short x) {
  return __builtin_bswap16(x);
}
template <class = void> inline __host__ unsigned __nv_bswap32(unsigned x) {
  return __builtin_bswap32(x);
}
template <class = void> inline __host__ unsigned long long __nv_bswap64(unsigned long long x) {
  return __builtin_bswap64(x);
}

// A kernel with __block_size__ is launched with its grid alone.
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3 = 1, size_t, void *);

// The proof knows no more of a block from the heap than that it is not shared memory.
template <class = void>
static inline __device__ void *__nv_aligned_device_malloc(size_t size, size_t) {
  return malloc(size);
}

// Atomics of 128 bits.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && !defined(__NV_DISABLE_128_ATOMICS)
template <class T, bool = sizeof(T) == 16 && alignof(T) >= 16> struct __smem_wide {};
template <class T> struct __smem_wide<T, true> {
  typedef T type;
  unsigned long long low, high;
  __device__ static __smem_wide of(const T &value) {
    return __builtin_bit_cast(__smem_wide, value);
  }
};

#define SMEM_WIDE_ATOMICS_(suffix, scope)                                                          \
  template <class T>                                                                               \
  static inline __device__ typename __smem_wide<T>::type atomicExch##suffix(T *at, T value) {      \
    __smem_wide<T> old, given = __smem_wide<T>::of(value);                                         \
    asm volatile("{ .reg .b128 old, given; mov.b128 given, {%3, %4};"                              \
                 "atom" scope ".exch.b128 old, [%2], given; mov.b128 {%0, %1}, old; }"             \
                 : "=l"(old.low), "=l"(old.high)                                                   \
                 : "l"(at), "l"(given.low), "l"(given.high)                                        \
                 : "memory");                                                                      \
    return __builtin_bit_cast(T, old);                                                             \
  }                                                                                                \
  template <class T>                                                                               \
  static inline __device__ typename __smem_wide<T>::type atomicCAS##suffix(T *at, T compare,       \
                                                                           T value) {              \
    __smem_wide<T> old, wanted = __smem_wide<T>::of(compare), given = __smem_wide<T>::of(value);   \
    asm volatile("{ .reg .b128 old, wanted, given;"                                                \
                 "mov.b128 wanted, {%3, %4}; mov.b128 given, {%5, %6};"                            \
                 "atom" scope ".cas.b128 old, [%2], wanted, given; mov.b128 {%0, %1}, old; }"      \
                 : "=l"(old.low), "=l"(old.high)                                                   \
                 : "l"(at), "l"(wanted.low), "l"(wanted.high), "l"(given.low), "l"(given.high)     \
                 : "memory");                                                                      \
    return __builtin_bit_cast(T, old);                                                             \
  }
SMEM_WIDE_ATOMICS_(, "")
SMEM_WIDE_ATOMICS_(_block, ".cta")
SMEM_WIDE_ATOMICS_(_system, ".sys")
#undef SMEM_WIDE_ATOMICS_
#endif

// Atomics with a memory order. The scope is dropped: nvcc's narrowest is the block.
#if CUDA_VERSION >= 12080
#define __NV_ATOMIC_RELAXED __ATOMIC_RELAXED
#define __NV_ATOMIC_CONSUME __ATOMIC_CONSUME
#define __NV_ATOMIC_ACQUIRE __ATOMIC_ACQUIRE
#define __NV_ATOMIC_RELEASE __ATOMIC_RELEASE
#define __NV_ATOMIC_ACQ_REL __ATOMIC_ACQ_REL
#define __NV_ATOMIC_SEQ_CST __ATOMIC_SEQ_CST
#define __NV_THREAD_SCOPE_THREAD 0
#define __NV_THREAD_SCOPE_BLOCK 1
#define __NV_THREAD_SCOPE_CLUSTER 2
#define __NV_THREAD_SCOPE_DEVICE 3
#define __NV_THREAD_SCOPE_SYSTEM 4

#define SMEM_ATOMIC_ template <class T, class... Scope> static inline __device__
#define SMEM_UPDATE_(operation)                                                                    \
  SMEM_ATOMIC_ T __nv_atomic_fetch_##operation(T *at, __remove_cv(T) value, int order, Scope...) { \
    return __atomic_fetch_##operation(at, value, order);                                           \
  }                                                                                                \
  SMEM_ATOMIC_ void __nv_atomic_##operation(T *at, __remove_cv(T) value, int order, Scope...) {    \
    __atomic_fetch_##operation(at, value, order);                                                  \
  }
SMEM_UPDATE_(add)
SMEM_UPDATE_(sub)
SMEM_UPDATE_(and)
SMEM_UPDATE_(or)
SMEM_UPDATE_(xor)
SMEM_UPDATE_(min)
SMEM_UPDATE_(max)
SMEM_ATOMIC_ T __nv_atomic_load_n(T *at, int order, Scope...) { return __atomic_load_n(at, order); }
SMEM_ATOMIC_ void __nv_atomic_load(T *at, __remove_cv(T) *to, int order, Scope...) {
  __atomic_load(at, to, order);
}
SMEM_ATOMIC_ void __nv_atomic_store_n(T *at, __remove_cv(T) value, int order, Scope...) {
  __atomic_store_n(at, value, order);
}
SMEM_ATOMIC_ void __nv_atomic_store(T *at, __remove_cv(T) *from, int order, Scope...) {
  __atomic_store(at, from, order);
}
SMEM_ATOMIC_ T __nv_atomic_exchange_n(T *at, __remove_cv(T) value, int order, Scope...) {
  return __atomic_exchange_n(at, value, order);
}
SMEM_ATOMIC_ void __nv_atomic_exchange(T *at, __remove_cv(T) *from, __remove_cv(T) *to, int order,
                                       Scope...) {
  __atomic_exchange(at, from, to, order);
}
// nvcc ignores `weak`.
SMEM_ATOMIC_ bool __nv_atomic_compare_exchange_n(T *at, __remove_cv(T) *expected,
                                                 __remove_cv(T) value, bool, int success,
                                                 int failure, Scope...) {
  return __atomic_compare_exchange_n(at, expected, value, false, success, failure);
}
SMEM_ATOMIC_ bool __nv_atomic_compare_exchange(T *at, __remove_cv(T) *expected,
                                               __remove_cv(T) *from, bool, int success, int failure,
                                               Scope...) {
  return __atomic_compare_exchange(at, expected, from, false, success, failure);
}
#undef SMEM_UPDATE_
#undef SMEM_ATOMIC_
template <class... Scope>
static inline __device__ void __nv_atomic_thread_fence(int order, Scope...) {
  __atomic_thread_fence(order);
}
#endif
