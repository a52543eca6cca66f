// The annotations as macros. With the plugin they are its attributes; without, plain CUDA.
#ifndef SMEM_MACROS_H
#define SMEM_MACROS_H

// When preprocessing is a step of its own (-save-temps), the plugin is loaded but defines nothing.
#if !defined(__SMEM_PLUGIN__) && defined(__CUDA__) && defined(__has_attribute)
#if __has_attribute(smem_shared)
#define __SMEM_PLUGIN__ 1
#endif
#endif

#ifdef __SMEM_PLUGIN__

#define SMEM_SHARED __attribute__((smem_shared))
#define SMEM_SHARED_NATURAL __attribute__((smem_shared(1)))
#define SMEM_SHARED_ALIGNED(...) __attribute__((smem_shared((__VA_ARGS__))))
#define SMEM_VIEW __attribute__((smem_view))
#define SMEM_CHUNK(...) __attribute__((smem_shared_chunk(__VA_ARGS__)))
#define SMEM_BLOCK(...) __attribute__((smem_block(__VA_ARGS__)))

#else

#define SMEM_SHARED __shared__ __align__(16)
#define SMEM_SHARED_NATURAL __shared__
#define SMEM_SHARED_ALIGNED(...) __shared__ __align__((__VA_ARGS__))
#define SMEM_VIEW
#define SMEM_CHUNK(...)
#define SMEM_BLOCK(...)

#endif

#if defined(__SMEM_PLUGIN__) && defined(__CUDA_ARCH__)
// Never defined: the plugin replaces each call.
extern "C" __attribute__((host, device)) void __smem_requires(bool);
#define SMEM_REQUIRES(...)                                                                         \
  (__builtin_is_constant_evaluated() ? void() : __smem_requires(static_cast<bool>(__VA_ARGS__)))
#elif defined(__CUDA_ARCH__)
// Unchecked, but evaluated: it may count, or be a barrier. The optimiser drops any other. Including
// this header must break no build, so the function is only for compilers that can take it.
#if defined(__device__) && defined(__cpp_constexpr) &&                                             \
    (defined(__clang__) || !defined(__GNUC__) || __GNUC__ >= 9)
// nvcc warns of the builtin in a function that is not constexpr.
__host__ __device__ constexpr bool __smem_is_constant_evaluated() {
  return __builtin_is_constant_evaluated();
}
#define SMEM_REQUIRES(...)                                                                         \
  (__smem_is_constant_evaluated() ? void() : static_cast<void>(static_cast<bool>(__VA_ARGS__)))
#else
#define SMEM_REQUIRES(...) static_cast<void>(static_cast<bool>(__VA_ARGS__))
#endif
#else
#define SMEM_REQUIRES(...) static_cast<void>(sizeof(static_cast<bool>(__VA_ARGS__)))
#endif

#endif
