// Slots that one lane draws for the lanes of the active mask.
// RUN: %twins %s

#define LANE (TID % 32)
#define INLINE __device__ inline
#define COUNTERS(name)                                                                             \
  __shared__ int name[4];                                                                          \
  if (TID == 0) name[0] = name[1] = name[2] = name[3] = 0;                                         \
  __syncthreads()

INLINE unsigned active() {
  unsigned mask;
  asm volatile("activemask.b32 %0;" : "=r"(mask));
  return mask;
}
INLINE int first_of(unsigned mask) { return __builtin_ffs(mask) - 1; }
INLINE int last_of(unsigned mask) { return 31 - __builtin_clz(mask); }
INLINE int rank_in(unsigned mask) { return __popc(mask & __nvvm_read_ptx_sreg_lanemask_lt()); }

INLINE int draw(int *counter, int each = 1) {
  unsigned mask = active();
  int base;
  if (rank_in(mask) == 0) base = atomicAdd(counter, each * __popc(mask));
  return __shfl_sync(mask, base, first_of(mask)) + each * rank_in(mask);
}

KERNEL(amount, 2, 128) {
  __shared__ int slots[128];
  COUNTERS(count);
  if (io[TID] > 0) {
    unsigned mask = active();
    int base = 0, size = fault == 1 ? 1 : __popc(mask) - (fault == 2);
    if (LANE == first_of(mask)) base = atomicAdd(count, size);
    slots[__shfl_sync(mask, base, first_of(mask)) + __popc(mask & ((1u << LANE) - 1))] = TID;
  }
}

KERNEL(rank, 2, 128) {
  __shared__ int slots[256];
  COUNTERS(count);
  if (TID % 3) {
    unsigned mask = active(), below = ~(~0u << LANE);
    int base = 0;
    if ((mask & below) == 0) base = atomicAdd(count, __popc(mask));
    base = __shfl_sync(mask, base, first_of(mask));
    slots[base + (fault == 1 ? LANE : __popc(mask & below >> (fault == 2)))] = TID;
  }
}

// The lane that draws is not the one that is read.
KERNEL(leader, 2, 128) {
  __shared__ int slots[128];
  COUNTERS(count);
  if (TID % 3) {
    unsigned mask = active();
    int base = 0;
    if (LANE == (fault == 1 ? first_of(mask) : last_of(mask))) base = atomicAdd(count, __popc(mask));
    slots[__shfl_sync(mask, base, fault == 2 ? first_of(mask) : last_of(mask)) + rank_in(mask)] = TID;
  }
}

// Lane 0 need not be active.
KERNEL(fixed_leader, 1, 128) { // 1: unproven
  __shared__ int slots[128];
  COUNTERS(count);
  if (io[TID] > 0) {
    unsigned mask = active();
    int base = 0, leader = fault ? 0 : first_of(mask);
    if (LANE == leader) base = atomicAdd(count, __popc(mask));
    slots[__shfl_sync(mask, base, leader) + rank_in(mask)] = TID;
  }
}

KERNEL(passed_value, 2, 128) {
  __shared__ int slots[128];
  COUNTERS(count);
  if (TID % 3) {
    unsigned mask = active();
    int base = 0;
    if (rank_in(mask) == 0 && (fault != 1 || TID < 64)) base = atomicAdd(count, __popc(mask));
    slots[__shfl_sync(mask, base / (1 + (fault == 2)), first_of(mask)) + rank_in(mask)] = TID;
  }
}

KERNEL(mask_of_wider_branch, 2, 128) { // 2: mask
  __shared__ int slots[256];
  COUNTERS(count);
  unsigned outer = active();
  if (TID % 3) {
    unsigned mask = fault == 2 ? outer : active();
    int base = 0;
    if (rank_in(mask) == 0) base = atomicAdd(count, __popc(mask));
    slots[__shfl_sync(mask, base, first_of(mask)) + rank_in(fault == 1 ? outer : mask)] = TID;
  }
  __syncthreads();
}

// Two readings in a row may differ, though no run here shows that.
KERNEL(mask_read_again, 2, 128) { // 1: unproven, 2: unproven
  __shared__ int slots[128];
  COUNTERS(count);
  if (TID % 3) {
    unsigned earlier = active(), mask = active();
    int base = 0;
    if (rank_in(mask) == 0) base = atomicAdd(count, __popc(fault == 1 ? earlier : mask));
    slots[__shfl_sync(mask, base, first_of(mask)) + rank_in(fault == 2 ? earlier : mask)] = TID;
  }
}

KERNEL(counter_written, 2, 128) {
  __shared__ int slots[256];
  COUNTERS(count);
  if (TID % 3) slots[draw(count)] = TID;
  if (fault == 1 && TID == 0) count[0] = 0;
  if (fault == 2 && TID == 0) atomicExch(count, 0);
  if (TID % 3 == 0) slots[atomicAdd(count, 1)] = TID;
}

