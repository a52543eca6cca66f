// What is uniform, and what barriers and warp barriers order.
// RUN: %twins %s

KERNEL(early_return, 1, 128) {
  __shared__ int s[128];
  if (!fault && TID >= m) return;
  s[TID] = 1;
  if (TID >= m) return;
  __syncthreads();
  io[TID] = s[127 - TID];
}

KERNEL(loaded_flag, 2, 128) { // 1: divergence, 2: divergence
  __shared__ int s[128];
  s[TID] = 1;
  if (fault == 2 && TID == 0) io[0] = 1;
  if (io[fault == 1 ? TID : 0]) __syncthreads();
  __syncthreads();
}

KERNEL(voted, 1, 128) { // 1: divergence
  __shared__ int s[128];
  s[TID] = 1;
  if (fault ? __ballot_sync(~0u, io[TID]) : __syncthreads_or(io[TID])) __syncthreads();
  __syncthreads();
}

KERNEL(both_branches, 1, 128) { // 1: divergence
  __shared__ int s[128];
  s[TID] = 1;
  if ((fault ? TID : blockIdx.x) % 2) __syncthreads();
  else s[TID]++, __syncthreads();
  io[TID] = s[0];
}

KERNEL(warp_rows, 2, 128) { // 2: lockstep
  __shared__ int s[128];
  for (int i = 0; i < io[TID / 32]; i++) {
    s[TID] = i;
    __syncwarp();
    n += s[TID ^ (fault == 1 ? 32 : 31)];
    if (fault != 2) __syncwarp();
  }
}

KERNEL(half_warps, 1, 64) { // 1: lockstep
  __shared__ int s[64];
  s[TID] = 1;
  __syncwarp(TID % 32 < 16 ? 0xffff : 0xffff0000);
  io[TID] = s[TID ^ (fault ? 16 : 15)];
}

KERNEL(shuffle_orders_nothing, 1, 32) { // 1: lockstep
  __shared__ int s[32];
  s[TID] = 1;
  if (fault) n = __shfl_sync(~0u, n, 0);
  else __syncwarp();
  io[TID] = s[31 - TID] + n;
}

KERNEL(atomics, 1, 128) {
  __shared__ int s[16];
  if (TID < 16) s[TID] = 0;
  __syncthreads();
  atomicAdd(s + (io[TID] & 15), 1);
  if (!fault) __syncthreads();
  io[TID] = s[0];
}

#define FOUR(x) x(0) x(1) x(2) x(3)

// Many accesses that are alike are asked about together; the odd one must not be lost among them.
KERNEL(alike, 2, 64) { // 2: lockstep
  __shared__ int s[512];
#define UPDATE(i) if (io[i] > TID) s[4 * TID + i + (fault == 1 && i == 3)]++;
  FOUR(UPDATE) FOUR(UPDATE)
  __syncthreads();
#define EXCHANGE(i) s[TID] = i; __syncwarp(); n += s[TID ^ i]; if (fault != 2 || i != 2) __syncwarp();
  FOUR(EXCHANGE) FOUR(EXCHANGE)
}

KERNEL(warp_broadcast_row, 1, 128) {
  __shared__ int s[4][32];
  int w = __shfl_sync(~0u, TID / 32, 0), l = TID & 31;
  for (int r = io[w + 100]; r < n; r += 4) { s[w >> fault][l] = r; __syncwarp(); m += s[w][31 - l]; __syncwarp(); }
}

KERNEL(mask_from_a_ballot, 2, 64) { // 1: lockstep, 2: lockstep
  __shared__ int s[64];
  unsigned mask = __ballot_sync(~0u, TID < m);
  if (TID < m || fault == 2) s[TID] = 1;
  if (TID < m) {
    if (fault != 1) __syncwarp(mask);
    if ((TID ^ 1) < m || fault == 2) io[TID] = s[TID ^ 1];
  }
}

KERNEL(skipped_in_an_inner_loop, 1, 64) { // 1: unproven
  __shared__ int s[64];
  for (int k = 0; k < n; k++)
    for (int j = 0; j < m; j++) {
      if (k == 1 && j == 0) s[TID] = 1;
      if (k == 0 && j == 5 && (!fault || TID < 16)) __syncthreads();
    }
}

KERNEL(matrix_round_trip, 1, 32) { // 1: unproven
  __shared__ __align__(16) int s[128];
  unsigned at = __cvta_generic_to_shared(s + 4 * TID), a, b, c, d;
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%1,%1,%1};" ::"r"(at), "r"(TID));
  if (!fault) __syncwarp();
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(at));
  io[TID] = a + b + c + d;
}
