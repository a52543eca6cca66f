// The proof may take an access to be in bounds, but must not conclude from that that it is.
// RUN: %smem %verify %s -Xclang -verify-ignore-unexpected=note \
// RUN:   -fplugin-arg-smem-checks=error -fplugin-arg-smem-allow=uninit,bounds

#define KERNEL(threads) [[smem::block(threads)]] __global__ void

KERNEL(1) counting_down(int *g) {
  [[smem::shared]] int s[64];
  unsigned top = 64;
  while (*g++) s[--top] = 1; // expected-error {{a run-time check is needed}}
}

KERNEL(1) counting_down_to_zero(int *g) {
  [[smem::shared]] int s[64];
  unsigned top = 64;
  while (top > 0 && *g++) s[--top] = 1;
}

KERNEL(1) byte_index(int *g) {
  [[smem::shared]] int s[255];
  for (unsigned char i = 0; *g++; i++) s[i] = 1; // expected-error {{a run-time check is needed}}
}

KERNEL(32) unsigned_halo(int *g, int n) {
  [[smem::shared]] int s[64];
  const int *centre = s + 16;
  for (int k = 0; k < n && k < 8; k++)
    g[k] += centre[threadIdx.x - k]; // expected-error {{a run-time check is needed}}
}

KERNEL(32) signed_halo(int *g, int n) {
  [[smem::shared]] int s[64];
  const int *centre = s + 16;
  for (int k = 0; k < n && k < 8; k++) g[k] += centre[(int)threadIdx.x - k];
}

// Threads that never leave the loop say nothing of the block's size.
__global__ void spinning(volatile int *g, int *out) {
  [[smem::shared]] int s[64];
  int k = 0;
  while (threadIdx.x >= 1) g[0] = k = 1;
  out[0] = s[k + blockDim.x - 1]; // expected-error {{a run-time check is needed}}
}

// A condition on the block that the kernel rejects would prove anything.
__global__ void vacuous() {
  [[smem::shared]] int s[64];
  if (blockDim.x != 2 || blockDim.y != 1 || blockDim.z != 1) __trap();
  s[0] = threadIdx.x; // expected-error {{[smem-race]}}
}

KERNEL(64) stepping_over(int *g, unsigned n) {
  [[smem::shared]] int s[128];
  for (unsigned j = 0; j < n && j != threadIdx.x; j += 2)
    *g += s[j]; // expected-error {{a run-time check is needed}}
}

// nvcc would run it in any block.
__global__ void needs_its_launch(int *g) { // expected-error {{needs a check on entry that the block is (64,1,1)}}
  [[smem::shared]] int s[64];
  s[threadIdx.x % 64] = *g;
}
void launch(int *g) { needs_its_launch<<<1, 64>>>(g); }
