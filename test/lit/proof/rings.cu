// Rings of stages, whatever carries the stage and the phase; and waits that never end.
// RUN: %twins %s -include %inputs/signals.h

#define RING(count, filled, emptied)                                                               \
  enum { STAGES = count };                                                                         \
  __shared__ tile ring[STAGES];                                                                    \
  __shared__ mbarrier full[STAGES], empty[STAGES];                                                 \
  if (TID < STAGES) init(full + TID, filled), init(empty + TID, emptied);                          \
  __syncthreads()

__device__ void produce(int *io, tile *to, mbarrier *full, mbarrier *empty, int parity) {
  wait(empty, parity ^ 1), expect(full, sizeof *to), load(io, to, full);
}

__device__ void consume(int *io, tile *from, mbarrier *full, mbarrier *empty, int parity) {
  wait(full, parity), drain(io, from), arrive(empty);
}

#define PRODUCE(stage, parity) produce(io, ring + (stage), full + (stage), empty + (stage), parity)
#define CONSUME(stage, parity) consume(io, ring + (stage), full + (stage), empty + (stage), parity)

KERNEL(twelve_stages, 1, 64) {
  RING(12, 1, 32);
  int stage = 0, parity = 0;
  for (int i = 0; i < n; i++) {
    if (TID == 32) PRODUCE(stage, parity);
    if (TID < 32) CONSUME(stage, fault ? 0 : parity);
    if (++stage == STAGES) stage = 0, parity ^= 1;
  }
}

KERNEL(word_of_bits, 1, 64) { // 1: deadlock
  RING(3, 1, 32);
  unsigned bits = 0;
  for (int i = 0; i < n; i++) {
    const int stage = i % STAGES;
    if (TID == 32) PRODUCE(stage, bits >> stage & 1);
    if (TID < 32) CONSUME(stage, bits >> stage & 1);
    bits ^= fault && TID == 32 ? 1 : 1 << stage;
  }
}

KERNEL(persistent, 1, 64) { // 1: deadlock
  RING(3, 1, 32);
  unsigned round = 0;
  if (TID >= 32 && elected())
    for (int j = blockIdx.x; j < m; j += gridDim.x)
      for (int i = 0; i < n; i++, round++) PRODUCE(round % STAGES, round / STAGES & 1);
  if (TID < 32)
    for (int j = blockIdx.x; j < m; j += gridDim.x)
      for (int i = 0; i < n + fault; i++, round++) CONSUME(round % STAGES, round / STAGES & 1);
}

KERNEL(released_a_round_late, 1, 160) {
  RING(2, 1, 128);
  for (int i = 0; i < n; i++) {
    if (TID == 128) PRODUCE(i % 2, i / 2 & 1);
    if (TID >= 128) continue;
    wait(full + i % 2, i / 2 & 1);
    multiply(io, ring + i % 2), commit_products();
    wait_products(1 + fault);
    if (i > 0) arrive(empty + (i - 1) % 2);
  }
}

KERNEL(lane_releases_for_its_warp, 1, 64) {
  RING(2, 1, 1);
  for (int i = 0; i < n; i++) {
    if (TID == 32) PRODUCE(i % 2, i / 2 & 1);
    if (TID >= 32) continue;
    wait(full + i % 2, i / 2 & 1);
    if (fault) __syncwarp();
    drain(io, ring + i % 2);
    if (!fault) __syncwarp();
    if (TID == 0) arrive(empty + i % 2);
  }
}

// A lane that only waits may be overtaken by two phases.
KERNEL(idle_waiter, 1, 64) { // 1: unproven
  RING(2, 1, 32);
  for (int i = 0; i < n; i++) {
    if (TID < 32) {
      CONSUME(i % 2, i / 2 & 1);
      continue;
    }
    wait(empty + i % 2, i / 2 & 1 ^ 1);
    if (!fault) __syncwarp();
    if (TID == 32) expect(full + i % 2, sizeof(tile)), load(io, ring + i % 2, full + i % 2);
  }
}

KERNEL(barriers_at_an_offset, 1, 64, 8192) {
  extern __shared__ __align__(256) tile ring[];
  mbarrier *full = (mbarrier *)(ring + 2 + (m & 7)), *empty = full + 2;
  if (TID < 2) init(full + TID, 1), init(empty + TID, 32);
  __syncthreads();
  for (int i = 0; i < n; i++) {
    if (TID == 32) PRODUCE(i % 2, i / 2 & 1);
    if (TID < 32) CONSUME(i % 2, i / 2 & 1);
    if (TID < 32 && fault) drain(io, ring + i % 2);
  }
}

