// The bin in which a scanned histogram reaches a number is found by one thread only. Each kernel
// runs only on rare data, so that no witness stands in for the proof.
// RUN: %twins %s

#define ONLY_RARELY if (io[0] * 7919 % 100003 != 12345) return

enum Slip {
  NONE,
  NOT_CLEARED,
  NEGATIVE_AMOUNT,
  COUNTED_LATE,
  SHORT_SCAN,
  WRAPS,
  CHANGED_TOTAL,
  CHANGED_IN_LOOP,
  WIDE_TEST,
  OWN_TARGET,
  PAST_THE_TOTALS,
};

constexpr int threads = 64, per_thread = 2, bins = threads * per_thread;

__device__ int sum_below(int own, bool is_short) {
  __shared__ unsigned totals[threads / 32];
  __shared__ int below[threads];
  unsigned sum = own;
  for (int step = 1; step < (is_short ? 16 : 32); step *= 2) {
    const unsigned lower = __nvvm_shfl_sync_up_i32(~0u, sum, step, 0);
    if (TID % 32 >= step) sum += lower;
  }
  if (TID == 31) totals[0] = sum;
  __syncthreads();
  below[TID] = sum - own + (TID >= 32 ? totals[0] : 0);
  return below[TID];
}

template <Slip slip> __device__ void select(const int *keys, int n, int k) {
  __shared__ int table[bins + threads], found;
  for (int i = TID + (slip == NOT_CLEARED ? threads : 0); i < bins; i += threads) table[i] = 0;
  __syncthreads();
  for (int i = TID; i < n; i += threads)
    atomicAdd(&table[keys[i] & (bins - 1)], slip == NEGATIVE_AMOUNT ? keys[i] % 2 : 1);
  if (TID < k) atomicAdd(&table[5], slip == WRAPS ? 1 << 20 : 2);
  __syncthreads();
  int counts[per_thread], own = 0;
  for (int j = 0; j < per_thread; j++) own += counts[j] = table[TID * per_thread + j];
  int sum = sum_below(own, slip == SHORT_SCAN);
  for (int j = 0; j < per_thread; j++) {
    sum = slip == WRAPS ? (unsigned)sum + counts[j] : sum + counts[j];
    table[TID * per_thread + j] = sum;
  }
  if (slip == COUNTED_LATE) atomicAdd(&table[TID * per_thread], keys[TID] & 7);
  if (slip == CHANGED_TOTAL && TID == 9 && keys[1] == 7) table[TID * per_thread] = 0;
  __syncthreads();
  if (slip == OWN_TARGET) k = keys[TID];
  for (int round = 0; round < (slip == CHANGED_IN_LOOP ? n : 1); round++) {
    for (int i = TID; i < bins + (slip == PAST_THE_TOTALS ? threads : 0); i += threads) {
      const int before = i ? table[i - 1] : 0;
      if (before < k + (slip == WIDE_TEST) && table[i] >= k) found = i;
    }
    __syncthreads();
    if (slip == CHANGED_IN_LOOP) table[TID] = keys[TID];
    __syncthreads();
  }
}

#define SLIPS(first, second) (fault == 0 ? NONE : fault == 1 ? first : second)

KERNEL(counting, 2, threads) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  select<SLIPS(NOT_CLEARED, NEGATIVE_AMOUNT)>(io, n, m);
}

KERNEL(scanning, 2, threads) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  select<SLIPS(SHORT_SCAN, WRAPS)>(io, n, m);
}

KERNEL(changes, 2, threads) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  select<SLIPS(COUNTED_LATE, CHANGED_TOTAL)>(io, n, m);
}

KERNEL(testing, 2, threads) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  select<SLIPS(WIDE_TEST, OWN_TARGET)>(io, n, m);
}

KERNEL(in_passes, 2, threads) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  for (int pass = 0; pass < m; pass++)
    select<SLIPS(CHANGED_IN_LOOP, PAST_THE_TOTALS)>(io + pass, n, m);
}
