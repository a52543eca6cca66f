// How the library speaks to the plugin. The marks are never defined: the proof reads them, and the
// plugin then removes them or turns them into run-time checks. Nothing in them is taken on trust.
#ifndef SMEM_DETAIL_MARKS_CUH
#define SMEM_DETAIL_MARKS_CUH

#include "../macros.h"
#include "traits.cuh"

#if defined(__SMEM_PLUGIN__) && defined(__CUDA_ARCH__)
#define SMEM_MARKS 1
extern "C" {
__device__ void __smem_check(bool, int kind);
__device__ void __smem_uniform(unsigned long long, int lanes);
__device__ void *__smem_owned(const volatile void *);
__device__ void __smem_release(const volatile void *, unsigned long long bytes);
}
#else
#define SMEM_MARKS 0
#endif

inline namespace smem_library {
namespace smem::detail {

// The values are those of the core's smem_check_kind.
enum check_kind { bounds, map_parameters, block_shape, arena_bytes };

// With the plugin, the condition is proved, refuted, or tested at run time. Without, it is dropped.
template <check_kind Kind> SMEM_INLINE constexpr void check([[maybe_unused]] bool condition) {
#if SMEM_MARKS
  if (!__builtin_is_constant_evaluated()) __smem_check(condition, Kind);
#endif
}

// The same, but other compilers, and the host, test it too.
template <check_kind Kind> SMEM_INLINE constexpr void enforce(bool condition) {
#if SMEM_MARKS
  if (!__builtin_is_constant_evaluated()) return __smem_check(condition, Kind);
#endif
#ifdef __clang__
  if (!condition) __builtin_trap();
#elif defined(__CUDA_ARCH__)
  if (!condition) __trap();
#else
  if (!condition) abort();
#endif
}

// The values must be the same in each tile of `Lanes` lanes, or in the block if that is 0.
template <unsigned Lanes, class... Values>
SMEM_INLINE void uniform([[maybe_unused]] Values... values) {
#if SMEM_MARKS
  (__smem_uniform(values, Lanes), ...);
#endif
}

// Says that a write through the result is a write through a thread's chunk.
template <class Type> SMEM_DEVICE_INLINE Type *owned(Type *element) {
#if SMEM_MARKS
  return static_cast<Type *>(__smem_owned(element));
#else
  return element;
#endif
}

// A static object ends as a whole; of dynamic memory, only these bytes do.
SMEM_DEVICE_INLINE void end_life([[maybe_unused]] const volatile void *first,
                                 [[maybe_unused]] size_type bytes) {
#if SMEM_MARKS
  __smem_release(first, bytes);
#endif
}

} // namespace smem::detail
} // namespace smem_library

#endif
