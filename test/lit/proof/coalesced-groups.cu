// Slots that one lane draws for a coalesced group of the toolkit. active-groups.cu has the rule's edges.
// REQUIRES: cuda
// RUN: %twins-cuda %s

#include <cooperative_groups.h>

namespace cg = cooperative_groups;

template <int fault, class Number> __device__ Number draw(Number *counter) {
  cg::coalesced_group group = cg::coalesced_threads();
  Number base;
  if (group.thread_rank() == 0) base = atomicAdd(counter, group.size() - (fault == 1));
  return group.shfl(base, 0) + group.thread_rank() / (fault == 2 ? 2 : 1);
}

KERNEL(filter, 2, 128) {
  __shared__ int slots[128], count;
  if (TID == 0) count = 0;
  __syncthreads();
  if (io[TID] > 0) slots[draw<fault>(&count)] = TID;
}

KERNEL(filter_in_loop, 2, n) {
  __shared__ struct {
    unsigned count, slots[512];
  } queue;
  if (TID == 0) queue.count = 0;
  __syncthreads();
  for (int i = TID; i < m; i += blockDim.x) {
    if (io[i] <= 0) continue;
    unsigned slot = draw<fault>(&queue.count);
    if (slot < 512) queue.slots[slot] = i;
  }
}

KERNEL(by_hand, 1, 128) {
  __shared__ int slots[128], count;
  if (TID == 0) count = 0;
  __syncthreads();
  if (io[TID] > 0) {
    unsigned mask = __activemask(), lane = TID & 31;
    int base = 0, leader = __ffs(mask) - 1;
    if (lane == leader) base = atomicAdd(&count, __popc(mask));
    slots[__shfl_sync(mask, base, leader + fault) + __popc(mask & ((1 << lane) - 1))] = TID;
  }
}
