// The toolkit's interfaces to asynchronous copies and split barriers.
// REQUIRES: cuda
// RUN: %twins-cuda %s

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_pipeline.h>
#include <smem/smem.cuh>
namespace cg = cooperative_groups;

KERNEL(single_stage, 2, 128) {
  __shared__ int s[128];
  auto pipe = cuda::make_pipeline();
  for (int i = 0; i < n; i++) {
    pipe.producer_acquire();
    cuda::memcpy_async(s + TID, io + i, sizeof(int), pipe);
    pipe.producer_commit();
    if (fault != 1) pipe.consumer_wait();
    __syncthreads();
    if (fault == 1) pipe.consumer_wait();
    io[TID] += s[127 - TID];
    pipe.consumer_release();
    if (fault != 2) __syncthreads();
  }
}

KERNEL(some_threads_copy, 1, 128) {
  __shared__ int s[32];
  auto pipe = cuda::make_pipeline();
  for (int i = 0; i < n; i++) {
    if (TID < 32) {
      pipe.producer_acquire();
      cuda::memcpy_async(s + TID, io + i, sizeof(int), pipe);
      pipe.producer_commit();
      if (!fault || TID < 31) pipe.consumer_wait();
    }
    __syncthreads();
    io[TID] += s[31 - TID % 32];
    __syncthreads();
  }
}

KERNEL(catching_up, 2, 128) {
  __shared__ int s[3][128];
  auto pipe = cuda::make_pipeline();
  for (int i = 0, fetch = 0; i < n; i++) {
    for (; fetch < n && fetch < i + (fault == 1 ? 4 : 3); fetch++) {
      pipe.producer_acquire();
      cuda::memcpy_async(&s[fetch % 3][TID], io + fetch, sizeof(int), pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    __syncthreads();
    io[TID] += s[i % 3][127 - TID];
    pipe.consumer_release();
    if (fault != 2) __syncthreads();
  }
}

KERNEL(one_ahead, 2, 128) {
  __shared__ int s[2][128];
  auto pipe = cuda::make_pipeline();
  auto fetch = [&](int i) {
    pipe.producer_acquire();
    cuda::memcpy_async(&s[i % 2][TID], io + i, sizeof(int), pipe);
    pipe.producer_commit();
  };
  if (n > 0) fetch(0);
  for (int i = 0; i < n; i++) {
    if (i + 1 < n) fetch(i + 1);
    pipe.consumer_wait();
    __syncthreads();
    io[TID] += s[(i + (fault == 1)) % 2][127 - TID];
    pipe.consumer_release();
    if (fault != 2) __syncthreads();
  }
}

KERNEL(primitives, 2, 128) {
  __shared__ int s[4][128];
  for (int i = 0; i < 3; i++) {
    if (i < n) __pipeline_memcpy_async(&s[i][TID], io + i, 4);
    __pipeline_commit();
  }
  for (int i = 0; i < n; i++) {
    __pipeline_wait_prior(fault == 1 ? 3 : 2);
    if (fault != 2) __syncthreads();
    if (i + 3 < n) __pipeline_memcpy_async(&s[(i + 3) % 4][TID], io + i, 4);
    __pipeline_commit();
    io[TID] += s[i % 4][127 - TID];
  }
}

KERNEL(group_copy, 2, 128) {
  __shared__ int s[2][256];
  auto block = cg::this_thread_block();
  cg::memcpy_async(block, s[0], io, sizeof s[0]);
  for (int i = 0; i < n; i++) {
    cg::memcpy_async(block, s[(i + 1) % 2], io + i, sizeof s[0]);
    cg::wait_prior<fault == 1 ? 2 : 1>(block);
    io[TID] += s[i % 2][255 - TID];
    if (fault != 2) block.sync();
  }
}

using Barrier = cuda::barrier<cuda::thread_scope_block>;

KERNEL(barrier_copy, 2, 128) {
  __shared__ int s[256];
  __shared__ __align__(8) char storage[sizeof(Barrier)];
  auto block = cg::this_thread_block();
  Barrier &bar = *reinterpret_cast<Barrier *>(storage);
  if (TID == 0) init(&bar, block.size());
  block.sync();
  for (int i = 0; i < n; i++) {
    cuda::memcpy_async(block, s, io + i, sizeof s, bar);
    if (fault == 1) block.sync();
    else bar.arrive_and_wait();
    io[TID] += s[255 - TID];
    if (fault != 2) block.sync();
  }
}

template <int stages> using State = cuda::pipeline_shared_state<cuda::thread_scope_block, stages>;

KERNEL(block_pipeline, 2, 128) {
  __shared__ int s[2][256];
  __shared__ __align__(8) char storage[sizeof(State<2>)];
  auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, reinterpret_cast<State<2> *>(storage));
  auto fetch = [&](int i) {
    pipe.producer_acquire();
    cuda::memcpy_async(block, s[fault == 1 ? 0 : i % 2], io + i, sizeof s[0], pipe);
    pipe.producer_commit();
  };
  auto use = [&](int i) {
    pipe.consumer_wait();
    if (fault == 2) pipe.consumer_release();
    io[TID] += s[i % 2][255 - TID];
    if (fault != 2) pipe.consumer_release();
  };
  if (n < 1) return;
  fetch(0);
  for (int i = 1; i < n; i++) {
    fetch(i);
    use(i - 1);
  }
  use(n - 1);
}

KERNEL(deep_block_pipeline, 2, 128) {
  __shared__ int s[3][128];
  __shared__ __align__(8) char storage[sizeof(State<3>)];
  auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, reinterpret_cast<State<3> *>(storage));
  auto fetch = [&](int i) {
    pipe.producer_acquire();
    cuda::memcpy_async(block, s[i % (fault == 1 ? 2 : 3)], io + i, sizeof s[0], pipe);
    pipe.producer_commit();
  };
  for (int i = 0; i < 2 && i < n; i++) fetch(i);
  for (int i = 0; i < n; i++) {
    if (i + 2 < n) fetch(i + 2);
    pipe.consumer_wait();
    io[TID] += s[(i + (fault == 2)) % 3][127 - TID];
    pipe.consumer_release();
  }
}

KERNEL(producers_and_consumers, 1, 128) {
  __shared__ int s[2][32];
  __shared__ __align__(8) char storage[sizeof(State<2>)];
  auto pipe = cuda::make_pipeline(cg::this_thread_block(), reinterpret_cast<State<2> *>(storage), 32);
  for (int i = 0; i < n; i++)
    if (TID < 32) {
      pipe.producer_acquire();
      cuda::memcpy_async(&s[fault ? 0 : i % 2][TID], io + i, sizeof(int), pipe);
      pipe.producer_commit();
    } else {
      pipe.consumer_wait();
      io[TID] += s[i % 2][31 - TID % 32];
      pipe.consumer_release();
    }
}

KERNEL(released_barrier, 1, 128) { // 1: released
  SMEM_SHARED cuda::barrier<cuda::thread_scope_block> ready;
  __shared__ int s[4][128];
  if (TID == 0) init(&ready, 128);
  __syncthreads();
  auto fetch = [&] {
    for (int i = 0; i < n && i < 4; i++) cuda::memcpy_async(&s[i][TID], io + i, sizeof(int), ready);
  };
  if (!fault) fetch();
  auto token = ready.arrive();
  if (fault) fetch();
  ready.wait(static_cast<decltype(token) &&>(token));
  smem::release(ready);
  __syncthreads();
}
