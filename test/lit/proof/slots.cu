// Slots from an atomic counter, and ranks in a ballot.
// RUN: %twins %s

KERNEL(queue, 2, 128) {
  __shared__ int slots[128], count;
  if (TID == 0) count = 0;
  __syncthreads();
  if (io[TID] > 0) slots[atomicAdd(&count, fault == 1 ? 0 : 1) / (fault == 2 ? 2 : 1)] = TID;
  __syncthreads();
  io[TID] = slots[0];
}

KERNEL(runs, 1, 64) {
  __shared__ int slots[256], count;
  if (TID == 0) count = 0;
  __syncthreads();
  int length = io[TID] & 3, start = atomicAdd(&count, length);
  for (int i = 0; i < length + fault; i++) slots[start + i] = TID;
}

// No slot reaches the counter behind them, or wraps around the mask.
KERNEL(counter_behind, 1, 64, 1028) {
  extern __shared__ int pool[];
  if (TID == 0) pool[256] = 0;
  __syncthreads();
  for (int i = 0; i < 4 + fault; i++) pool[atomicAdd(pool + 256, 1)] = TID;
}

KERNEL(masked, 2, 64) {
  __shared__ int slots[256], count;
  if (TID == 0) count = 0;
  __syncthreads();
  for (int i = 0; i < 4 + (fault == 1); i++) slots[atomicAdd(&count, 1 + (fault == 2)) & 255] = TID;
}

KERNEL(queue_of_each_warp, 2, 64) {
  __shared__ int slots[2][32], counts[2];
  int warp = TID / 32, lane = TID % 32;
  if (lane == 0) counts[warp] = 0;
  __syncwarp();
  for (int i = 0; i < n; i++) {
    slots[warp][atomicAdd(&counts[warp], 1) * (fault == 2 ? 2 : 1)] = i;
    __syncwarp();
    if (lane == 0 && (fault != 1 || i % 2)) counts[warp] = 0;
    __syncwarp();
  }
}

// A thread with a large amount adds nothing, and must not drop out of the proof for it.
KERNEL(unused_amount, 1, 64) {
  __shared__ int slots[1024], count;
  if (TID == 0) count = 0;
  __syncthreads();
  int amount = TID < 32 ? 1 : 4000, at = 512 + (fault ? 0 : TID);
  if (amount == 1) at = atomicAdd(&count, amount);
  slots[at] = TID;
}

KERNEL(compaction, 3, 256) {
  __shared__ int slots[257], count;
  if (TID == 0) count = 0;
  __syncthreads();
  int lane = TID % 32, start = 0;
  bool keeps = io[TID] > 0;
  unsigned votes = __ballot_sync(~0u, keeps);
  if (lane == 0) start = atomicAdd(&count, __popc(fault == 3 ? votes >> 1 : votes));
  start = __shfl_sync(~0u, start, 0);
  if (keeps || fault == 1) slots[start + __popc(votes & ((1u << lane) - 1))] = TID;
}

KERNEL(compaction_in_warp, 2, 128) { // 1: same-value, 2: same-value
  __shared__ int slots[4][32];
  int warp = TID / 32;
  unsigned below = __nvvm_read_ptx_sreg_lanemask_lt();
  for (int i = 0; i < n; i++) {
    bool keeps = io[i + TID] > 0;
    unsigned votes = __ballot_sync(~0u, fault == 1 ? !keeps : keeps);
    if (keeps) slots[warp][__popc(votes & (fault == 2 ? below >> 1 : below))] = i;
    __syncwarp();
    io[TID] = slots[warp][0];
    __syncwarp();
  }
}

KERNEL(huge_amounts, 1, 3) {
  __shared__ unsigned count, slots[4];
  if (TID == 0) count = 0;
  __syncthreads();
  unsigned slot = atomicAdd(&count, fault ? 1u << 30 : 1);
  slots[fault ? slot >> 30 & 1 : slot] = TID;
}
