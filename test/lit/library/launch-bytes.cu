// A kernel can state the dynamic bytes that it needs, and then its subscripts need no check.
// RUN: %smem %verify -Xclang -verify-ignore-unexpected=note -fplugin-arg-smem-checks=error %s
#include <smem/smem.cuh>

extern SMEM_SHARED float buffer[];

SMEM_BLOCK(64) __global__ void enough() {
  SMEM_REQUIRES(smem::launch_bytes() >= 64 * sizeof(float));
  buffer[threadIdx.x] = 0;
}

SMEM_BLOCK(64) __global__ void tooFew() {
  SMEM_REQUIRES(smem::launch_bytes() >= 63 * sizeof(float));
  buffer[threadIdx.x] = 0; // expected-error {{[smem-unproven]}}
}
