// A condition names what else its proof takes for granted.
// RUN: %smem -fsyntax-only -fplugin-arg-smem-audit -Xclang -verify -Xclang -verify-ignore-unexpected=note %s

// expected-warning@+2 {{is free of races if the block is one-dimensional}}
// expected-note@+1 {{also takes for granted that no store through a loaded pointer changes a size}}
__global__ void rounds(const int *size, float **rows) {
  __shared__ float s[1024];
  for (int i = 0; i < *size; i++) {
    s[threadIdx.x] = i;
    __syncthreads();
    rows[0][threadIdx.x] = s[blockDim.x - 1 - threadIdx.x];
    __syncthreads();
  }
}
