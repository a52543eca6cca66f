// What the types alone rule out does not compile, with or without the plugin.
// RUN: not %smem -fsyntax-only -ferror-limit=0 %s 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %plain -I %root/include -fsyntax-only -ferror-limit=0 %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error:
#include <smem/smem.cuh>
using namespace smem;

__global__ void k(SMEM_VIEW float *view) {
  SMEM_SHARED float s[256];
  auto mine = chunk(s, linear(1));
  auto eight = chunk(s, linear(8), per_warp<8>);

  // CHECK-DAG: error: {{.*}}a thread's chunk cannot be divided further [smem-scope]
  chunk(mine, linear(1));
  // CHECK-DAG: error: {{.*}}must be narrower than the chunk that it divides [smem-scope]
  chunk(eight, linear(1), per_warp<16>);
  // CHECK-DAG: error: {{.*}}a warp tile has 1, 2, 4, 8, 16 or 32 lanes [smem-scope]
  chunk(s, linear(1), per_warp<64>);
  // CHECK-DAG: error: {{.*}}the whole block fills an object, not a chunk [smem-scope]
  fill(eight, 0);
  // CHECK-DAG: error: {{.*}}the whole block releases an object, not a chunk [smem-scope]
  release(mine);
  // CHECK-DAG: error: {{.*}}tiled2d divides an object among a block's threads{{.*}} [smem-map]
  chunk(eight, tiled2d(4));
  // CHECK-DAG: error: {{.*}}a swizzle needs two different bit fields{{.*}} [smem-map]
  swizzle<2, 1, 0>(linear(1));
  // CHECK-DAG: error: {{.*}}number the digits of the index{{.*}} [smem-map]
  reshape(index_digit<1>(2), rank_digit(4));
  // CHECK-DAG: error: {{.*}}number the digits of the index{{.*}} [smem-map]
  reshape(rank_digit(2), rank_digit(4));
  // CHECK-DAG: error: {{.*}}this chunk has no size
  chunk(view, linear(1)).size();
  // CHECK-DAG: error: {{.*}}a pointer has no size
  fill(view, 0);
}
