// A loop that strides by the grid needs no barrier at its end if the grid covers the length.
// RUN: %twins %s

// The second twin's stride may wrap around to 0.
template <int fault> __global__ void covered(int *io, int n) {
  __shared__ int s[1024];
  const unsigned end = (n + 1023U) / 1024 * 1024;
  const unsigned wrapping = gridDim.x * 1024;
  for (unsigned at = blockIdx.x * 1024; at < end; at += fault == 2 ? wrapping : int(gridDim.x) * 1024) {
    s[TID] = io[at];
    __syncthreads();
    io[at + TID] = s[255 - TID];
  }
}

void launch(int *io, int n) {
  if (n < 1 || n > 1 << 30) return;
  covered<0><<<(n + 255) / 256, 256>>>(io, n);
  covered<1><<<(n + 2047) / 2048, 256>>>(io, n);
  covered<2><<<1 << 22, 256>>>(io, n);
}
