// Where the host admits a few blocks, the check on entry passes each one that is safe.
// RUN: %smem -fsyntax-only -fplugin-arg-smem-remarks %s 2>&1 | FileCheck %s

// CHECK: remark: 'first_warp' {{.*}} the block is (31,1,1){{.*}}, or {{.*}}multiple of 32
static __global__ void first_warp(int *io) {
  [[smem::shared]] int s[32];
  if (threadIdx.x / 32 == 0) {
    s[threadIdx.x] = io[0];
    __syncthreads();
    io[threadIdx.x] = s[0];
  }
  io[threadIdx.x] += 1;
}

int configured_width();

void launch(int *io) {
  const int width = configured_width();
  if (width >= 31 && width <= 34) first_warp<<<1, width>>>(io);
}

// A lane is followed through a shuffle only in a fixed block, so each number of warps has its proof.
// CHECK: remark: 'last_lane'
// CHECK-DAG: (32,1,1)
// CHECK-DAG: (64,1,1)
// CHECK-DAG: (96,1,1)
static __global__ void last_lane() {
  [[smem::shared]] int s[96];
  const int t = threadIdx.x, last = __shfl_sync(~0u, t, 31);
  s[last - t / 32 * 32 > 31 ? 0 : t] = t;
}

void launch_warps() {
  const int warps = configured_width();
  if (warps >= 1 && warps <= 3) last_lane<<<1, 32 * warps>>>();
}

// The host's own choices all pass, or the user is told.
// CHECK: remark: 'pairs' {{.*}}multiple of 32, or {{.*}}power of two
static __global__ void pairs() {
  [[smem::shared]] int s[512];
  const int t = threadIdx.x, n = blockDim.x;
  s[t] = 0;
  if (n % 32 && n > 16) s[n + int(t * 1.0f)] = 1;
}
#ifdef LEFT_OUT
// RUN: not %smem -fsyntax-only -DLEFT_OUT %s 2>&1 | FileCheck %s --check-prefix=LEFT
// LEFT: error: 'ragged' is free of races if blockDim.x is a multiple of 32 [smem-assumes]
// LEFT: note: this launch may choose another block, which a check on entry would trap
static __global__ void ragged() {
  [[smem::shared]] int s[512];
  const int t = threadIdx.x, n = blockDim.x;
  s[t] = 0;
  if (n % 32) s[n + int(t * 1.0f)] = 1;
}
#endif

void launch_powers(int shift) {
  if (shift < 0 || shift > 5) return;
  pairs<<<1, 8 << shift>>>();
#ifdef LEFT_OUT
  ragged<<<1, 8 << shift>>>();
#endif
}
