// The note names the load that another block may change, not the first value that is unknown.
// RUN: %smem -fplugin-arg-smem-audit -fsyntax-only %s 2>&1 | FileCheck %s

__global__ void scaled(const int *sizes, const float *limits, float **rows) {
  __shared__ float s[64];
  if (sizes[blockIdx.x] < 1) return;
  s[threadIdx.x] = 1;
  // CHECK: blamed-loads.cu:[[#@LINE+1]]:{{.*}} depends on a value in global memory that this or another block may write
  if (limits[blockIdx.x] > 0) __syncthreads();
  __syncthreads();
  rows[blockIdx.x][threadIdx.x] = s[63 - threadIdx.x];
}
void launch(const int *sizes, const float *limits, float **rows) {
  scaled<<<100, 64>>>(sizes, limits, rows);
}
