// A run sees through one argument what it stored through another of the same buffer.
// RUN: %smem -fsyntax-only -fplugin-arg-smem-audit %s 2>&1 | FileCheck %s --implicit-check-not=warning:

// CHECK: [[@LINE+4]]:{{.*}}warning: {{.*}}[smem-unproven]
__global__ void permuted(const int *in, int *out) {
  __shared__ int s[64];
  out[threadIdx.x] = 63 - threadIdx.x;
  s[in[threadIdx.x] & 63] = threadIdx.x;
}

// CHECK: [[@LINE+4]]:{{.*}}warning: {{.*}}[smem-race]
__global__ void halved(const int *in, int *out) {
  __shared__ int s[64];
  out[threadIdx.x] = threadIdx.x / 2;
  s[in[threadIdx.x] & 63] = threadIdx.x;
}

void launch(int *io) {
  permuted<<<1, 64>>>(io, io);
  halved<<<1, 64>>>(io, io);
}
