// The part of CUDA that generated kernels use, on top of the watcher. gpu_cuda.h has the same
// names.
#include "watcher/lanes.h"

#define __global__
#define __device__
#define __constant__
#define __launch_bounds__(...)
#define threadIdx watch_thread
#define blockIdx watch_block
#define blockDim watch_block_size
#define gridDim watch_grid_size
#define __syncthreads() watch_barrier(__LINE__, 0)
#define __syncthreads_count(vote) watch_barrier(__LINE__, vote)
#define __syncthreads_or(vote) (watch_barrier(__LINE__, vote) != 0)
#define __ballot_sync(mask, vote) lanes_ballot(mask, vote)
#define __builtin_assume(condition) ((condition) ? (void)0 : watch_refuse())
#define assert(condition) ((condition) ? (void)0 : watch_trap())
#define memcpy __builtin_memcpy
#define memset __builtin_memset
#define __popc __builtin_popcount
#define __cvta_generic_to_shared(address) ((size_t)(address))

#define UNWATCHED __attribute__((no_sanitize("thread")))
#define ON_GPU(...)
#define ON_CPU(...) __VA_ARGS__
#define EDGE(number, kind, value) watch_edge(number, kind, value)
#define FROM_WINDOW(address) ((int *)(size_t)(address))
#define LOAD(from, offset) (*(const int *)((const char *)(const int *)(from) + (offset)))
#define STORE_IF(test, base, index, value) ((test) ? (void)((base)[index] = (value)) : (void)0)
#define COPY_BYTES(to, bytes) watch_copy((int *)(to), in + 1024, bytes)
#define COPY(to) COPY_BYTES(to, 4)
#define COMMIT() watch_commit()
#define WAIT(pending) watch_wait_for_copies(pending)
#define MEET(number, count) watch_named_barrier(number, count, 1)
#define MEET_ANYWHERE(all) watch_named_barrier(15, all, 1)
#define PASS(number, count) watch_named_barrier(number, count, 0)
#define INIT(barrier, count) watch_mbarrier_init(&(barrier), count)
#define SIGNAL(barrier) watch_mbarrier_arrive(&(barrier))
#define AWAIT(barrier, parity) watch_mbarrier_wait(&(barrier), parity)
#define SHUFFLE(mode, mask, value, by, control)                                                    \
  lanes_shuffle(SHUFFLE_##mode, mask, value, by, control)
#define ACTIVE_MASK() watch_active_mask()
#define ANY(mask, vote) (lanes_ballot(mask, vote) != 0)
#define ALL(mask, vote) (lanes_ballot(mask, !(vote)) == 0)
#define MATCH(mask, value) lanes_match(mask, value)
#define FUSED(a, b, c) __builtin_fmaf(a, b, c)
#define UNFUSED(a, b, c) ((a) * (b) + (c))

struct dim3 : watch_index {
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : watch_index{x, y, z} {}
};
struct alignas(8) int2 {
  int x, y;
};
struct alignas(16) int4 {
  int x, y, z, w;
};

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a < b ? b : a; }
inline float fminf(float a, float b) { return a < b ? a : b; }
inline float fmaxf(float a, float b) { return a < b ? b : a; }
inline void __syncwarp(unsigned mask = ~0U) { watch_warp_barrier(mask); }

#define ATOMIC(name, Type, updated, ...)                                                           \
  UNWATCHED inline Type name(Type *at, ##__VA_ARGS__, Type value) {                                \
    watch_atomic(at, sizeof *at);                                                                  \
    const Type old = *at;                                                                          \
    *at = (updated);                                                                               \
    return old;                                                                                    \
  }
ATOMIC(atomicAdd, int, (int)((unsigned)old + (unsigned)value))
ATOMIC(atomicAdd, float, old + value)
ATOMIC(atomicAdd, double, old + value)
ATOMIC(atomicMax, int, max(old, value))
ATOMIC(atomicExch, int, value)
ATOMIC(atomicExch, long long, value)
ATOMIC(atomicCAS, long long, old == expected ? value : old, long long expected)

// The plugin sees no body of these.
inline int unseen_value(int value) { return watch_unseen_call(), value; }
inline void unseen_store(void *at, int value) { *(int *)at = unseen_value(value); }
inline const int *unseen_pointer(const int *at) { return watch_unseen_call(), at; }
inline const int *unseen_pool() { return unseen_pointer((int *)watch_dynamic()); }

// `kernel<<<...>>>(...)` becomes `Launch(kernel, ...)(...)`.
struct Launch : watch_launch {
  Launch(watch_kernel *kernel, dim3 grid, dim3 block, size_t bytes = 0)
      : watch_launch{kernel, grid, block, bytes, {}} {}

  void operator()(const int *in, unsigned *out, int a, int b, long long wide,
                  const unsigned *peek) {
    arguments = {in, out, a, b, wide, peek};
    watch_launched(this);
  }
};

inline int unseen(int value) { return value; }

#include "tiles.h"
