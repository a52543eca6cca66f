// A launch from the device leaves the block's shared memory alone.
// REQUIRES: cuda
// RUN: %twins-cuda -fgpu-rdc %s

__global__ void child(int) {}

KERNEL(parent, 1, 64) { // 1: unproven
  __shared__ int s[64];
  s[TID] = io[TID];
  if (!fault) __syncthreads();
  child<<<1, 1>>>(s[63 - TID]);
}
