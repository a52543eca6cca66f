// What holds for some threads is not taken to hold for all.
// RUN: %twins %s

__device__ void unseen(int *);
[[noreturn]] __device__ void finish();

// A call that does not return may end only its own thread.
KERNEL(ends_unseen, 1, 64) { // 1: race
  __shared__ int s[64];
  if (TID >= 32) {
    s[0] = TID;
    if (fault) finish();
    printf("too many threads\n");
    __trap();
  }
  io[TID] = n;
}

// Threads that never come to an assertion do not bound the block.
template <int fault> __global__ void stays_in_loop(volatile int *io) { // 1: unproven
  __shared__ int s;
  while (fault && TID >= 32) *io = 1;
  if (TID >= 32) __trap();
  if (TID < 2 && blockDim.x > 32) s = TID;
}
template __global__ void stays_in_loop<0>(volatile int *);
template __global__ void stays_in_loop<1>(volatile int *);

// Unseen code may write through the pointer that it is given.
template <int fault> __global__ void given_away(int *first, int *second) { // 1: unproven
  __shared__ int s[64];
  if (TID == 0) unseen(fault ? first : second); // NOLINT(smem-unproven)
  s[(TID + *first) & 63] = TID;
}

// Both loops count groups of copies, and only the first warp commits in the outer one.
template <int fault> __global__ void nested_commits(const int *in, int n, int m) {
  __shared__ int s, tile[64];
  const unsigned to = __cvta_generic_to_shared(tile + TID);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(in) : "memory");
  for (int i = 0; i < n; i++) {
    if (i > 0 && m == 0 && in[i - 1] > 0 && (TID == 0 || (fault && TID == 40))) s = TID;
    if (TID < 32 && in[i] > 0) asm volatile("cp.async.commit_group;" ::: "memory");
    if (m)
      for (int j = 0; j < m; j++)
        if (in[j]) asm volatile("cp.async.commit_group;" ::: "memory");
    __syncthreads();
  }
}

void launch(int *first, int *second, int n, int m) {
  given_away<0><<<1, 64>>>(first, second);
  given_away<1><<<1, 64>>>(first, second);
  nested_commits<0><<<1, 64>>>(first, n, m);
  nested_commits<1><<<1, 64>>>(first, n, m);
}
