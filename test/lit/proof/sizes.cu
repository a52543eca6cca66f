// Layouts whose sizes are known only at run time.
// RUN: %twins %s

KERNEL(divmod_pitch, 1, 256, 40000) {
  extern __shared__ int s[];
  __builtin_assume(m > 0 && m <= 128 && n > 0 && n <= 64);
  for (int i = TID; i < n * m; i += blockDim.x) s[i / m * (m + 1 - 2 * fault) + i % m] = i;
}

KERNEL(divmod_transposed, 1, 256, 40000) {
  extern __shared__ int s[];
  if (m <= 0 || n <= 0 || m > 100 || n > 100) return;
  for (int i = TID; i < n * m; i += blockDim.x) {
    int r = i / m, c = i - r * m;
    s[c * (n - fault) + r] = i;
  }
}

KERNEL(three_parts, 1, 128, 40000) {
  extern __shared__ int s[];
  if (m <= 0 || n <= 0 || m > 128 || n > 32) return;
  int *q = s, *k = q + n * m, *v = k + n * m - fault, *p = v + n * m;
  int w = TID / 32, l = TID % 32;
  for (int r = w; r < n; r += 4)
    for (int d = l; d < m; d += 32) {
      q[r * m + d] = 1;
      k[r * m + d] = 2;
      v[r * m + d] = 3;
    }
  for (int c = l; c < n; c += 32) p[w * n + c] = 0;
}

KERNEL(halo2d, 1, dim3(16, 16), 40000) { // 1: lockstep
  extern __shared__ int s[];
  if (m < 0 || m > 16) return;
  int w = blockDim.x + 2 * m, x = TID, y = threadIdx.y;
  s[(y + m) * w + x + m] = 0;
  if (x < m) {
    s[(y + m) * w + x] = 1;
    s[(y + m) * w + x + m + 16 - fault] = 1;
  }
  if (y < m) {
    s[y * w + x + m] = 2;
    s[(y + m + 16) * w + x + m] = 2;
  }
  if (x < m && y < m) {
    s[y * w + x] = 3;
    s[(y + m + 16) * w + x + m + 16] = 3;
  }
}

KERNEL(runtime_stages, 1, 64, 40000) {
  extern __shared__ int s[];
  if (m < 2 - fault || m > 8) return;
  for (int i = 0; i < n; i++) {
    s[(i + 1) % m * 64 + TID] = i;
    io[TID] += s[i % m * 64 + 63 - TID];
    __syncthreads();
  }
}

KERNEL(ceil_chunks, 1, 128) { // 1: same-value
  __shared__ int s[4096];
  if (m < 0 || m > 4096) return;
  int each = (m + blockDim.x - 1) / blockDim.x, from = TID * each, to = min(from + each + fault, m);
  for (int i = from; i < to; i++) s[i] = i;
}

KERNEL(even_split, 1, 128) { // 1: same-value
  __shared__ int s[4096];
  if (m < 0 || m > 4096) return;
  int from = TID * m / 128, to = (TID + 1) * m / 128;
  for (int i = from; i < to + fault; i++) s[i] = i;
}

KERNEL(vector_tail, 1, 128, 40000) { // 1: same-value
  extern __shared__ __align__(16) int s[];
  if (m < 0) return;
  for (int i = TID; i < m / 4 + fault; i += 128) ((int4 *)s)[i] = make_int4(0, 0, 0, 0);
  for (int i = m / 4 * 4 + TID; i < m; i += 128) s[i] = 0;
}

KERNEL(heads, 1, dim3(32, m), 40000) {
  extern __shared__ int s[];
  int *mine = s + threadIdx.y * (n - fault);
  for (int i = TID; i < n; i += 32) mine[i] = i;
  __syncwarp();
  for (int i = 0; i < n; i++) m += mine[i];
}

KERNEL(swizzled_runs, 2, 64) {
  __shared__ int s[4096];
  if (m < 1 || m > 64) return;
  for (unsigned i = 0; i < m + (fault == 1); i++) {
    unsigned at = TID * m + i;
    s[at ^ (at >> (fault == 2 ? 0 : 5) & 7)] = i;
  }
}

KERNEL(dealt_runs, 1, n) {
  __shared__ int s[4096];
  __builtin_assume(m >= 1 && m <= 1024);
  for (unsigned i = 0; i < 1024; i++) {
    unsigned at = i % m + TID * m + i / m * m * (blockDim.x - fault);
    if (at < 4096) s[at] = i;
  }
}

// The threads of whole teams have team numbers below the number of teams.
KERNEL(teams_of_columns, 1, 128, 40000) {
  extern __shared__ int s[];
  if (m < 1 || m > 300 || n < 2 || n > 100) return;
  const int me = TID, teams = n - 1, members = 128 / teams;
  if (me >= teams * members + fault) return;
  io[me] = s[(me / members + 1) * m];
  s[n * m + me] = 1;
}

KERNEL(after_two_columns, 1, 128, 40000) {
  extern __shared__ int s[];
  if (m < 1 || m > 5000 || n < 2 - fault || n > 5000) return;
  if (int(TID) < m) io[TID] = s[m + TID];
  s[n * m + 127 - TID] = 1;
}
