// Kernels that the file names, but whose launches it never gets to.
// RUN: %smem -fsyntax-only -fplugin-arg-smem-audit -fplugin-arg-smem-remarks -Rpass=smem %s 2>&1 \
// RUN:   | FileCheck --implicit-check-not=warning: --implicit-check-not=remark: %s

// No run can tell what this gives, and no proof.
#define HIDDEN(t)                                                                                  \
  { asm volatile("unheard.of.b32 %0, %0;" : "+r"(t)); }

// CHECK: remark: 'open' has no {{.*}} given that the host gets to none of its launches
static __global__ void open(int *out) {
  __shared__ int s[64];
  int t = threadIdx.x;
  HIDDEN(t)
  s[threadIdx.x] = t;
}
// CHECK: warning: cannot prove {{.*}} [smem-unproven]
static __global__ void reached(int *out) {
  __shared__ int s[64];
  int t = threadIdx.x;
  HIDDEN(t)
  s[threadIdx.x] = t;
}
// Other files may launch this one.
// CHECK: warning: cannot prove {{.*}} [smem-unproven]
__global__ void visible(int *out) {
  __shared__ int s[64];
  int t = threadIdx.x;
  HIDDEN(t)
  s[threadIdx.x] = t;
}
static void pick(int kind, int *out) {
  if (kind == 0) open<<<1, 64>>>(out);
  if (kind == 1) reached<<<1, 64>>>(out);
  if (kind == 2) visible<<<1, 64>>>(out);
}
void launch_picked(int *out) { pick(1, out); }

// A launch in a turn that its loop never makes still tells the block.
// CHECK: remark: 'late' has no {{.*}} given that the block is (16,4,1)
__global__ void late(int *out) {
  __shared__ int s[4][16];
  s[threadIdx.y][threadIdx.x] = 1;
}
// CHECK: warning: {{.*}} [smem-race]
// CHECK: note: thread (0,0,0) writes s[0][0] here, and thread (0,2,0) writes it too
__global__ void late_and_faulty(int *out) {
  __shared__ int s[4][16];
  s[threadIdx.y % 2][threadIdx.x] = threadIdx.y;
}
void launch_late(int *out) {
  for (int width = 16; width < 128; width *= 2) {
    if (width <= 64) continue;
    late<<<1, dim3(16, 4)>>>(out);
    late_and_faulty<<<1, dim3(16, 4)>>>(out);
  }
}
