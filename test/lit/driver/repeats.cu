// A finding that repeats is shown once, but one that counts for less hides none that counts for more.
// RUN: %smem %verify=proof -Xclang -verify-ignore-unexpected=note %s -fplugin-arg-smem-audit
// RUN: %smem %verify=types -Xclang -verify-ignore-unexpected=note %s -DESCAPE

#define KERNEL [[smem::block(64)]] __global__ void

__device__ void reverse([[smem::view]] int *row, int *io) {
  row[threadIdx.x] = io[threadIdx.x];
  io[threadIdx.x] = row[63 - threadIdx.x]; // proof-warning {{smem-race}} proof-error {{smem-race}}
}

KERNEL plain(int *io) {
  __shared__ int s[64];
  reverse(s, io);
}

KERNEL annotated(int *io) {
  [[smem::shared]] int s[64];
  reverse(s, io);
}

KERNEL annotatedToo(int *io) {
  [[smem::shared]] int s[64];
  reverse(s, io);
}

#ifdef ESCAPE
template <int> __device__ void escape() {
  [[smem::shared]] int s[64];
  int *p = s; // types-error {{smem-deref-mut}}
}

__device__ void instantiate() {
  escape<0>(); // NOLINT(smem-deref-mut)
  escape<1>();
  escape<2>();
}
#endif
