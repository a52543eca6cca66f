// The CUDA runtime's own ways to launch, and the standard library on the way there.
// REQUIRES: cuda
// RUN: %smem-cuda -fsyntax-only -w -fplugin-arg-smem-audit -fplugin-arg-smem-dump-ir %s 2>&1 \
// RUN:   | %python %root/test/fuzz/launch_dump.py | FileCheck --match-full-lines %s
#include <algorithm>
#include <array>
#include <cassert>
#include <functional>
#include <vector>

#define BODY { __shared__ int cell; atomicExch(&cell, 0); }

// CHECK-LABEL: cooperative: 1
// CHECK-NEXT: <<<{{.*}}?1{{.*}}, 128, 512>>>(n) if (n % 4) == 0
__global__ void cooperative(int) BODY
void launch_cooperative(int n) {
  assert(n % 4 == 0);
  int blocks = 0;
  cudaFuncSetAttribute(cooperative, cudaFuncAttributeMaxDynamicSharedMemorySize, 512);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, cooperative, 128, 512);
  void *arguments[] = {&n};
  cudaLaunchCooperativeKernel(cooperative, blocks, 128, arguments, 512);
}

// CHECK-LABEL: extended: 1
// CHECK-NEXT: <<<2, dim3(32, 4, 1), 64>>>(n)
__global__ void extended(float *, long) BODY
void launch_extended(int n) {
  cudaLaunchConfig_t config = {};
  config.gridDim = 2;
  config.blockDim = dim3(32, 4);
  config.dynamicSmemBytes = 64;
  cudaLaunchKernelEx(&config, extended, nullptr, n);
}

// CHECK-LABEL: standard: 5
// CHECK-NEXT: <<<1, (256 < n) ? 256 : n, 0>>>()
// CHECK-NEXT: <<<1, 32, 0>>>()
// CHECK-NEXT: <<<1, 64, 0>>>()
// CHECK-NEXT: <<<1, 96, 0>>>()
// CHECK-NEXT: <<<1, 128, 0>>>()
__global__ void standard() BODY
void launch_standard(int n) {
  std::vector<float> data(n);
  standard<<<1, std::min(n, 256)>>>();
  for (int threads : {32, 64}) standard<<<1, threads>>>();
  std::array<int, 2> more = {96, 128};
  std::for_each(more.begin(), more.end(), [](int threads) { standard<<<1, threads>>>(); });
}

// CHECK-LABEL: stored: 1
// CHECK-NEXT: <<<1, ?1, 0>>>()
void later(std::function<void(int)>);
__global__ void stored() BODY
void launch_stored() { later([](int threads) { stored<<<1, threads>>>(); }); }

// CHECK-LABEL: graphed: 1
// CHECK-NEXT: <<<2, 96, 16>>>()
__global__ void graphed() BODY
void launch_graphed(cudaGraph_t graph) {
  cudaKernelNodeParams node = {};
  node.func = (void *)graphed;
  node.gridDim = 2;
  node.blockDim = 96;
  node.sharedMemBytes = 16;
  cudaGraphNode_t added;
  cudaGraphAddKernelNode(&added, graph, nullptr, 0, &node);
}
