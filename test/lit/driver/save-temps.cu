// The comments of a file that was preprocessed in a step of its own still silence their lines.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: not %smem -S -save-temps %s 2>&1 | FileCheck %s

__global__ void silenced() {
  __attribute__((smem_shared)) int cell;
  cell = threadIdx.x; // NOLINT(smem-*)
}

__global__ void loud() {
  __attribute__((smem_shared)) int cell;
  // CHECK-NOT: error:
  // CHECK: save-temps.cu:[[@LINE+1]]:{{.*}} error: {{.*}}[smem-race]
  cell = threadIdx.x;
}
