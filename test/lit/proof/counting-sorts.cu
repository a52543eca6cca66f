// Places that a counting sort hands out. Each kernel runs only on rare data, so that no witness
// stands in for the proof.
// RUN: %twins %s

#define ONLY_RARELY if (io[0] * 7919 % 100003 != 12345) return

enum Slip {
  NONE,
  NOT_CLEARED,
  SHARED_COLUMN,
  NO_STEP,
  RESET_LATE,
  SHORT_SCAN,
  NO_CARRY,
  INCLUSIVE,
  CHANGED_START,
  OTHER_START,
  NO_TICKET,
};

template <int threads> __device__ unsigned sum_below(unsigned own, unsigned &total, bool is_short) {
  __shared__ unsigned totals[threads / 32];
  unsigned sum = own;
  for (int step = 1; step < (is_short ? 16 : 32); step *= 2) {
    const unsigned lower = __nvvm_shfl_sync_up_i32(~0u, sum, step, 0);
    if (TID % 32 >= step) sum += lower;
  }
  if (TID % 32 == 31) totals[TID / 32] = sum;
  __syncthreads();
  total = 0;
  for (int warp = 0; warp < threads / 32; warp++) {
    if (warp < TID / 32) sum += totals[warp];
    total += totals[warp];
  }
  return sum - own;
}

// Each thread has a column of counters, several to a word.
template <class Counter, int threads, int items, Slip slip>
__device__ void rank_keys(const int *keys, int (&places)[items]) {
  constexpr int rows = 4, per_word = 4 / sizeof(Counter);
  __shared__ unsigned table[rows * threads];
  Counter *counters[items];
  for (int row = slip == NOT_CLEARED; row < rows; row++) table[row * threads + TID] = 0;
  for (int i = 0; i < items; i++) {
    const unsigned key = keys[TID * items + i], column = slip == SHARED_COLUMN ? TID / 2 : TID;
    counters[i] = (Counter *)&table[key % rows * threads + column] + key / rows % per_word;
    places[i] = (*counters[i])++;
    if (slip == NO_STEP) --*counters[i];
  }
  if (slip == RESET_LATE && keys[1] == 7) *counters[0] = 0;
  __syncthreads();
  unsigned counts[rows], own = 0, total;
  for (int j = 0; j < rows; j++) own += counts[j] = table[TID * rows + j];
  unsigned sum = sum_below<threads>(own, total, slip == SHORT_SCAN);
  for (int part = 1; part < per_word && slip != NO_CARRY; part++)
    sum += total << 8 * sizeof(Counter) * part;
  for (int j = 0; j < rows; j++) {
    table[TID * rows + j] = slip == INCLUSIVE ? sum + counts[j] : sum;
    sum += counts[j];
  }
  if (slip == CHANGED_START && TID == 9 && keys[1] == 7) table[TID * rows] = 0;
  __syncthreads();
  for (int i = 0; i < items; i++)
    places[i] = (slip == NO_TICKET ? 1 : places[i]) + *counters[slip == OTHER_START ? 0 : i];
}

template <class Counter, int threads, int items, Slip slip> __device__ void sort(const int *keys) {
  __shared__ int sorted[2 * threads * items];
  int places[items];
  rank_keys<Counter, threads, items, slip>(keys, places);
  for (int i = 0; i < items; i++) sorted[places[i] + places[i] / 32] = TID;
}

#define SLIPS(first, second) (fault == 0 ? NONE : fault == 1 ? first : second)

KERNEL(clearing, 2, 64) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  sort<unsigned short, 64, 2, SLIPS(NOT_CLEARED, RESET_LATE)>(io);
}

KERNEL(drawing, 2, 64) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  sort<unsigned, 64, 3, SLIPS(SHARED_COLUMN, NO_STEP)>(io);
}

KERNEL(scanning, 2, 96) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  sort<unsigned short, 96, 1, SLIPS(SHORT_SCAN, NO_CARRY)>(io);
}

KERNEL(starts, 2, 32) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  sort<unsigned short, 32, 2, SLIPS(INCLUSIVE, CHANGED_START)>(io);
}

KERNEL(placing, 2, 64) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  sort<unsigned short, 64, 2, SLIPS(OTHER_START, NO_TICKET)>(io);
}

// The 288 items of the twin do not fit into a byte.
KERNEL(narrow_counters, 1, 32) { // 1: unproven
  ONLY_RARELY;
  sort<unsigned char, 32, fault ? 9 : 7, NONE>(io);
}

KERNEL(in_rounds, 1, 64) { // 1: unproven
  ONLY_RARELY;
  for (int round = 0; round < n; round++) {
    sort<unsigned short, 64, 2, fault ? INCLUSIVE : NONE>(io + round);
    __syncthreads();
  }
}

// The places of two sorts are not distinct, and the last place is the number of items less one.
KERNEL(other_places, 2, 64) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  __shared__ int sorted[257];
  int first[2], second[2];
  rank_keys<unsigned short, 64, 2, NONE>(io, first);
  __syncthreads();
  rank_keys<unsigned short, 64, 2, NONE>(io + 128, second);
  sorted[first[0]] = TID;
  sorted[second[1] + (fault == 1 ? 0 : 128)] = TID;
  if (TID == 0) sorted[fault == 2 ? 255 : 256] = 0;
}

// All threads share the counters. One without an item has no place.
KERNEL(atomic_draws, 2, 64) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  __shared__ unsigned table[64], sorted[129];
  table[TID] = 0;
  __syncthreads();
  const unsigned key = io[TID] & 63;
  const bool has_item = io[TID] >= 0;
  unsigned ticket = 0, total;
  if (has_item) ticket = atomicAdd(&table[key], fault == 1 ? TID & 1 : 1);
  __syncthreads();
  table[TID] = sum_below<64>(table[TID], total, false);
  __syncthreads();
  if (has_item || fault == 2) sorted[table[key] + ticket] = TID;
}

// Starts above 127 are places too, though a byte that holds one may be read as negative.
KERNEL(high_starts, 2, 32) { // 1: unproven, 2: unproven
  ONLY_RARELY;
  __shared__ int sorted[512];
  int places[7];
  if (fault == 2)
    rank_keys<signed char, 32, 7, NONE>(io, places);
  else
    rank_keys<unsigned char, 32, 7, NONE>(io, places);
  sorted[256 + places[0]] = TID;
  if (TID == 0) sorted[256 + (fault == 0 ? 224 : fault == 1 ? 200 : -100)] = 0;
}

// A counter at an odd address is a half of two others.
KERNEL(packed_counters, 1, 32) { // 1: unproven
  ONLY_RARELY;
  struct __attribute__((packed)) Counter { unsigned short count; };
  __shared__ unsigned table[32], sorted[8193];
  table[TID] = 0;
  Counter *own = (Counter *)((char *)&table[TID] + (io[TID] & (fault ? 1 : 2)));
  const unsigned ticket = own->count++;
  unsigned total;
  const unsigned below = sum_below<32>(table[TID], total, false);
  table[TID] = below + (total << 16);
  sorted[own->count + ticket] = TID;
  if (TID == 0) sorted[256] = 0;
}
