// smem's macros and, from C++17 on, its device library. No standard header is included.
//
// So as not to collide with common CUDA code, no template parameter has a one-letter name, which
// may be a macro, and namespace smem lies in an inline namespace, which lets a kernel declare
// `extern __shared__ float smem[]`.
#ifndef SMEM_SMEM_CUH
#define SMEM_SMEM_CUH

#include "macros.h"

#if (defined(__CUDACC__) || defined(__CUDA__)) &&                                                  \
    (__cplusplus >= 201703L || (defined(_MSVC_LANG) && _MSVC_LANG >= 201703L))
#include "arena.cuh"
#include "array.cuh"
#include "chunk.cuh"
#include "local.cuh"
#include "maps.cuh"
#include "objects.cuh"
#include "reshape.cuh"
#include "slice.cuh"
#include "window.cuh"
#endif

#endif
