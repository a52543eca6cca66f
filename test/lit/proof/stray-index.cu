// An index that was kept beside a pointer may be the distance to another object.
// RUN: %smem -fplugin-arg-smem-audit %verify -Xclang -verify-ignore-unexpected=note %s

__global__ void beside_pointer(int *io, int n) {
  if (io[0] * 7919 % 100003 != 12345) return;
  __shared__ int columns[4][64], keys[64];
  struct { int *own, items[3]; } kept = {&columns[0][threadIdx.x], {}};
  for (int i = 0; i < 3; i++) kept.items[i] = io[threadIdx.x + i];
  keys[threadIdx.x] = kept.items[n];
  // expected-warning@+1 {{an index that has no known bound, and may be made from a shared address}}
  kept.own[keys[threadIdx.x] * 64] = 1;
}

void launch(int *io, int n) { beside_pointer<<<1, 64>>>(io, n); }
