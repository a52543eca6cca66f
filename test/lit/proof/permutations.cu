// Row numbers that the threads of a row swap among themselves stay distinct.
// RUN: %twins %s

template <int fault> __global__ void pivots_by_search(float *io) {
  __shared__ float size[4][16], pivot_row[4];
  float *mine = size[threadIdx.y];
  int row = threadIdx.x;
  for (int i = 0; i < 16; i++) {
    mine[row] = io[i * 64 + threadIdx.y * 16 + threadIdx.x];
    __syncthreads();
    int pivot = i;
    float most = mine[fault == 1 ? row : i];
    for (int j = i + 1; j < 16; j++)
      if (mine[j] > most) {
        most = mine[j];
        pivot = j;
      }
    if (row == pivot) {
      pivot_row[threadIdx.y] = most;
      row = i;
    } else if (row == i + (fault == 2)) {
      row = pivot + (fault == 3);
    }
    __syncthreads();
  }
}
void launch_pivots(float *io) {
  pivots_by_search<0><<<1, dim3(16, 4)>>>(io);
  pivots_by_search<1><<<1, dim3(16, 4)>>>(io);
  pivots_by_search<2><<<1, dim3(16, 4)>>>(io);
  pivots_by_search<3><<<1, dim3(16, 4)>>>(io);
}

KERNEL(given_pivots, 2, 64) {
  __shared__ int s[64];
  int row = TID;
  for (int i = 0; i < n && i < 64; i++) {
    const int pivot = io[i + (fault == 1 ? TID : 0)] & 63;
    if (fault == 2 && TID == 0) continue;
    if (row == pivot)
      row = i;
    else if (row == i)
      row = pivot;
  }
  s[row] = TID;
}
