// A barrier orders nothing that rests on an accepted one, or on accepted assembly.
// RUN: %twins %s

// No search finds these data, so only the proof stands between a twin and a pass.
__device__ bool rarely(const int *io) { return io[TID] * io[64] * io[65] == 1009 * 1013 * 1019; }

// NOLINTBEGIN(smem-divergence)
KERNEL(write_after_a_skipped_one, 1, 64) { // 1: unproven
  __shared__ int s[64];
  if (!fault) s[TID] = n;
  if (TID < 32) __syncthreads();
  if (fault) s[TID] = n;
  __syncthreads();
  io[TID] = s[63 - TID];
}

KERNEL(equally_many, 2, 64) { // 1: unproven, 2: unproven
  __shared__ int s[64];
  if (rarely(io)) {
    __syncthreads();
    if (fault == 1) __syncthreads();
  } else if (fault != 2 || n) {
    __syncthreads();
  }
  s[TID] = n;
  __syncthreads();
  io[TID] = s[63 - TID];
}

KERNEL(equally_many_in_a_loop, 1, 64) { // 1: unproven
  __shared__ int s[64];
  if (TID >= m) return;
  for (int i = 0; i < n; i++) {
    s[TID] = i;
    __syncthreads();
    io[TID] += s[63 - TID];
    __syncthreads();
    if (TID < i)
      __syncthreads();
    else if (!fault)
      __syncthreads();
  }
}

KERNEL(skippers_return, 1, 64) { // 1: unproven
  __shared__ int s[64], own[64];
  const bool stays = rarely(io);
  if (stays) __syncthreads();
  own[TID] = m;
  if (!stays && !fault) return;
  s[TID] = n;
  __syncthreads();
  io[TID] = s[TID / 2 * 2];
}

KERNEL(different_votes, 1, 64) { // 1: unproven
  __shared__ int s[64];
  int any = fault ? 0 : __syncthreads_or(io[TID]);
  if (TID < 32) __syncthreads();
  if (fault) any = __syncthreads_or(io[TID]);
  s[any ? TID : 63 - TID] = n;
}
// NOLINTEND(smem-divergence)

KERNEL(assembly_that_may_be_dropped, 1, 64) { // 1: unproven
  __shared__ int s[64];
  int unused;
  s[TID] = n;
  // NOLINTBEGIN(smem-unproven)
  if (fault)
    asm("bar.sync 0; mov.u32 %0, %%outside;" : "=r"(unused));
  else
    asm volatile("bar.sync 0; mov.u32 %0, %%outside;" : "=r"(unused)::"memory");
  // NOLINTEND(smem-unproven)
  io[TID] = s[63 - TID];
}

KERNEL(assembly_that_may_jump_back, 1, 64) { // 1: unproven
  __shared__ int s[64];
  s[TID] = n;
  if (!fault) __syncthreads();
  // NOLINTNEXTLINE(smem-unproven)
  asm volatile("{ again: bar.sync 0; to: .branchtargets again, done; brx.idx %0, to; done: }" ::"r"(io[TID]) : "memory");
  io[TID] = s[63 - TID];
}
