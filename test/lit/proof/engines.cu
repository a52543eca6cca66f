// Bulk copies, proxy fences, wgmma and tcgen05.
// RUN: %twins %s -include %inputs/signals.h

#define READY(barrier, arrivals)                                                                   \
  __shared__ mbarrier barrier;                                                                     \
  if (TID == 0) init(&barrier, arrivals);                                                          \
  __syncthreads()

KERNEL(load_is_awaited, 2, 64) {
  __shared__ tile t;
  READY(full, 1);
  if (TID == 0) expect(&full, sizeof t), load(io, &t, &full);
  if (fault == 2) __syncthreads();
  if (!fault) wait(&full, 0);
  drain(io, &t);
}

KERNEL(bytes_balance, 2, 32) { // 2: deadlock
  __shared__ tile t[2];
  READY(full, 1);
  if (TID == 0) {
    expect(&full, fault == 1 ? 256 : fault == 2 ? 768 : 512);
    load(io, t, &full), load(io, t + 1, &full);
  }
  wait(&full, 0);
  drain(io, t), drain(io, t + 1);
}

// While an arrival is pending, the bytes may be counted before they are expected.
KERNEL(copy_before_expect, 1, 32) {
  __shared__ tile t;
  READY(full, 1);
  if (TID == 0) {
    if (fault) arrive(&full);
    load(io, &t, &full);
    if (!fault) expect(&full, sizeof t);
  }
  wait(&full, 0);
  drain(io, &t);
}

KERNEL(copies_are_unordered, 1, 32) {
  __shared__ tile t[2];
  READY(full, 1);
  if (TID == 0) expect(&full, sizeof t), load(io, t, &full), load(io, t + !fault, &full);
  wait(&full, 0);
}

KERNEL(copy_publishes_only_itself, 1, 64) {
  __shared__ tile t, other;
  READY(full, 1);
  if (TID == 0) {
    if (!fault) fill(io, &other);
    expect(&full, sizeof t);
    if (fault) fill(io, &other);
    load(io, &t, &full);
  }
  wait(&full, 0);
  drain(io, &other);
}

KERNEL(store_needs_a_fence, 2, 32) { // 1: proxy, 2: proxy
  __shared__ tile t;
  if (fault == 2) fence();
  fill(io, &t);
  if (!fault) fence();
  __syncthreads();
  if (TID == 0) store(io, &t);
}

KERNEL(issuer_may_fence, 1, 32) { // 1: proxy
  __shared__ tile t;
  fill(io, &t);
  if (fault && TID == 0) fence();
  __syncthreads();
  if (!fault && TID == 0) fence();
  if (TID == 0) store(io, &t);
}

KERNEL(store_groups, 2, 32) {
  __shared__ tile t[2];
  for (int i = 0; i < n; i++) {
    if (TID == (fault == 2)) wait_stores(fault == 1 ? 2 : 1);
    __syncwarp();
    fill(io, t + i % 2), fence();
    __syncwarp();
    if (TID == 0) store(io, t + i % 2), commit_stores();
  }
}

KERNEL(uncommitted_is_not_covered, 1, 128) {
  __shared__ tile t;
  multiply(io, &t);
  if (!fault) commit_products();
  wait_products(0);
  __syncthreads();
  if (TID < 32) fill(io, &t);
}

KERNEL(newest_group_is_pending, 1, 128) {
  __shared__ tile t[2];
  multiply(io, t), commit_products();
  multiply(io, t + 1), commit_products();
  wait_products(1);
  __syncthreads();
  if (TID < 32) fill(io, t + fault);
}

KERNEL(other_warpgroup_still_reads, 1, 256) {
  __shared__ tile t;
  multiply(io, &t), commit_products();
  wait_products(0);
  if (!fault) __syncthreads();
  if (TID < 32) fill(io, &t);
}

// The descriptor's 64 rows of 128 bytes are swizzled, and sixteen halves of each are read.
KERNEL(descriptor_footprint, 2, 128) {
  __shared__ __align__(1024) int s[2][2048];
  __shared__ tile b;
  float d[4];
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5,"
               "1, 1, 1, 0, 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
               : "l"(at(s) >> 4 & 0x3fff | 1 << 16 | (fault == 2 ? 128ull : 64ull) << 32 | 1ull << 62),
                 "l"(describe(&b))
               : "memory");
  s[fault != 1][fault == 1 ? 2047 - TID : TID] = 1;
}

KERNEL(tensor_work_ends_at_its_commit, 2, 64) {
  __shared__ tile t;
  READY(done, 1);
  if (TID == 32) multiply_in_tensor_memory(io, &t);
  if (fault == 2) __syncthreads();
  if (TID == (fault == 2 ? 33 : 32)) fault == 1 ? arrive(&done) : arrive_after_products(&done);
  wait(&done, 0);
  if (TID < 32) fill(io, &t);
}

