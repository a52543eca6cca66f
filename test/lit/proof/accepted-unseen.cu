// What accepted code may have written, or handed out, is not taken for granted.
// RUN: %twins %s

__device__ int done;
__constant__ int limit;

struct arguments {
  int *flag;
};

__device__ void unseen();
__device__ void unseen(arguments *);
__device__ void carve(int *pool, int **part);
__device__ int *scratch();

// No search finds these data, so only the proof stands between a twin and a pass.
__device__ bool rarely(const int *io) { return io[TID] * io[64] * io[65] == 1009 * 1013 * 1019; }

KERNEL(names_a_variable, 1, 64) { // 1: unproven
  __shared__ int s[64];
  s[TID] = n;
  unseen(); // NOLINT(smem-unproven)
  if (fault ? done : limit + *io) __syncthreads();
  s[TID] = m;
}

KERNEL(finds_a_pointer, 1, 64) { // 1: unproven
  __shared__ int s[64];
  arguments given{fault ? io : nullptr};
  unseen(&given); // NOLINT(smem-unproven)
  if (*io) __syncthreads();
  s[TID] = m;
}

KERNEL(hands_out_a_pointer, 2, 64) { // 1: unproven, 2: unproven
  extern __shared__ int pool[];
  int *part = nullptr;
  carve(pool, &part); // NOLINT(smem-unproven)
  const int *returned = scratch(); // NOLINT(smem-unproven)
  const int *from = fault == 1 ? part : fault == 2 ? returned : *(int **)io;
  pool[TID] = n;
  pool[TID] += from[63 - TID];
}

KERNEL(lost_write_races, 1, 64) { // 1: unproven
  __shared__ int flag, s[64];
  if (TID == 0) flag = 0;
  __syncthreads();
  if (rarely(io)) *(int *)__cvta_shared_to_generic(m) = 1; // NOLINT(smem-unproven)
  if (!fault) __syncthreads();
  if (flag) __syncthreads();
  s[TID] = n;
}

KERNEL(lost_write_changes_a_value, 1, 64) { // 1: unproven
  __shared__ int flag, s[64];
  if (TID == 0) flag = n;
  __syncthreads();
  const bool before = flag;
  __syncthreads();
  if (rarely(io)) *(int *)__cvta_shared_to_generic(m) = 0; // NOLINT(smem-unproven)
  __syncthreads();
  if (fault ? before : flag) s[TID] = 2;
  if (flag) __syncthreads();
  io[TID] = s[63 - TID];
}

KERNEL(lost_write_resets_a_counter, 1, 64) { // 1: unproven
  __shared__ int next, s[64];
  if (TID == 0) next = 0;
  __syncthreads();
  int *lost = (int *)__cvta_shared_to_generic(m);
  if (rarely(io)) fault ? *lost = 0 : io[TID] = *lost; // NOLINT(smem-unproven)
  s[atomicAdd(&next, 1)] = TID;
}
