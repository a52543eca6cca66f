// Index arithmetic, and memory as bytes.
// RUN: %twins %s

KERNEL(rows, 1, dim3(n, m)) { // 1: same-value
  __shared__ int s[1024];
  s[threadIdx.y * (blockDim.x - fault) + TID] = 0;
}

KERNEL(run_time_runs, 1, 64) {
  __shared__ int s[4096];
  for (int i = 0; i < m + fault; i++) s[TID * m + i] = i;
}

KERNEL(swizzled, 1, dim3(32, 32)) { // 1: same-value
  __shared__ int s[32][32];
  s[threadIdx.y][fault ? TID | threadIdx.y : TID ^ threadIdx.y] = 0;
}

KERNEL(bit_reversed, 1, 256) { // 1: same-value
  __shared__ int s[256];
  s[__builtin_bitreverse32(TID) >> (24 + fault)] = 0;
}

KERNEL(narrow, 1, 512) { // 1: same-value
  __shared__ int s[512];
  s[fault ? (unsigned char)TID : (unsigned short)TID] = 0;
}

KERNEL(vectors, 1, 64) {
  __shared__ __align__(16) int s[256];
  ((int4 *)s)[TID] = make_int4(0, 0, 0, 0);
  io[TID] = s[TID * 4 + 3 + fault * (TID < 63)];
}

KERNEL(bit_fields, 1, 2) { // 1: lockstep
  __shared__ struct { unsigned a : 4, b : 4, : 0, c : 4; } s;
  if (TID == 0) s.a = 1;
  else if (fault) s.b = 1;
  else s.c = 1;
}

KERNEL(copies, 1, 64) {
  __shared__ char s[1024];
  memcpy(s + 12 * TID, io, 12 + fault);
}

KERNEL(carved, 1, 64, (64 + m) * 4) { // 1: same-value
  extern __shared__ int pool[];
  int *first = pool, *second = pool + 64 - fault;
  first[TID] = 0;
  for (int i = TID; i < m; i += 64) second[i] = 0;
}

KERNEL(through_an_integer, 1, 64) { // 1: same-value
  __shared__ int s[4096];
  unsigned at = __cvta_generic_to_shared(s) + 4 * (fault ? io[TID] : TID);
  int value;
  asm volatile("ld.shared.b32 %0, [%1];" : "=r"(value) : "r"((unsigned)__cvta_generic_to_shared(s) + 4 * io[0]));
  __syncthreads();
  asm volatile("st.shared.b32 [%0], %1;" ::"r"(at), "r"(value));
}

KERNEL(chosen_object, 1, 64) { // 1: same-value
  __shared__ int a[32], b[32];
  (TID < 32 + fault ? a : b)[TID % 32] = 0;
}

template <int fault> __global__ void small_grid(int *io) {
  __shared__ int s[9];
  int i = blockIdx.x * 8 + TID;
  if (TID < 8 + 2 * fault && i < 512) s[i % 9] = io[i];
}

void launch(int *io) {
  small_grid<0><<<66, 256>>>(io);
  small_grid<1><<<66, 256>>>(io);
}

KERNEL(zero_divisor, 1, 64) {
  __shared__ int s[64];
  unsigned divisor = m, quotient = divisor ? TID / divisor : 0;
  if (divisor != !fault) __trap();
  s[quotient] = TID;
}
