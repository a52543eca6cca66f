// CUB and cooperative groups, proved through their own code.
// REQUIRES: cuda
// RUN: %twins-cuda %s

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_store.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_store.cuh>
namespace cg = cooperative_groups;

template <int fault, cub::BlockReduceAlgorithm A, int threads> __device__ void reduce_twice(int *io, int n) {
  using Reduce = cub::BlockReduce<int, threads, A>;
  __shared__ typename Reduce::TempStorage storage;
  int sum = Reduce(storage).Sum(io[TID]);
  if (!fault) __syncthreads();
  io[TID] = sum + Reduce(storage).Sum(io[TID + 1], n);
}
KERNEL(reduce_by_warps, 1, 256) { reduce_twice<fault, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 256>(io, n); }
KERNEL(reduce_raking, 1, 256) { reduce_twice<fault, cub::BLOCK_REDUCE_RAKING, 256>(io, n); }
KERNEL(reduce_ragged, 1, 200) { reduce_twice<fault, cub::BLOCK_REDUCE_RAKING, 200>(io, n); }
KERNEL(reduce_commutative, 1, 128) { reduce_twice<fault, cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, 128>(io, n); }

template <int fault, cub::BlockScanAlgorithm A> __device__ void scan_tiles(int *io, int n) {
  using Scan = cub::BlockScan<int, 128, A>;
  __shared__ union {
    typename Scan::TempStorage scan;
    int words[128];
  } storage;
  int total = 0;
  auto prefix = [&](int sum) { int before = total; total += sum; return before; };
  for (int i = 0; i < n; i++) {
    int items[4] = {io[i], io[i + 1], io[i + 2], io[TID]};
    Scan(storage.scan).ExclusiveSum(items, items, prefix);
    if (!fault) __syncthreads();
    storage.words[127 - TID] = items[3];
    __syncthreads();
  }
}
KERNEL(scan_raking, 1, 128) { scan_tiles<fault, cub::BLOCK_SCAN_RAKING>(io, n); }
KERNEL(scan_memoize, 1, 128) { scan_tiles<fault, cub::BLOCK_SCAN_RAKING_MEMOIZE>(io, n); }
KERNEL(scan_by_warps, 1, 128) { scan_tiles<fault, cub::BLOCK_SCAN_WARP_SCANS>(io, n); }

template <int fault, cub::BlockLoadAlgorithm L, cub::BlockStoreAlgorithm S> __device__ void load_scan_store(int *io, int n) {
  using Load = cub::BlockLoad<int, 128, 8, L>;
  using Scan = cub::BlockScan<int, 128>;
  using Store = cub::BlockStore<int, 128, 8, S>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Scan::TempStorage scan;
    typename Store::TempStorage store;
  } storage;
  int items[8];
  Load(storage.load).Load(io, items, n, 0);
  if (fault != 1) __syncthreads();
  Scan(storage.scan).InclusiveSum(items, items);
  if (fault != 2) __syncthreads();
  Store(storage.store).Store(io, items, n);
}
KERNEL(transposing, 2, 128) { load_scan_store<fault, cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_TRANSPOSE>(io, n); }
KERNEL(by_warps, 2, 128) { load_scan_store<fault, cub::BLOCK_LOAD_WARP_TRANSPOSE, cub::BLOCK_STORE_WARP_TRANSPOSE>(io, n); }
KERNEL(time_sliced, 1, 128) { load_scan_store<fault, cub::BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED, cub::BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED>(io, n); }

KERNEL(exchange, 1, 128) {
  using Exchange = cub::BlockExchange<int, 128, 4>;
  __shared__ Exchange::TempStorage storage;
  int items[4] = {io[0], io[1], io[2], io[TID]};
  Exchange(storage).StripedToBlocked(items, items);
  if (!fault) __syncthreads();
  Exchange(storage).StripedToBlocked(items, items);
  io[TID] = items[2];
}

