// Access patterns of classic algorithms.
// RUN: %twins %s

KERNEL(wavefront, 1, 32) {
  __shared__ int s[33][33];
  for (int d = 0; d < 63; d++) {
    int x = TID + 1, y = d - (int)TID + 1;
    if (y >= 1 && y <= 32) s[y][x] = max(s[y - 1][x - 1], max(s[y][x - 1], s[y - 1][x]));
    if (!fault) __syncthreads();
  }
}

KERNEL(gauss, 1, dim3(16, 16)) {
  __shared__ int s[16][17];
  int x = TID, y = threadIdx.y;
  for (int k = 0; k < n; k++) {
    __syncthreads();
    if (y > k && x > k - fault) s[y][x] -= s[y][k] * s[k][x];
  }
}

KERNEL(odd_even, 1, 128) {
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

KERNEL(triangle, 1, 64) {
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