KERNEL(relaxed_arrival, 1, 64) {
  __shared__ tile t;
  READY(full, 32);
  if (TID < 32) {
    fill(io, &t);
    if (fault) PTX("mbarrier.arrive.relaxed.cta.shared.b64 _, [%0];", "r"(at(&full)));
    if (!fault) arrive(&full);
  } else {
    wait(&full, 0);
    drain(io, &t);
  }
}

template <bool is_relaxed> __device__ bool peek(mbarrier *b) {
  int done;
  if (is_relaxed)
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.relaxed.cta.shared.b64 p, [%1], 0;"
                 "selp.b32 %0, 1, 0, p; }" : "=r"(done) : "r"(at(b)) : "memory");
  else
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0;"
                 "selp.b32 %0, 1, 0, p; }" : "=r"(done) : "r"(at(b)) : "memory");
  return done;
}

KERNEL(peek_spares_the_wait, 2, 64) {
  __shared__ tile t;
  READY(full, 32);
  if (TID < 32) {
    fill(io, &t), arrive(&full);
  } else {
    if (peek<fault == 2>(&full) == (fault == 1)) wait(&full, 0);
    drain(io, &t);
  }
}

KERNEL(matrix_store, 1, 64) {
  __shared__ __align__(16) int s[64][4];
  PTX("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %1, %1, %1};", "r"(at(s[TID])), "r"(n));
  if (!fault) __syncthreads();
  io[TID] = s[63 - TID][3];
}

KERNEL(cancelled_block, 1, 32) {
  __shared__ __align__(16) int answer[4];
  READY(full, 1);
  if (TID == 0) {
    expect(&full, sizeof answer);
    PTX("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128"
        " [%0], [%1];", "r"(at(answer)), "r"(at(&full)));
  }
  if (!fault) wait(&full, 0);
  io[TID] = answer[3];
}

// The loop has no signal, but each round overwrites what the store of the round before reads.
KERNEL(store_in_a_plain_loop, 1, 1) {
  __shared__ tile t[8];
  for (int i = 0; i < n && i < 8; i++) {
    tile *own = t + (fault ? 0 : i);
    own->words[0] = i;
    fence();
    store(io, own);
  }
}

KERNEL(copy_in_a_plain_loop, 1, 32) {
  __shared__ int s[32][65];
  READY(b, 32);
  arrive(&b), wait(&b, 0);
  for (int i = 0; i < n && i < 64; i++) {
    io[TID] += s[TID][i];
    PTX("cp.async.ca.shared.global [%0], [%1], 4;", "r"(at(&s[TID][i + fault])), "l"(io + i));
  }
  PTX("cp.async.wait_all;");
}

KERNEL(exit_with_a_load, 1, 32) {
  __shared__ tile t;
  READY(full, 1);
  if (TID == 0) expect(&full, sizeof t), load(io, &t, &full);
  if (TID == 1 && !fault) wait(&full, 0);
}

// The threads may see the stored word or the old one, and part over it.
KERNEL(store_lands_late, 1, 64) { // 1: unproven
  __shared__ tile t;
  __shared__ int s[64];
  if (TID == 0) store(io, &t), commit_stores();
  __syncthreads();
  s[TID] = n;
  if (fault ? io[0] : m) __syncthreads();
  if (fault ? io[0] : m) io[64 + TID] = s[63 - TID];
}

// A test of phase 0 says nothing of phase 2, even if its outcome was kept in shared memory.
KERNEL(stale_outcome, 1, 1) {
  __shared__ tile t;
  __shared__ volatile int ready;
  READY(b, 1);
  arrive(&b);
  ready = peek<false>(&b);
  wait(&b, 0), arrive(&b), wait(&b, 1);
  expect(&b, sizeof t), load(io, &t, &b);
  if (!fault || !ready) wait(&b, 0);
  drain(io, &t);
  wait(&b, 0);
}

KERNEL(two_outcomes, 1, 1) { // 1: deadlock
  READY(b, 1);
  const bool before = peek<false>(&b);
  arrive(&b);
  if (before != peek<false>(&b) && fault) wait(&b, 1);
}

KERNEL(fence_in_the_loop_of_stores, 1, 32) { // 1: proxy
  __shared__ tile t[4];
  for (int i = 0; i < 4; i++) fill(io, t + i);
  __syncthreads();
  for (int i = 0; i < 4 && TID == 0; i++) {
    if (!fault) fence();
    store(io, t + i);
    if (fault) fence();
  }
}

// Only the loop's bound keeps the reads off the tile.
KERNEL(table_before_a_tile, 1, 32) {
  __shared__ struct { int table[64]; tile t; } s;
  READY(full, 1);
  const int *words = s.table;
  for (unsigned i = 0; i < 64 + fault; i++) {
    __syncwarp();
    if (TID == 0) expect(&full, sizeof s.t), load(io, &s.t, &full);
    io[TID] += words[i];
    wait(&full, i & 1);
  }
}
