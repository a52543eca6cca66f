// A pointer argument may be a __device__ variable once the host takes such an address.
// REQUIRES: cuda
// RUN: %smem-cuda %verify=safe -fplugin-arg-smem-audit %s
// RUN: %smem-cuda %verify -fplugin-arg-smem-audit -DFAULT -Xclang -verify-ignore-unexpected=note %s
// safe-no-diagnostics

__device__ int start;

__global__ void rotate(int *out) {
  __shared__ int s[64];
  if (threadIdx.x == 40) *out = 1;
  s[(threadIdx.x + start) & 63] = threadIdx.x; // expected-warning {{[smem-unproven]}}
}

void launch(int *out) {
#ifdef FAULT
  cudaGetSymbolAddress((void **)&out, start);
#endif
  rotate<<<1, 64>>>(out);
}
