// What a thread knows of its block.
#ifndef SMEM_DETAIL_BLOCK_CUH
#define SMEM_DETAIL_BLOCK_CUH

#include "traits.cuh"

inline namespace smem_library {
namespace smem::detail {

// One of the threads or warp tiles that divide an object among them.
struct member {
  unsigned rank, count;
};

SMEM_DEVICE_INLINE member thread_in_block() {
  return {(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x,
          blockDim.x * blockDim.y * blockDim.z};
}

// This thread's tile of `Lanes` lanes within its tile of `Outer` lanes, or within the block if that
// is 0. A block's last tile counts even if it is not full.
template <unsigned Outer, unsigned Lanes> SMEM_DEVICE_INLINE member tile_in() {
  member thread = thread_in_block();
  if constexpr (Outer != 0)
    return {thread.rank % Outer / Lanes, Outer / Lanes};
  else if constexpr (Lanes != 1)
    return {thread.rank / Lanes, (thread.count + Lanes - 1) / Lanes};
  else
    return thread;
}

} // namespace smem::detail

namespace smem {

// The dynamic bytes that the kernel was launched with.
SMEM_DEVICE_INLINE unsigned launch_bytes() {
  unsigned bytes = 0;
#ifdef __CUDA_ARCH__
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
#endif
  return bytes;
}

} // namespace smem
} // namespace smem_library

#endif
