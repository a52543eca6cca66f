// Loops, for every trip count.
// RUN: %twins %s

KERNEL(block_stride, 1, m) { // 1: same-value
  __shared__ int s[4096];
  for (int i = TID; i < n; i += blockDim.x - fault) s[i] = i;
}

KERNEL(unsigned_columns, 1, m, n * m * 4) {
  extern __shared__ int s[];
  for (int i = 0; i < n; i++) s[TID + i * (blockDim.x - fault)] = i;
}

// Skipping iterations lets the index come round.
KERNEL(wrapping_round, 1, 64) { // 1: unproven
  __shared__ int s[4096];
  for (int i = 0; i < n; i++)
    if (!fault || i == 0 || i == 1 << 25 && TID == 0) s[TID + i * 128u + (fault && i)] = i;
}

KERNEL(halving, 2, 256) {
  __shared__ int s[256];
  s[TID] = io[TID];
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (fault != 1 || half > 32) __syncthreads();
    if (TID < half + (fault == 2)) s[TID] += s[TID + half];
  }
}

KERNEL(doubling, 1, 256) {
  __shared__ int s[256];
  s[TID] = io[TID];
  for (int step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    int before = TID >= step ? s[TID - step] : 0;
    if (!fault) __syncthreads();
    s[TID] += before;
  }
}

KERNEL(in_step, 1, 64) {
  __shared__ int s[4096];
  int *at = s + TID;
  for (int i = 0, j = n; i < j; i++, j--, at += 64 - fault) *at = i;
}

KERNEL(ping_pong, 2, 128) {
  __shared__ int a[128], b[128];
  int *from = a, *to = b;
  from[TID] = 0;
  for (int i = 0; i < n; i++) {
    __syncthreads();
    to[TID] = from[127 - TID];
    int *old = from;
    from = to;
    if (fault != 1) to = old;
  }
  if (fault == 2) a[TID] = 0;
}

KERNEL(back_edge, 1, 128) { // 1: unproven
  __shared__ int s[128];
  for (int i = 0; i < n; i++) {
    s[TID] = i;
    __syncthreads();
    io[TID] += s[127 - TID];
    if (fault && i == 1000000) continue;
    __syncthreads();
  }
}

KERNEL(no_trips, 1, 128) { // 1: unproven
  __shared__ int s[128];
  s[TID] = 0;
  for (int i = 0; i < n || (!fault && i == 0); i++) __syncthreads();
  io[TID] = s[127 - TID];
}

KERNEL(leaving, 2, 128) { // 2: divergence
  __shared__ int s[128];
  for (int i = 0;; i++) {
    s[TID] = i;
    __syncthreads();
    io[TID] += s[127 - TID];
    if (fault == 1 && i == m) break;
    __syncthreads();
    if (i == (fault == 2 ? TID : n)) break;
  }
  s[TID] = 0;
}

KERNEL(until_stable, 2, 128) {
  __shared__ int s[128], changed;
  s[TID] = io[TID];
  for (bool again = true; again;) {
    if (fault != 1) __syncthreads();
    if (TID == 0) changed = 0;
    int other = fault ? 0 : s[127 - TID];
    __syncthreads();
    if (other > s[TID] || fault) s[TID] = other, atomicMax(&changed, io[TID]);
    if (fault != 2) __syncthreads();
    again = changed;
  }
}

KERNEL(rows_of_warps, 1, 256) { // 1: unproven
  __shared__ int s[256];
  __builtin_assume(m % (fault ? 4 : 8) == 0);
  for (int row = blockIdx.x * 8 + TID / 32; row < m; row += gridDim.x * 8) {
    s[TID] = io[row];
    __syncthreads();
    io[row] = s[255 - TID];
    __syncthreads();
  }
}

__device__ void copy(int *to, const int *from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"((unsigned)__cvta_generic_to_shared(to)), "l"(from));
  asm volatile("cp.async.commit_group;");
}
template <int pending> __device__ void wait() { asm volatile("cp.async.wait_group %0;" ::"n"(pending)); }

KERNEL(ring_in_a_loop, 2, 64) {
  __shared__ int s[2][64];
  for (int tile = 0; tile < m; tile++) {
    copy(s[0] + TID, io);
    for (int i = 0; i < n; i++) {
      copy(s[(i + 1) % 2] + TID, io);
      wait<fault == 1 ? 2 : 1>();
      __syncthreads();
      io[TID] += s[i % 2][63 - TID];
      __syncthreads();
    }
    wait<fault == 2>();
  }
}

