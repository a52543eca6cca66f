// Distributed shared memory, remote arrivals, multicast, and the lifetimes of blocks.
// REQUIRES: clang-22
// RUN: %twins %s -include %inputs/signals.h

#undef __global__
#define __global__ __attribute__((global, cluster_dims(2, 1, 1)))
#define PEER (cluster_rank() ^ 1)

__device__ void put(int *to, int block, int value) {
  PTX("st.shared::cluster.u32 [%0], %1;", "r"(at(to, block)), "r"(value));
}

KERNEL(peer_has_started, 1, 32) {
  __shared__ int s[32];
  if (!fault) sync_cluster();
  put(s + TID, PEER, n);
  sync_cluster();
}

KERNEL(peer_has_not_ended, 1, 32) {
  __shared__ int s[32];
  sync_cluster();
  put(s + TID, PEER, n);
  if (!fault) sync_cluster();
}

KERNEL(blocks_write_one_word, 1, 32) {
  __shared__ int s[64];
  sync_cluster();
  put(s + TID + (fault ? 0 : 32 * cluster_rank()), 0, cluster_rank());
  sync_cluster();
}

KERNEL(relaxed_cluster_barrier, 2, 32) {
  __shared__ int s[32];
  sync_cluster();
  put(s + TID, PEER, n);
  if (fault == 1) PTX("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
  if (fault == 2) __syncthreads();
  if (!fault) sync_cluster();
  io[TID] = s[TID];
  sync_cluster();
}

KERNEL(set_up_is_published, 1, 32) {
  __shared__ mbarrier b;
  if (TID == 0) init(&b, 32);
  if (!fault) PTX("fence.mbarrier_init.release.cluster;");
  PTX("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
  arrive_at(&b, PEER);
  wait(&b, 0);
}

// Each block loads half of a stage for both, so both have to release it.
KERNEL(multicast_ring, 2, 64) { // 2: deadlock
  __shared__ tile ring[2][2];
  __shared__ mbarrier full[2], empty[2];
  if (TID < 2) init(full + TID, 1), init(empty + TID, fault == 1 ? 32 : 64);
  sync_cluster();
  for (int i = 0; i < n; i++) {
    const int stage = i % 2, parity = i / 2 & 1;
    if (TID == 32) {
      wait(empty + stage, parity ^ 1);
      expect(full + stage, sizeof ring[0]);
      multicast(io, ring[stage] + cluster_rank(), full + stage, fault == 2 ? 1 : 3);
    } else if (TID < 32) {
      wait(full + stage, parity);
      drain(io, ring[stage] + PEER);
      arrive(empty + stage);
      if (fault != 1) arrive_at(empty + stage, PEER);
    }
  }
  sync_cluster();
}

// The product of a pair of blocks reads both their tiles.
KERNEL(pair_of_blocks, 1, 32) {
  __shared__ tile t;
  __shared__ mbarrier done;
  if (TID == 0) init(&done, 1);
  sync_cluster();
  if (TID == 0 && cluster_rank() == 0) {
    PTX("{ .reg .pred p; setp.ne.b32 p, %0, 0;"
        "tcgen05.mma.cta_group::2.kind::f16 [%0], [%0], %1, %2, p; }",
        "r"(n), "l"(describe(&t)), "r"(2 << 17 | 8 << 24));
    PTX("tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64"
        " [%0], %1;",
        "r"(at(&done)), "h"((short)3));
  }
  if (!fault || cluster_rank() == 0) wait(&done, 0);
  fill(io, &t);
  wait(&done, 0);
  sync_cluster();
}

// Two additions to one word do not end in order.
KERNEL(reductions_on_two_barriers, 1, 1) { // 1: unproven
  __shared__ int sums[2];
  __shared__ mbarrier b[2];
  if (m != 2) return;
  init(b, 1), init(b + 1, 1);
  sync_cluster();
  for (int i = 0; i < m; i++)
    PTX("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32"
        " [%0], 1, [%1];", "r"(at(sums + (fault ? 1 : i & 1), PEER)), "r"(at(b + (i & 1), PEER)));
  expect(b, 4), expect(b + 1, 4);
  wait(b + 1, 0);
  *io = sums[1];
  wait(b, 0);
  sync_cluster();
}

KERNEL(fence_of_own_block, 1, 1) { // 1: unproven
  __shared__ tile t;
  sync_cluster();
  put(t.words, PEER, n);
  if (fault) PTX("fence.proxy.async.shared::cta;");
  if (!fault) PTX("fence.proxy.async.shared::cluster;");
  sync_cluster();
  store(io, &t);
}

// Tickets from the peer's counters say nothing of this block's own. Only rare data gets there, so
// that no witness stands in for the proof.
KERNEL(remote_counters, 1, 32) { // 1: unproven
  __shared__ unsigned table[32], sorted[64];
  const auto sync = [] { fault ? sync_cluster() : sync_block(); };
  table[TID] = 0;
  sync();
  const unsigned key = io[blockIdx.x * 32 + TID] & 31;
  unsigned ticket;
  if (fault)
    asm volatile("atom.shared::cluster.add.u32 %0, [%1], 1;"
                 : "=r"(ticket) : "r"(at(table + key, PEER)) : "memory");
  else
    ticket = atomicAdd(table + key, 1);
  sync();
  unsigned sum = table[TID];
  for (int step = 1; step < 32; step *= 2) {
    const unsigned lower = __nvvm_shfl_sync_up_i32(~0u, sum, step, 0);
    if (TID >= step) sum += lower;
  }
  table[TID] = sum - table[TID];
  sync();
  if (io[0] * 7919 % 100003 == 12345) sorted[table[key] + ticket] = TID;
}
