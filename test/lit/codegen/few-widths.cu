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