KERNEL(fetching_ahead, 2, 64) {
  __shared__ int s[2][64];
  if (n > 0) copy(s[0] + TID, io);
  for (int i = 0; i < n; i++) {
    if (i + 1 < n) copy(s[(i + 1) % 2] + TID, io);
    if (i + 1 < n || fault == 1) wait<1>();
    else wait<0>();
    __syncthreads();
    io[TID] += s[i % 2][63 - TID];
    if (fault != 2) __syncthreads();
  }
}

// Numbers too large for the proof end the search for a closed form, and not the proof.
KERNEL(growing_numbers, 1, 64) {
  __shared__ int s[64];
  long long power = m;
  for (int i = 0; i < n; i++) power = power * power * io[i] + n;
  s[TID] = 0;
  if (!fault) __syncthreads();
  if (power > 0) io[TID] = s[63 - TID];
}

KERNEL(ping_pong_in_a_loop, 1, 64) {
  __shared__ int s[2][64];
  int side = 0;
  for (int tile = 0; tile < m; tile++) {
    for (int i = 0; i < n; i++) {
      s[side][TID] = i;
      __syncthreads();
      io[TID] += s[side][63 - TID];
      side ^= 1;
    }
    if (fault) side = 0;
  }
}

KERNEL(copies_in_one_group, 1, 64) { // 1: same-value
  __shared__ int s[128];
  unsigned to = __cvta_generic_to_shared(s + 2 * TID);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to + 4 * !fault), "l"(io));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(io));
}

KERNEL(wrapped_start, 1, 2) {
  __shared__ int s[64];
  unsigned wide = m;
  if (wide < 0xfffffff0u) return;
  int at = __cvta_generic_to_shared(s) + 64 + TID * 4 * wide;
  for (int k = 0; k < (fault ? n : 1); k++) {
    asm volatile("st.shared.u32 [%0], %1;" ::"r"(at), "r"(TID));
    if (fault) at += io[k] & 4;
  }
}

KERNEL(unsigned_offsets, 1, 256) { // 1: same-value
  __shared__ int s[16 * 128];
  for (unsigned offset = 0; offset + 64 <= 128 + fault * 64; offset += 64)
    for (int i = 0; i < 4; i++) s[(TID % 4 * 4 + i) * 128 + TID / 4 + offset] = 0;
}

KERNEL(own_copy, 1, 64) {
  __shared__ int s[64];
  s[TID] = 0;
  if (TID < n) copy(s + TID, io);
  if (!fault) wait<0>();
  io[TID] = s[TID];
}

// An even counter steps over an odd limit, so `!=` bounds nothing.
KERNEL(stepping_over, 1, 64) {
  __shared__ int s[64];
  for (unsigned k = 0; k < (unsigned)n && k != (unsigned char)m; k += 2) {
    s[TID] = io[k];
    __syncthreads();
    io[TID] += s[63 - TID];
    if (!fault || k < 300) __syncthreads();
  }
}

// A row and a column that advance together.
template <class Int> __device__ void fill_rows(int *s, int rounds, int pitch, int carried) {
  Int row = TID / 35, column = TID % 35;
  for (int i = 0; i < rounds; i++) {
    s[row * pitch + column] = TID;
    column += 128;
    row += column / carried;
    column %= 35;
  }
}

KERNEL(carried_rows, 2, 128) {
  __shared__ int s[8192];
  fill_rows<int>(s, min(n, 50), 36 - 2 * (fault == 1), fault == 2 ? 70 : 35);
}

KERNEL(unsigned_carried_rows, 1, 128) {
  __shared__ int s[8192];
  fill_rows<unsigned>(s, min(n, 50), 36 - 2 * fault, 35);
}

// A first column past the width is no remainder.
KERNEL(column_past_width, 1, 32) { // 1: lockstep
  __shared__ int s[64];
  int column = TID + 32 * (fault && TID == 0);
  for (int i = 0; i < n; i++) {
    if (column == 32) s[1] = 0;
    s[column] = TID;
    __syncthreads();
    column = (column + 5) % 32;
  }
}

// A thread's places are kept in a local table. Each round clears only flags beyond the first one
// that is still set, and no thread looks further than that.
KERNEL(places_in_table, 1, 64) {
  __shared__ bool is_kept[8 * 64 + 1];
  int places[8];
  for (int i = 0; i < 8; i++) {
    places[i] = i * 64 + TID;
    is_kept[places[i]] = places[i] < n;
    if (places[i] >= n) places[i] = -1;
  }
  for (int first = 0; first < n && first < 8 * 64;) {
    for (int i = 0; i < 8; i++)
      if (places[i] > first - fault && first % 3 == m) is_kept[places[i]] = false;
    __syncthreads();
    do first++;
    while (first < n && !is_kept[first]);
  }
}