KERNEL(pairs, 1, 128) {
  __shared__ int slots[512];
  COUNTERS(count);
  if (io[TID] > 0) {
    int slot = draw(count, 2);
    slots[slot] = slots[slot + 1 + fault] = TID;
  }
}

KERNEL(in_loop, 1, 128) {
  __shared__ int slots[1024];
  COUNTERS(count);
  for (int i = TID; i < n; i += blockDim.x) {
    if (io[i] <= 0) continue;
    int slot = draw(count) / (1 + fault);
    if (slot < 1024) slots[slot] = i;
  }
}

KERNEL(two_draws, 1, 128) {
  __shared__ int slots[256];
  COUNTERS(count);
  if (io[TID] > 0) slots[draw(count)] = TID;
  if (io[TID] > 9) slots[draw(count + fault)] = -TID;
}

KERNEL(rounds, 1, 128) {
  __shared__ int slots[256];
  COUNTERS(count);
  for (int i = 0; i < n; i++) {
    if (io[i + TID] > 0) slots[draw(count)] = TID;
    __syncthreads();
    if (TID == 0) count[0] = 0;
    if (!fault) __syncthreads();
  }
}

KERNEL(queue_of_each_warp, 1, 128) {
  __shared__ int slots[4][32], count[4];
  if (LANE == 0) count[TID / 32] = 0;
  __syncwarp();
  for (int i = 0; i < n; i++) {
    if (io[i + TID] > 0) slots[fault ? 0 : TID / 32][draw(count + TID / 32)] = TID;
    __syncwarp();
    if (LANE == 0) count[TID / 32] = 0;
    __syncwarp();
  }
}

// The counter gets no further than the lanes that draw, unless a mask names others.
KERNEL(ring, 2, 128) { // 2: unproven
  __shared__ int slots[128];
  COUNTERS(count);
  if (fault == 2 && io[TID] <= 0) io[TID] = active();
  if (io[TID] > 0) slots[draw(count) % (fault == 1 ? 127 : 128)] = TID;
}

// The members would each have used another counter.
KERNEL(counter_of_lane, 1, 128) {
  __shared__ int low[128], high[128];
  COUNTERS(count);
  int side = TID >= (fault ? 48 : 64), slot = draw(count + side);
  if (side) high[slot] = TID;
  if (!side) low[slot] = TID;
}

// Lanes that are active together may be in different iterations, with other counters or amounts.
KERNEL(counter_of_iteration, 1, 128) { // 1: unproven
  __shared__ int slots[4][128];
  COUNTERS(count);
  for (int i = 0; i < 4; i++) {
    if (io[i + TID] > 0) slots[i][draw(count + i)] = TID;
    if (!fault) __syncthreads();
  }
}

KERNEL(amount_of_iteration, 1, 128) { // 1: unproven
  __shared__ int slots[1024];
  COUNTERS(count);
  for (int i = 0; i < 4; i++)
    if (io[i + TID] > 0) {
      unsigned mask = active();
      int base = 0, spare = fault ? i : 3;
      if (rank_in(mask) == 0) base = atomicAdd(count, __popc(mask) + spare);
      slots[__shfl_sync(mask, base, first_of(mask)) + spare + rank_in(mask)] = TID;
    }
}

// They may also be in two calls of one function, and meet at two shuffles.
KERNEL(two_counters, 1, 128) { // 1: unproven
  __shared__ int low[128], high[128];
  COUNTERS(count);
  if (io[TID] < 0) low[draw(count)] = TID;
  if (!fault) __syncwarp();
  if (io[TID] > 0) high[draw(count + 1)] = TID;
}

KERNEL(other_shuffle, 1, 128) { // 1: unproven
  __shared__ int slots[128];
  COUNTERS(count);
  if (io[TID] < 0) io[TID] = __shfl_sync(active(), n, LANE);
  if (!fault) __syncthreads();
  if (io[TID] > 0) slots[draw(count)] = TID;
}

KERNEL(counter_in_front, 1, 128, 1024) {
  extern __shared__ int pool[];
  if (TID == 0) pool[0] = 0;
  __syncthreads();
  if (io[TID] > 0) pool[1 - fault + draw(pool)] = TID;
}

KERNEL(rows, 1, dim3(16, 8)) {
  __shared__ int slots[128], count;
  if (TID + threadIdx.y == 0) count = 0;
  __syncthreads();
  unsigned mask = active();
  int base = 0;
  if (rank_in(mask) == 0) base = atomicAdd(&count, __popc(mask));
  base = __shfl_sync(mask, base, first_of(mask));
  slots[base + (fault ? __popc(mask & ((1u << LANE) - 1)) : rank_in(mask))] = threadIdx.y;
}
