// The macros by which a source tells nvcc from Clang. `smem check` defines __SMEM_AS_NVCC__, so
// that the code which nvcc builds is the code that is checked.
#pragma once
#pragma clang system_header

#ifndef __CUDACC_VER_MAJOR__
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#ifdef __SMEM_NVCC_BUILD__
#define __CUDACC_VER_BUILD__ __SMEM_NVCC_BUILD__
#else
#define __CUDACC_VER_BUILD__ 0
#endif
#endif

// Clang always behaves as nvcc does with --extended-lambda and --expt-relaxed-constexpr. Defined
// any earlier, the first would bring in <new> before Clang has declared the device's malloc.
#if !defined(__CUDACC_EXTENDED_LAMBDA__) &&                                                        \
    (!defined(__SMEM_AS_NVCC__) || defined(__SMEM__CUDACC_EXTENDED_LAMBDA__))
#define __CUDACC_EXTENDED_LAMBDA__ 1
#endif
#if !defined(__CUDACC_RELAXED_CONSTEXPR__) &&                                                      \
    (!defined(__SMEM_AS_NVCC__) || defined(__SMEM__CUDACC_RELAXED_CONSTEXPR__))
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#endif

#ifdef __SMEM_AS_NVCC__

// The toolkit includes these for an extended lambda.
#ifdef __CUDACC_EXTENDED_LAMBDA__
#include <functional>
#include <utility>
#endif

// libcu++, CUB and Thrust ask once which compiler this is, and must hear the truth.
#if __has_include(<nv/target>)
#include <nv/target>
#endif
#if __has_include(<cuda/std/__cccl/compiler.h>)
#include <cuda/std/__cccl/compiler.h>
#endif

// So must smem's library.
#if __clang_major__ < 22
#define __SMEM_OLD_CLANG__
#endif

#undef __CUDA__
#undef __CUDACC__
#define __CUDACC__ 1
#define __NVCC__ 1
#define __NVCC_DIAG_PRAGMA_SUPPORT__ 1
#define __CUDA_API_VER_MAJOR__ __CUDACC_VER_MAJOR__
#define __CUDA_API_VER_MINOR__ __CUDACC_VER_MINOR__
#define CUDA_DOUBLE_MATH_FUNCTIONS 1
#if CUDA_VERSION >= 12080
#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1
#endif

// nvcc's preprocessor is the host compiler. The C and C++ libraries must go on seeing Clang, so the
// plugin gives these values to NAME in __SMEM_OWN_NAME only outside system headers. An empty one
// is not defined there.
#define __SMEM_OWN___NVPTX__
#define __SMEM_OWN___PTX__
#define __SMEM_OWN___CLANG_RDC__

#ifndef __SMEM_HOST_CLANG__
#define __SMEM_OWN___clang__
#define __SMEM_OWN___clang_major__
#define __SMEM_OWN___clang_minor__
#define __SMEM_OWN___clang_patchlevel__
#define __SMEM_OWN___clang_version__
#define __SMEM_OWN___llvm__
#if !defined(__SMEM_HOST_GCC__) && defined(_GLIBCXX_RELEASE)
#define __SMEM_HOST_GCC__ _GLIBCXX_RELEASE
#endif
#ifdef __SMEM_HOST_GCC__
#define __SMEM_OWN___GNUC__ __SMEM_HOST_GCC__
#define __SMEM_OWN___GNUG__ __SMEM_HOST_GCC__
#endif
#endif

#ifdef __SMEM_HOST_OPTIMISES__
#define __SMEM_OWN___OPTIMIZE__ 1
#define __SMEM_OWN___NO_INLINE__
#endif
#ifdef __SMEM_HOST_OPENMP__
#define __SMEM_OWN__OPENMP 201511
#endif
#ifdef __SMEM_HOST_FAST_MATH__
#define __SMEM_OWN___FAST_MATH__ 1
#endif

#endif