KERNEL(waits_for_each_other, 1, 64) { // 1: deadlock
  RING(1, 32, 32);
  if (TID < 32) {
    if (fault) wait(empty, 0);
    fill(io, ring), arrive(full);
  } else {
    CONSUME(0, 0);
  }
}

// The producer tells the others through the ring whether there is more to do.
KERNEL(posted_work, 1, 64) {
  RING(1, 1, 32);
  __shared__ int posted;
  for (int parity = 0, work = 0; work >= 0; parity ^= 1) {
    if (TID == 32) {
      work = atomicAdd(io, 1);
      wait(empty, parity ^ 1), posted = work, arrive(full);
    } else if (TID < 32) {
      wait(full, parity);
      if (fault) arrive(empty);
      work = posted;
      if (!fault) arrive(empty);
    } else {
      break;
    }
  }
}

// Two consumers take turns, and each arrives for the other.
KERNEL(ping_pong, 1, 64) {
  __shared__ tile t;
  const int own = TID / 32;
  if (own) arrive_named(1, 64);
  for (int i = 0; i < n; i++) {
    sync_named(1 + own, 64);
    if (fault) arrive_named(2 - own, 64);
    fill(io, &t);
    if (!fault) arrive_named(2 - own, 64);
  }
}

#define MEETING(threads)                                                                           \
  __shared__ int s[threads];                                                                       \
  __shared__ mbarrier b;                                                                           \
  if (TID == 0) init(&b, threads);                                                                 \
  __syncthreads()

// Lanes with `is_early` pair their first __syncwarp with the others' second.
KERNEL(warp_barriers_out_of_step, 1, 32) { // 1: lockstep
  MEETING(32);
  arrive(&b), wait(&b, 0);
  const bool is_early = fault ? io[TID] == 7 : n == 7;
  if (is_early) __syncwarp();
  s[TID] = n;
  __syncwarp();
  io[32 + TID] = s[TID ^ 1];
  if (!is_early) __syncwarp();
}

// Lane 1 arrives only after an operation that needs lane 0, which waits for that arrival.
#define STALLS(name, operation)                                                                    \
  KERNEL(name, 1, 32) {                                                                            \
    __shared__ mbarrier b;                                                                         \
    if (TID == 0) init(&b, 1);                                                                     \
    __syncthreads();                                                                               \
    if (TID == 0 && fault) wait(&b, 0);                                                            \
    operation;                                                                                     \
    if (TID == 1) arrive(&b);                                                                      \
    if (TID == 0 && !fault) wait(&b, 0);                                                           \
  }
STALLS(half_a_warp, if (TID < 16) __syncwarp(0xffff))                   // 1: deadlock
STALLS(on_one_path, if (n > 3) __syncwarp())                            // 1: deadlock
STALLS(in_a_loop, for (int i = 0; i < n; i++) __syncwarp())             // 1: deadlock
STALLS(shuffle, io[TID] = __shfl_sync(~0U, n, 0))                       // 1: unproven
STALLS(votes, for (int i = 0; i < n; i++) io[i] = __ballot_sync(~0U, i)) // 1: unproven

KERNEL(shuffled_count, 1, 64) {
  MEETING(64);
  int i = 0;
  for (; i < (TID & 1) + n; i++) commit_stores();
  s[TID] = 1, arrive(&b);
  if (!fault || __shfl_sync(~0U, i, 0) == i) wait(&b, 0);
  io[TID] = s[63 - TID];
}

KERNEL(wraps_at_once, 1, 64) {
  MEETING(64);
  s[TID] = 1, arrive(&b);
  if (blockIdx.x + 1 + (fault ? unsigned(m) : m & 255) != 0) wait(&b, 0);
  io[TID] = s[63 - TID];
}

KERNEL(assertion_after_the_hang, 1, 32) { // 1: deadlock
  MEETING(32);
  if (!fault && n > 4) __trap();
  if (n <= 4 || TID) arrive(&b);
  wait(&b, 0);
  if (n > 4) __trap();
  s[TID] = 1;
}

KERNEL(lanes_at_two_barriers, 1, 64) { // 1: unproven
  __shared__ int s[64];
  s[TID] = 1;
  if (TID & 1)
    fault ? sync_named(1, 64) : [] { PTX("barrier.sync 1, 64;"); }();
  else
    fault ? sync_named(1, 64) : [] { PTX("barrier.sync 1, 64;"); }();
  io[TID] = s[63 - TID];
}
