// The part of CUDA that generated kernels use, on top of the watcher.
#include "watcher.h"

#define __global__
#define __device__
#define __launch_bounds__(...)
#define threadIdx watch_thread
#define blockIdx watch_block
#define blockDim watch_block_size
#define gridDim watch_grid_size
#define __syncthreads() watch_barrier(__LINE__)
#define __syncthreads_count(vote) watch_barrier_count(__LINE__, vote)
#define __syncthreads_or(vote) (watch_barrier_count(__LINE__, vote) != 0)
#define __builtin_assume(condition) watch_require(condition)
#define assert(condition) watch_require(condition)
#define SMEM_VIEW
#define SMEM_CHUNK(...)
#define SMEM_BLOCK(...)
#define SMEM_REQUIRES(condition) watch_require(condition)
#define COPY(to) watch_copy(to)
#define COMMIT() watch_commit()
#define WAIT(pending) watch_wait_for_copies(pending)
#define MEET(number, count) watch_named_barrier(number, count, 1)
#define PASS(number, count) watch_named_barrier(number, count, 0)
#define INIT(barrier, count) watch_mbarrier_init(&(barrier), count)
#define SIGNAL(barrier) watch_mbarrier_arrive(&(barrier))
#define AWAIT(barrier, parity) watch_mbarrier_wait(&(barrier), parity)
#define memcpy __builtin_memcpy
#define memset __builtin_memset
#define UNWATCHED __attribute__((no_sanitize("thread")))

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
inline void __syncwarp(unsigned mask = ~0U) { watch_warp_barrier(mask); }

UNWATCHED inline int atomicAdd(int *at, int value) {
  watch_atomic(at, sizeof *at);
  int old = *at;
  *at = (int)((unsigned)old + (unsigned)value);
  return old;
}

UNWATCHED inline int atomicMax(int *at, int value) {
  watch_atomic(at, sizeof *at);
  int old = *at;
  *at = max(old, value);
  return old;
}

UNWATCHED inline int atomicExch(int *at, int value) {
  watch_atomic(at, sizeof *at);
  int old = *at;
  *at = value;
  return old;
}

using Kernel = void (*)(const int *, unsigned *, int, int);

struct Launch {
  Kernel kernel;
  dim3 grid, block;
  size_t bytes;
  const int *in = nullptr;
  unsigned *out = nullptr;
  int a = 0, b = 0;

  Launch(Kernel kernel, dim3 grid, dim3 block, size_t bytes = 0)
      : kernel(kernel), grid(grid), block(block), bytes(bytes) {}

  UNWATCHED static void run(void *context) {
    const Launch *self = static_cast<const Launch *>(context);
    self->kernel(self->in, self->out, self->a, self->b);
  }

  void operator()(const int *from, unsigned *to, int first, int second) {
    in = from;
    out = to;
    a = first;
    b = second;
    watch_launch(grid, block, bytes, run, this);
  }
};
