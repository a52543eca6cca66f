// Tiles of several warps, built as in cooperative groups, whose own headers need a toolkit and
// seconds to compile. The plugin knows the functions in `details` by their names.
#pragma clang system_header

namespace cooperative_groups {
inline namespace __v1 {
namespace details {
#ifdef __CUDA__
#define KNOWN(...)                                                                                 \
  {                                                                                                \
    asm volatile("trap;" ::: "memory");                                                            \
    return __VA_ARGS__;                                                                            \
  }
static __device__ void *reserved_shared_ptr() KNOWN(nullptr);
inline __device__ void sync_warps_reset(unsigned *, unsigned) KNOWN();
static __device__ void sync_warps(unsigned *, unsigned, unsigned) KNOWN();
static __device__ bool sync_warps_last_releases(unsigned *, unsigned, unsigned) KNOWN(false);
static __device__ void sync_warps_release(unsigned *, bool, unsigned, unsigned) KNOWN();
static __device__ void sync_warps_arrive(unsigned *, unsigned, unsigned) KNOWN();
static __device__ void sync_warps_wait(unsigned *, unsigned) KNOWN();
inline __device__ void sync_warps_wait_for_specific_warp(unsigned *, unsigned) KNOWN();
#undef KNOWN
#else
inline unsigned scratch[64];

// The barrier of the tiles of n warps is word n.
inline unsigned size_of(const unsigned *barrier) { return (unsigned)(barrier - scratch) * 32; }

inline void *reserved_shared_ptr() { return scratch; }
inline void sync_warps_reset(unsigned *, unsigned) { __syncwarp(); }

inline void sync_warps(unsigned *, unsigned rank, unsigned warps) {
  __syncwarp();
  if (rank % 32 == 0)
    (watch_tile_arrive(32 * warps) ? watch_tile_release : watch_tile_wait)(32 * warps);
  __syncwarp();
}

inline bool sync_warps_last_releases(unsigned *, unsigned rank, unsigned warps) {
  __syncwarp();
  const bool is_last = SHUFFLE(idx, ~0U, rank % 32 == 0 && watch_tile_arrive(32 * warps), 0, 31);
  __syncwarp(); // the library relies on its shuffle to order the lanes
  if (!is_last) watch_tile_wait(32 * warps);
  return is_last;
}

inline void sync_warps_release(unsigned *, bool leads, unsigned, unsigned warps) {
  if (leads) watch_tile_release(32 * warps);
}

inline void sync_warps_arrive(unsigned *, unsigned rank, unsigned warps) {
  __syncwarp();
  if (rank % 32 == 0) watch_tile_arrive(32 * warps);
  __syncwarp(); // on a GPU the other lanes do not overtake the first
}

inline void sync_warps_wait(unsigned *barrier, unsigned) { watch_tile_wait(size_of(barrier)); }

inline void sync_warps_wait_for_specific_warp(unsigned *barrier, unsigned warp) {
  watch_tile_wait_for(size_of(barrier), warp % (size_of(barrier) / 32));
}
#endif

// The library follows the making of one with a barrier of the block.
template <unsigned Size> class Tile {
  static constexpr unsigned WARPS = Size / 32;
  unsigned *const area = (unsigned *)reserved_shared_ptr(), *const barrier = area + WARPS;

  __device__ unsigned &slot(unsigned warp) const { return area[32 + rank() / Size * WARPS + warp]; }
  __device__ unsigned &own_slot() const { return area[32 + rank() / 32]; }

  static __device__ unsigned lanes_sum(unsigned value, unsigned lanes) {
    for (unsigned d = 1; d < lanes; d *= 2)
      value += SHUFFLE(bfly, ~0U >> (32 - lanes), value, d, 31);
    return value;
  }

public:
  static __device__ unsigned rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }

  __device__ Tile() { sync_warps_reset(barrier, rank()); }
  __device__ void sync() const { sync_warps(barrier, rank(), WARPS); }

  __device__ unsigned shfl(unsigned value, unsigned source) const {
    if (rank() % Size / 32 != source / 32) {
      sync_warps_wait_for_specific_warp(barrier, rank() / Size * WARPS + source / 32);
      value = slot(source / 32);
      sync();
      return value;
    }
    __syncwarp();
    if (rank() % Size == source) own_slot() = value;
    sync_warps_arrive(barrier, rank(), WARPS);
    value = own_slot();
    sync_warps_wait(barrier, rank());
    return value;
  }

  // The last warp to arrive calls `alone` while the others wait, and `late` once they have gone on.
  template <class Alone, class Late>
  __device__ unsigned sum(unsigned value, Alone alone, Late late) const {
    own_slot() = lanes_sum(value, 32);
    if (sync_warps_last_releases(barrier, rank(), WARPS)) {
      if (const unsigned lane = rank() % 32; lane < WARPS)
        slot(lane) = lanes_sum(slot(lane), WARPS);
      alone();
      __syncwarp();
      sync_warps_release(barrier, rank() % 32 == 0, rank(), WARPS);
      late();
    }
    return own_slot();
  }
  __device__ unsigned sum(unsigned value) const {
    return sum(value, [] {}, [] {});
  }
};
} // namespace details
} // namespace __v1
} // namespace cooperative_groups

using cooperative_groups::details::Tile;