KERNEL(warp_primitives, 1, 120) {
  using Reduce = cub::WarpReduce<int, 12>;
  using Scan = cub::WarpScan<int, 12>;
  __shared__ Reduce::TempStorage reducing[4];
  __shared__ Scan::TempStorage scanning[4];
  int warp = fault ? 0 : TID / 32, value = io[TID];
  if (TID % 32 < 12) {
    Scan(scanning[warp]).InclusiveSum(value, value);
    io[TID] = Reduce(reducing[warp]).Sum(value);
  }
}

KERNEL(warp_load_store, 1, 128) {
  using Load = cub::WarpLoad<int, 4, cub::WARP_LOAD_TRANSPOSE, 16>;
  using Store = cub::WarpStore<int, 4, cub::WARP_STORE_TRANSPOSE, 16>;
  __shared__ Load::TempStorage loading[8];
  __shared__ Store::TempStorage storing[8];
  int items[4], team = TID / (fault ? 32 : 16);
  Load(loading[team]).Load(io + team * 64, items);
  Store(storing[team]).Store(io + team * 64, items);
}

KERNEL(flags, 1, 128) {
  using Flags = cub::BlockDiscontinuity<int, 128>;
  __shared__ Flags::TempStorage storage;
  for (int i = 0; i < n; i++) {
    int items[2] = {io[i], io[TID]}, heads[2];
    Flags(storage).FlagHeads(heads, items, [](int a, int b) { return a != b; });
    io[TID] = heads[0];
    if (!fault) __syncthreads();
  }
}

KERNEL(radix_sort, 1, 128) {
  using Sort = cub::BlockRadixSort<int, 128, 3, int>;
  __shared__ typename Sort::TempStorage storage;
  int keys[3] = {io[TID], io[TID + 128], io[TID + 256]}, values[3] = {n, m, 0};
  Sort(storage).Sort(keys, values, 0, 10);
  if (!fault) __syncthreads();
  Sort(storage).SortDescendingBlockedToStriped(values, keys);
  io[TID] = keys[0] + values[1];
}

// Each of a thread's items lengthens the scan that has to be followed.
KERNEL(long_radix_sort, 1, 256) {
  using Sort = cub::BlockRadixSort<float, 256, 16, int>;
  __shared__ typename Sort::TempStorage storage;
  float keys[16];
  int values[16];
  for (int i = 0; i < 16; i++) keys[i] = values[i] = io[TID * 16 + i];
  Sort(storage).SortDescendingBlockedToStriped(keys, values, 0, 8);
  if (fault) *(int *)&storage = TID;
  io[TID] = values[0];
}

KERNEL(radix_select, 1, 128) {
  using Scan = cub::BlockScan<int, 128>;
  __shared__ typename Scan::TempStorage storage;
  __shared__ int totals[256], found;
  totals[TID] = totals[TID + 128] = 0;
  __syncthreads();
  for (int i = TID; i < n; i += 128) atomicAdd(&totals[io[i] & 255], 1);
  __syncthreads();
  int own[2] = {totals[2 * TID], totals[2 * TID + 1]};
  Scan(storage).InclusiveSum(own, own);
  for (int i = 0; i < 2; i++) totals[2 * TID + i] = own[i];
  __syncthreads();
  for (int i = TID; i < 256; i += 128)
    if ((i ? totals[i - 1] : 0) < m + fault && totals[i] >= m) found = i;
}

KERNEL(tiles, 2, 128) { // 1: lockstep, 2: lockstep
  __shared__ int s[128];
  auto block = cg::this_thread_block();
  auto tile = cg::tiled_partition<8>(block);
  s[TID] = cg::reduce(tile, io[TID], cg::plus<int>());
  if (fault != 2) tile.sync();
  io[TID] = s[TID ^ (fault == 1 ? 8 : 7)];
}

KERNEL(run_time_tiles, 1, 128) { // 1: lockstep
  __shared__ int s[128];
  cg::thread_group tile = cg::tiled_partition(cg::this_thread_block(), 16);
  s[TID] = 1;
  tile.sync();
  io[TID] = s[TID ^ (fault ? 16 : 15)];
}

KERNEL(grid_sync, 1, 128) {
  __shared__ int s[128];
  s[TID] = 1;
  if (!fault) cg::this_grid().sync();
  io[TID] = s[127 - TID];
}
