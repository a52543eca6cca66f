// Cooperative groups' tiles of several warps.
// REQUIRES: cuda
// RUN: %twins-cuda %s

#include <cuda/atomic>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;

KERNEL(within_a_tile, 2, 256) {
  __shared__ int s[256];
  auto tile = cg::tiled_partition<128>(cg::this_thread_block());
  for (int i = 0; i < n; i++) {
    s[TID] = io[i];
    tile.sync();
    io[TID] += s[TID ^ (fault == 1 ? 128 : 64)];
    if (fault != 2) tile.sync();
  }
}

KERNEL(two_sizes, 1, 256) {
  __shared__ int s[256];
  auto half = cg::tiled_partition<128>(cg::this_thread_block());
  auto quarter = cg::tiled_partition<64>(half);
  s[TID] = io[TID];
  if (fault) quarter.sync(); else half.sync();
  io[TID] = s[TID ^ 64];
}

KERNEL(warp_stays_away, 1, 256) { // 1: deadlock
  __shared__ int s[256];
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  s[TID] = io[TID];
  if (TID < 128 - 32 * fault) tile.sync();
  __syncthreads();
  io[TID] = s[TID ^ 1];
}

KERNEL(sums_of_tiles, 1, 256) {
  __shared__ int sums[2];
  auto block = cg::this_thread_block();
  auto tile = cg::tiled_partition<128>(block);
  const int sum = cg::reduce(tile, io[TID], cg::plus<int>());
  if (tile.thread_rank() == 0) sums[tile.meta_group_rank()] = sum;
  if (!fault) block.sync();
  io[TID] = sums[0] + sums[1];
}

// Each collective is a barrier of its tile.
KERNEL(collectives, 1, 256) {
  __shared__ int s[256];
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  s[TID] = io[TID];
  int x = tile.shfl(io[TID], 40);
  x += s[TID ^ (32 << fault)];
  x += tile.any(x);
  s[TID] = cg::inclusive_scan(tile, x);
}

// The lanes of one warp do not tell what the whole tile's result is.
KERNEL(result_as_index, 1, 64) { // 1: unproven
  __shared__ int s[128];
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  const int sum = cg::reduce(tile, (int)(TID == 0), cg::plus<int>());
  s[fault ? TID % 32 + 32 * sum : TID] = TID;
}

// The others wait while one warp updates the total.
KERNEL(updated_in_between, 1, 128) {
  __shared__ cuda::atomic<int, cuda::thread_scope_block> total;
  auto tile = cg::tiled_partition<64 << !fault>(cg::this_thread_block());
  io[TID] = cg::exclusive_scan_update(tile, total, io[TID]);
  if (TID == 0) io[0] = reinterpret_cast<int &>(total);
}

// Whichever warp arrives last runs the operator once more, so it may not be the first.
KERNEL(operator_counts_its_calls, 1, 64) { // 1: unproven
  __shared__ int s[64];
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  int calls = 0;
  io[TID] = cg::reduce(tile, io[TID], [&](int a, int b) {
    calls += fault;
    return a + b;
  });
  s[TID >= 32 && calls > 5 ? 32 : TID] = TID;
}

KERNEL(operator_tells_warps_apart, 1, 128) { // 1: unproven
  __shared__ int s[2];
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  io[TID] = cg::reduce(tile, io[TID], [&](int a, int b) {
    if (fault && TID % 64 >= 32 && __activemask() == 3) s[0] = a;
    return a > b ? a : b;
  });
}

// Its warp updates the total after it has let the others go.
KERNEL(updated_afterwards, 1, 64) { // 1: unproven
  __shared__ cuda::atomic<int, cuda::thread_scope_block> total;
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  if (fault)
    cg::reduce_update_async(tile, total, io[TID], cg::plus<int>());
  else if (const int sum = cg::reduce(tile, io[TID], cg::plus<int>()); TID == 0)
    total += sum;
  if (TID == 0) io[0] = reinterpret_cast<int &>(total);
}

KERNEL(wide_values, 1, 256) {
  __shared__ double sums[2];
  auto tile = cg::tiled_partition<128>(cg::this_thread_block());
  const double sum = cg::reduce(tile, (double)io[TID], cg::greater<double>());
  const float before = cg::exclusive_scan(tile, (float)io[TID]) + tile.all(io[TID]);
  if (tile.thread_rank() <= fault) sums[tile.meta_group_rank()] = sum + before;
}

// Only a warp's first lane waits for the other warps.
KERNEL(lane_has_left, 1, 64) { // 1: unproven
  __shared__ int s[64];
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  if (TID == (fault ? 32 : 34)) return;
  s[TID] = 1;
  tile.sync();
  io[TID] = s[(TID ^ 32) | 1];
}
