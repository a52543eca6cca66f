// Dynamic shared memory, carved into slices. On the host the same calls only count bytes, so one
// function describes both the kernel's slices and the launch's size.
#ifndef SMEM_ARENA_CUH
#define SMEM_ARENA_CUH

#include "detail/block.cuh"
#include "macros.h"
#include "slice.cuh"

inline namespace smem_library {
namespace smem {
namespace detail {

inline constexpr unsigned arena_alignment = 128;

// Far above any GPU's shared memory, and low enough that no sum here wraps around.
inline constexpr unsigned arena_limit = 1u << 24;

// A template, so that only the files that use an arena declare dynamic memory.
template <class> SMEM_DEVICE_INLINE unsigned char *arena_start() {
  extern SMEM_SHARED_ALIGNED(arena_alignment) unsigned char arena[];
  return arena;
}

SMEM_INLINE constexpr unsigned round_up(unsigned bytes, unsigned alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

} // namespace detail

class arena {
public:
  // What `bytes` gives on the host after an impossible request. No launch accepts it.
  static constexpr unsigned too_many = 0x7fffffff;

  arena() = default;
  // A copy would hand out the same bytes again.
  arena(const arena &) = delete;
  arena &operator=(const arena &) = delete;

  // `count` elements, at a multiple of `alignment` bytes and of their own alignment. All threads
  // ask for the same. On the host the slice has a size and no elements.
  template <class Type>
  SMEM_INLINE slice<Type> alloc(unsigned long long count, unsigned alignment = alignof(Type)) {
    constexpr unsigned element_bytes = sizeof(Type), natural = alignof(Type);
    bool possible =
        detail::all(count <= detail::arena_limit / element_bytes, alignment >= 1,
                    alignment <= detail::arena_limit, (alignment & (alignment - 1)) == 0);
    unsigned size = static_cast<unsigned>(count);
    // The larger of two powers of two.
    unsigned step = ((alignment - 1) | (natural - 1)) + 1;
    // The address bits that the alignment needs clear, and the arena's own does not clear.
    unsigned unknown_bits = (step - 1) & ~(detail::arena_alignment - 1);
#ifdef __CUDA_ARCH__
    unsigned char *start = detail::arena_start<Type>();
    unsigned skew =
        static_cast<unsigned>(reinterpret_cast<detail::size_type>(start)) & unknown_bits;
    unsigned offset = detail::round_up(used_ + skew, step) - skew;
    used_ = offset + size * element_bytes;
    detail::uniform<0>(count, alignment, offset);
    detail::enforce<detail::arena_bytes>(detail::all(possible, used_ <= launch_bytes()));
    return {reinterpret_cast<Type *>(start + offset), size};
#else
    if (possible && used_ <= detail::arena_limit)
      used_ = detail::round_up(used_, step - unknown_bits) + unknown_bits + size * element_bytes;
    else
      used_ = too_many;
    return {nullptr, size};
#endif
  }

  // The dynamic bytes that a launch needs for the slices so far.
  SMEM_INLINE unsigned bytes() const { return used_; }

private:
  unsigned used_ = 0;
};

// The dynamic bytes for a kernel that calls `describe(arena, arguments...)`.
template <class Description, class... Arguments>
unsigned dynamic_bytes(Description describe, Arguments... arguments) {
  arena counter;
  describe(counter, arguments...);
  return counter.bytes();
}

#ifdef __CUDA_RUNTIME_H__
// Lets `kernel` be launched on the current device with that many dynamic bytes, which CUDA refuses
// by default once they and its static bytes pass 48 KiB. It never lowers the kernel's allowance.
template <class Kernel> cudaError_t allow_dynamic_bytes(Kernel *kernel, detail::size_type bytes) {
  if (bytes >= arena::too_many) return cudaErrorInvalidValue;
  cudaFuncAttributes attributes;
  cudaError_t error = cudaFuncGetAttributes(&attributes, kernel);
  int wanted = static_cast<int>(bytes);
  if (error != cudaSuccess || wanted <= attributes.maxDynamicSharedSizeBytes) return error;
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, wanted);
}
#endif

} // namespace smem
} // namespace smem_library

#endif
