// Variables without a closed form: their bounds, and how one iteration follows from the last.
// RUN: %twins %s

KERNEL(ring3_nested, 1, 64) {
  __shared__ int s[3][64];
  int side = 0;
  for (int tile = 0; tile < m; tile++) {
    for (int i = 0; i < n; i++) {
      s[side][TID] = i;
      __syncthreads();
      io[TID] += s[side][63 - TID];
      side = (side + 1) % 3;
    }
    if (fault) side = 0;
  }
}

KERNEL(count_nested, 1, 64) {
  __shared__ int s[2][64];
  int it = 0;
  for (int tile = blockIdx.x; tile < m; tile += gridDim.x) {
    for (int i = 0; i < n; i++, it++) {
      s[it & 1][TID] = i;
      __syncthreads();
      io[TID] += s[it & 1][63 - TID];
    }
    if (fault) it = 0;
  }
}

KERNEL(argmin, 1, 128) {
  __shared__ int s[32];
  int best = 0, least = 1 << 30;
  for (int j = 0; j < 16 + fault; j++)
    if (io[j + TID] < least) least = io[j + TID], best = j;
  if (TID < 16) s[16 + TID] = 0;
  atomicAdd(s + best, 1);
}

KERNEL(private_stack, 1, 64) {
  __shared__ int s[64 * 16];
  int top = 0;
  for (int i = 0; i < n; i++) {
    if (io[i + TID] > 0 && top < 16 + fault)
      s[TID * 16 + top++] = i;
    else if (top > 0)
      m += s[TID * 16 + --top];
  }
  io[TID] = m;
}

KERNEL(insertion, 1, 64) { // 1: unproven
  __shared__ int s[64 * 8];
  int *mine = s + TID * 8;
  for (int i = 0; i < 8; i++) mine[i] = 0;
  for (int i = 0; i < n; i++) {
    int v = io[i + TID], j = 7;
    while (j > 0 - fault && mine[j - 1] < v) {
      mine[j] = mine[j - 1];
      j--;
    }
    mine[j] = v;
  }
}

KERNEL(search_then_write, 1, 64) { // 1: same-value
  __shared__ int s[64 * 8];
  int lo = 0, hi = 7 + fault;
  while (lo < hi) {
    int mid = (lo + hi) / 2;
    if (io[mid] < io[TID + 9])
      lo = mid + 1;
    else
      hi = mid;
  }
  s[TID * 8 + lo] = 1;
}

KERNEL(probing, 1, 64) { // 1: unproven
  __shared__ int s[64 * 16];
  int h = io[TID] & 15;
  for (int i = 0; i < n && s[TID * 16 + h]; i++) h = (h + 1) & (fault ? 31 : 15);
  s[TID * 16 + h] = 1;
}

KERNEL(runtime_halving, 1, 256) {
  __shared__ int s[256];
  if (m > 256) return;
  s[TID] = io[TID];
  __syncthreads();
  for (int len = m; len > 1; len = (len + 1) / 2) {
    int half = (len + 1) / 2 - fault;
    if (TID + half < len) s[TID] += s[TID + half];
    __syncthreads();
  }
}

KERNEL(work_stealing, 1, 128) {
  __shared__ int job, s[128];
  while (true) {
    if (TID == 0) job = atomicAdd(io, 1);
    __syncthreads();
    int j = job;
    if (j >= n) break;
    s[TID] = j;
    if (!fault) __syncthreads();
    io[j + 1] = s[127 - TID];
  }
}

KERNEL(csr_stream, 1, 128) {
  __shared__ int s[1024];
  const int *rows = io;
  int first = rows[blockIdx.x], last = rows[blockIdx.x + 1];
  for (int j = first + TID; j < last; j += 128) s[(j - first) >> fault] = j;
}

KERNEL(append_counted, 1, 64) {
  __shared__ int s[4096];
  int count = 0;
  for (int i = 0; i < n; i++) {
    int k = io[i] & 63;
    if (TID < k + fault) s[count + TID] = i;
    count += k;
  }
}

KERNEL(owner_by_data, 1, 64) {
  __shared__ int s[512];
  for (int i = 0; i < n; i++) {
    int key = io[i] & 511;
    if ((key & 63) == TID >> fault) s[key]++;
  }
}

KERNEL(float_index, 1, 64) {
  __shared__ int s[64][16];
  int bin = min(15 + fault, max(0, (int)(io[TID] * 0.1f)));
  s[TID][bin]++;
}

// Each warp has a count of its own, which says nothing of the other's.
KERNEL(append_in_warps, 1, 64) {
  __shared__ int s[2][2048];
  int count = 0;
  for (int i = 0; i < n && count < 2000; i++) {
    int added = __shfl_sync(~0u, io[i + TID], 0) & 31;
    if (TID % 32 < added)
      s[fault ? 0 : TID / 32][count + TID % 32 + (fault ? TID / 32 * 32 : 0)] = i;
    count += added;
  }
}
