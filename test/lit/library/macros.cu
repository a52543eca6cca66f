// The macros work in every C++ version and under every compiler, and the header collides with
// neither one-letter macros nor an array named smem.
// REQUIRES: nvcc
// RUN: %smem -std=c++11 -Wall -Wextra -Werror -fsyntax-only %s
// RUN: %smem -Wall -Wextra -Werror -fsyntax-only %s
// RUN: %plain -std=c++14 -I %root/include -Wall -Wextra -Werror -S -o - %s | FileCheck %s
// RUN: %plain -I %root/include -Wall -Wextra -Werror -fsyntax-only %s
// RUN: %nvcc -std=c++14 -I %root/include -Werror all-warnings -ptx -o %t.ptx %s
// RUN: FileCheck %s < %t.ptx
// RUN: %clang -x c++ -DHOST_ONLY -I %root/include -Wall -Wextra -Werror -fsyntax-only %s

#define N 64
#define T float
#define W 2
#include <smem/smem.cuh>

void declared(SMEM_VIEW T *view, SMEM_CHUNK(4) T *mine);

void on_the_host(int n) { SMEM_REQUIRES(n > 0); }
constexpr int at_compile_time(int n) { return SMEM_REQUIRES(n > 0), n; }
static_assert(at_compile_time(1) == 1, "");

#ifndef HOST_ONLY
// CHECK-DAG: .shared .align 16 .b8 {{.*}}plain{{.*}}[256]
// CHECK-DAG: .shared .align 128 .b8 {{.*}}wide{{.*}}[512]
// CHECK-NOT: trap
SMEM_BLOCK(N) __global__ void k(T *io, int only_required) {
  SMEM_REQUIRES(only_required > 0);
  SMEM_SHARED T plain[N];
  SMEM_SHARED_ALIGNED(128) T wide[N * W];
  extern SMEM_SHARED T smem[];
  SMEM_CHUNK(W) T *mine = &wide[W * threadIdx.x];
  mine[0] = plain[threadIdx.x] = smem[threadIdx.x] = io[threadIdx.x];
  __syncthreads();
  io[threadIdx.x] = plain[0] + wide[0] + smem[0];
}

// A precondition's effects are the same as with the plugin.
// CHECK: {{bar|barrier}}.red.and
__global__ void votes(int n) { SMEM_REQUIRES(__syncthreads_and(n > 0)); }
#endif
