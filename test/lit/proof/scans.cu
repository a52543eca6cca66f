// Places that a scan of the block hands out.
// RUN: %twins %s

template <class Int, int threads> __device__ Int inclusive_sum(Int *sums, Int own, int first_step) {
  sums[TID] = own;
  for (int step = first_step; step < threads; step *= 2) {
    __syncthreads();
    const Int lower = TID >= step ? sums[TID - step] : 0;
    __syncthreads();
    sums[TID] += lower;
  }
  return sums[TID];
}

KERNEL(compact, 2, 256) {
  __shared__ int sums[256], packed[257];
  const bool keeps = io[TID] != 0;
  const int rank = inclusive_sum<int, 256>(sums, keeps, fault == 1 ? 2 : 1);
  if (keeps || fault == 2) packed[rank] = TID;
}

KERNEL(unsigned_in_rounds, 1, 64) {
  __shared__ unsigned sums[64], packed[64];
  for (int i = 0; i < n; i++) {
    const bool keeps = io[i * 64 + TID] > m;
    const unsigned rank = inclusive_sum<unsigned, 64 - 32 * fault>(sums, keeps, 1);
    if (keeps) packed[rank - 1] = TID;
    __syncthreads();
  }
}

KERNEL(several_each, 1, 64) {
  __shared__ int sums[64], packed[260];
  const int count = io[TID] & 3;
  const int end = inclusive_sum<int, 64>(sums, count, 1);
  for (int i = 0; i < count + fault; i++) packed[end - count + i] = TID;
}

// An amount that may be negative makes the sum fall.
KERNEL(falling, 1, 64) {
  __shared__ int sums[64], packed[256];
  const int count = (io[TID] & 3) - fault;
  const int end = inclusive_sum<int, 64>(sums, count, 1);
  if (count > 0) packed[64 + end - 1] = TID;
}

KERNEL(overwritten, 1, 64) {
  __shared__ int sums[64], packed[65];
  const bool keeps = io[TID] != 0;
  inclusive_sum<int, 64>(sums, keeps, 1);
  for (int i = 0; i < n * fault; i++)
    if (TID == 9) sums[TID] = 1;
  if (keeps) packed[sums[TID]] = TID;
}

KERNEL(through_warps, 2, 128) {
  __shared__ int totals[4], packed[129];
  const bool keeps = io[TID] != 0;
  int sum = keeps;
  for (int step = 1; step < (fault == 1 ? 16 : 32); step *= 2) {
    const int lower = __nvvm_shfl_sync_up_i32(~0u, sum, step, 0);
    if (TID % 32 >= step) sum += lower;
  }
  if (TID % 32 == 31) totals[TID / 32] = sum;
  __syncthreads();
#pragma unroll
  for (int warp = 0; warp < 3; warp++)
    if (warp + (fault == 2) < TID / 32) sum += totals[warp];
  if (keeps) packed[sum] = TID;
}

// Sums of counters from the top pass a bound at one bin.
KERNEL(select_bin, 2, 128) {
  __shared__ int at_least[65], chosen;
  if (TID <= 64) at_least[TID] = 0;
  __syncthreads();
  for (int i = TID; i < n; i += 128) atomicAdd(&at_least[io[i] & 63], fault == 1 && i & 1 ? -1 : 1);
  __syncthreads();
  for (int step = 1; step < (fault == 2 ? 32 : 64); step *= 2) {
    const int above = TID + step < 64 ? at_least[TID + step] : 0;
    __syncthreads();
    if (TID < 64) at_least[TID] += above;
    __syncthreads();
  }
  if (TID < 64 && at_least[TID] >= m && at_least[TID + 1] < m) chosen = TID;
}

// Two atomic stores to one word do not race, so either may be the last. The data is rare, so that
// no run stands in for the proof.
KERNEL(atomic_stores, 1, 64) { // 1: unproven
  __shared__ int sums[64], packed[65];
  const bool keeps = io[TID] * 7919 % 100003 == 12345;
  __atomic_store_n(&sums[fault ? 63 - TID : TID], 0, __ATOMIC_RELAXED);
  if (fault)
    __atomic_store_n(&sums[TID], keeps, __ATOMIC_RELAXED);
  else
    sums[TID] = keeps;
  for (int step = 1; step < 64; step *= 2) {
    __syncthreads();
    const int lower = TID >= step ? sums[TID - step] : 0;
    __syncthreads();
    sums[TID] += lower;
  }
  if (keeps) packed[sums[TID]] = TID;
}

// Those without the bit go first, in order, and the others follow.
KERNEL(split, 2, 64) {
  __shared__ unsigned sums[64], sorted[130];
  const unsigned bit = io[TID] >> m & 1;
  const unsigned with = inclusive_sum<unsigned, 64>(sums, bit, 1);
  __syncthreads();
  const unsigned without = 64 - sums[63];
  sorted[1 + (bit ? without + with - 1 - (fault == 2) : TID - with + (fault == 1))] = TID;
}
