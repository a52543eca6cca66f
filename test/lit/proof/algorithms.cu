// Access patterns of classic algorithms.
// RUN: %twins %s

KERNEL(wavefront, 1, 32) { // 1: lockstep
  __shared__ int s[33][33];
  for (int d = 0; d < 63; d++) {
    int x = TID + 1, y = d - (int)TID + 1;
    if (y >= 1 && y <= 32) s[y][x] = max(s[y - 1][x - 1], max(s[y][x - 1], s[y - 1][x]));
    if (!fault) __syncthreads();
  }
}

KERNEL(gauss, 1, dim3(16, 16)) { // 1: lockstep
  __shared__ int s[16][17];
  int x = TID, y = threadIdx.y;
  for (int k = 0; k < n; k++) {
    __syncthreads();
    if (y > k && x > k - fault) s[y][x] -= s[y][k] * s[k][x];
  }
}

KERNEL(odd_even, 1, 128) { // 1: unproven
  __shared__ int s[256];
  for (int k = 0; k < n; k++) {
    int i = 2 * TID + (k & 1);
    if (i + 1 < 256 && s[i] > s[i + 1]) {
      int t = s[i];
      s[i] = s[i + 1];
      s[i + 1] = t;
    }
    if (!fault) __syncthreads();
  }
}

KERNEL(triangle, 1, 64) { // 1: same-value
  __shared__ int s[64 * 65 / 2];
  for (int j = 0; j <= TID + fault; j++) s[TID * (TID + 1) / 2 + j] = 0;
}

KERNEL(cyclic_reduction, 1, 128) {
  __shared__ int s[256];
  int stride = 1, live = 128;
  for (int step = 0; step < n; step++) {
    __syncthreads();
    stride *= 2;
    if (TID < live) {
      int i = stride * TID + stride - 1, r = min(i + stride / 2 * (1 + fault), 255);
      s[i] += s[i - stride / 2] + (r < 255 ? s[r] : 0);
    }
    live /= 2;
  }
}

KERNEL(pow2_runtime, 1, 256, m * 4) {
  extern __shared__ int s[];
  __builtin_assume(m >= 2 && m <= 4096 && (m & (m - 1)) == 0);
  for (int k = 2; k <= m; k <<= 1)
    for (int j = k >> 1; j > 0; j >>= 1) {
      for (int i = TID; i < m; i += blockDim.x) {
        int l = i ^ j;
        if (l > i || fault) {
          int a = s[i];
          s[i] = s[l];
          s[l] = a;
        }
      }
      __syncthreads();
    }
}

KERNEL(shift_loop, 1, 256) {
  __shared__ int s[512];
  for (int b = 0; b < n && b < 9; b++) {
    int h = 1 << b, i = (TID >> b << (b + 1 - fault)) + (TID & (h - 1));
    int a = s[i], c = s[i + h];
    s[i] = a + c;
    s[i + h] = a - c;
    __syncthreads();
  }
}

KERNEL(ring_of_planes, 1, dim3(16, 8)) {
  __shared__ int s[4][8][16];
  int a = 0, b = 1, c = 2, d = 3;
  for (int z = 0; z < n; z++) {
    s[fault ? a : d][threadIdx.y][TID] = z;
    io[z] += s[a][0][0] + s[b][7 - threadIdx.y][TID] + s[c][threadIdx.y][15 - TID];
    __syncthreads();
    int t = a;
    a = b;
    b = c;
    c = d;
    d = t;
  }
}

KERNEL(last_warp_loop, 1, 256) { // 1: lockstep
  __shared__ int s[256];
  s[TID] = 1;
  __syncthreads();
  for (unsigned h = blockDim.x / 2; h > 32; h >>= 1) {
    if (TID < h) s[TID] += s[TID + h];
    __syncthreads();
  }
  if (TID < 32) {
    int v = s[TID];
    for (int h = 32; h > 0; h >>= 1) {
      v += s[TID + h];
      if (!fault) __syncwarp();
      s[TID] = v;
      __syncwarp();
    }
  }
}

KERNEL(stockham, 1, 128) { // 1: same-value
  __shared__ int a[256], b[256];
  int *x = a, *y = b;
  for (int ns = 1; ns < 256; ns *= 2) {
    int j = TID, k = j % ns, o = (j / ns) * ns * 2 + k;
    y[o] = x[j] + x[j + 128];
    y[o + ns - fault] = x[j] - x[j + 128];
    __syncthreads();
    int *t = x;
    x = y;
    y = t;
  }
}

KERNEL(blelloch_runtime, 1, m, m * 8) {
  extern __shared__ int s[];
  int len = 2 * blockDim.x, off = 1;
  __builtin_assume((blockDim.x & (blockDim.x - 1)) == 0);
  for (int d = len >> 1; d > 0; d >>= 1) {
    __syncthreads();
    if (TID < d) s[off * (2 * TID + 2) - 1] += s[off * (2 * TID + 1) - 1];
    off *= 2;
  }
  if (TID == 0) s[len - 1] = 0;
  for (int d = 1; d < len; d *= 2) {
    off >>= 1;
    if (!fault) __syncthreads();
    if (TID < d) {
      int a = off * (2 * TID + 1) - 1, b = off * (2 * TID + 2) - 1, t = s[a];
      s[a] = s[b];
      s[b] += t;
    }
  }
}

KERNEL(circular, 1, 64) {
  __shared__ int s[256];
  int head = 0;
  for (int i = 0; i < n; i++) {
    s[(head + TID) & 255] = i;
    io[TID] += s[(head - 1 - (int)TID - fault * 190) & 255];
    __syncthreads();
    head = (head + 64) & 255;
  }
}
