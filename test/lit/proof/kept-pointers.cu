// Shared addresses that are kept in shared memory.
// RUN: %twins %s

KERNEL(picked_by_one, 1, 256) {
  __shared__ int a[256], b[256], *picked;
  if (TID == 0) picked = n ? a : b;
  __syncthreads();
  picked[TID] = io[TID];
  if (!fault) __syncthreads();
  io[TID] = picked[255 - TID];
}

KERNEL(rows, 1, 256) {
  __shared__ int tile[8][32], *rows[8];
  if (TID < 8) rows[TID] = tile[TID >> fault];
  __syncthreads();
  rows[TID / 32][TID % 32] = TID;
  __syncthreads();
  io[TID] = rows[TID % 8][TID / 8];
}

KERNEL(two_buffers, 1, 64) {
  __shared__ int a[64], b[64], *buffers[2];
  if (TID == 0) {
    buffers[0] = a;
    buffers[1] = fault ? a : b;
  }
  __syncthreads();
  for (int i = 0; i < n; i++) {
    buffers[i % 2][TID] = i;
    __syncthreads();
    io[TID] += buffers[i % 2][63 - TID];
  }
}

KERNEL(changed_later, 2, 64) {
  __shared__ int a[64], b[64], *other;
  if (TID == 0) other = b;
  __syncthreads();
  if (fault == 1 && TID == 5 && m) other = a;
  __syncthreads();
  for (int i = 0; i < n; i++) {
    a[TID] = i;
    io[TID] += other[63 - TID];
    __syncthreads();
    if (fault == 2 && TID == 0) other = a;
    __syncthreads();
  }
}

KERNEL(changed_in_a_round_before, 1, 64) {
  __shared__ int a[64], b[64], *other;
  if (TID == 0) other = b;
  for (int i = 0; i < n; i++) {
    __syncthreads();
    if (fault && TID == 0 && i == 1) other = a;
    __syncthreads();
    if (i != 1) a[TID] = i;
    io[TID] += other[63 - TID];
  }
}

// Accepting a race for the pointer does not hide what the other winner does.
KERNEL(either_may_win, 1, 64) {
  __shared__ int a[64], b[64], *other;
  if (TID == 0 || fault) other = TID == 7 ? a : b; // NOLINT
  __syncthreads();
  a[TID] = TID;
  io[TID] = other[63 - TID];
}

// A number that was kept beside a pointer may be an address, but not once it is cut down to a digit.
KERNEL(digit_beside_pointer, 1, 64) {
  __shared__ int columns[4][64], keys[64];
  struct { int *own, items[3]; } kept = {&columns[0][fault ? TID / 2 : TID], {}};
  for (int i = 0; i < 3; i++) kept.items[i] = io[TID + i];
  keys[TID] = kept.items[n];
  kept.own[(keys[TID] & 3) * 64] = TID;
}
