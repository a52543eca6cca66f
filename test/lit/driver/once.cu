// The driver compiles for the host and for each architecture. Each finding is shown once, and one
// that only some architecture has is not lost.
// RUN: rm -rf %t && mkdir %t
// DEFINE: %{all} = env TMPDIR=%t %clang -fplugin=%plugin %standin -fsyntax-only -fno-caret-diagnostics \
// DEFINE:   --cuda-gpu-arch=sm_90 --offload-arch=sm_75,sm_80
// RUN: %{all} %s -fplugin-arg-smem-audit -fplugin-arg-smem-remarks 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not="[smem-"
// RUN: not %{all} %s -DESCAPE 2>&1 | FileCheck %s --check-prefix=ERROR --implicit-check-not="[smem-"
// RUN: ls %t | count 0

#define KERNEL [[smem::block(64)]] __global__ void

template <class T> KERNEL everywhere() {
  __shared__ T s[1];
  // CHECK-DAG: once.cu:[[@LINE+1]]:{{.*}} warning: {{.*}} [smem-race]
  s[0] = threadIdx.x;
}
template __global__ void everywhere<int>();
template __global__ void everywhere<unsigned>();

// CHECK-DAG: once.cu:[[@LINE+1]]:{{.*}} remark: {{.*}} [smem-proved]
KERNEL sometimes() {
  __shared__ int s[64];
  s[threadIdx.x] = 0;
#if __CUDA_ARCH__ == 800
  __syncthreads();
  // CHECK-DAG: once.cu:[[@LINE+1]]:{{.*}} warning: {{.*}} [smem-race]
  s[0] = threadIdx.x;
#endif
}

#ifdef ESCAPE
KERNEL escapes() {
  [[smem::shared]] int s[1];
  // ERROR: once.cu:[[@LINE+1]]:12: error: {{.*}} [smem-deref-mut]
  int *p = s;
}
#endif
