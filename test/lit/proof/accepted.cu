// Accepting a finding gives up that finding alone.
// RUN: %smem %verify %s -Xclang -verify-ignore-unexpected=note -fplugin-arg-smem-allow=uninit
// RUN: %smem %s -DENFORCED -O2 -S -o - -fplugin-arg-smem-allow=uninit | FileCheck %s

#define TID threadIdx.x
#define KERNEL [[smem::block(64)]] __global__ void

__device__ void unseen();
__device__ int unseen_index();

#ifndef ENFORCED
KERNEL racy_flag_is_not_uniform(int *io) {
  [[smem::shared]] int found;
  if (TID == 0) found = 0;
  __syncthreads();
  if (io[TID] == 42) found = 1; // NOLINT(smem-race, smem-same-value)
  if (!found) __syncthreads();  // expected-error-re {{[smem-{{divergence|unproven}}]}}
  io[TID] = 0;
}

KERNEL racy_counter_hands_out_no_slots(int *io) {
  [[smem::shared]] int next;
  [[smem::shared]] int s[64];
  next = 0; // NOLINT(smem-race, smem-same-value)
  s[atomicAdd(&next, 1)] = io[TID]; // NOLINT(smem-bounds)
  // expected-error-re@-1 {{[smem-{{race|unproven}}]}}
}

// The two reads are neighbours, which the proof would rather treat as one.
KERNEL neighbour_of_an_accepted_access(int *io) {
  [[smem::shared]] int s[129];
  s[2 * TID] = s[2 * TID + 1] = io[TID];
  io[TID] = s[126 - 2 * TID]; // NOLINT(smem-race)
  io[TID] += s[127 - 2 * TID]; // expected-error {{[smem-race]}}
}

KERNEL unseen_code_may_write(int *io) {
  [[smem::shared]] int flag;
  [[smem::shared]] int s[64];
  if (TID == 0) flag = *io;
  __syncthreads();
  if (flag) s[TID] = 1;
  __syncthreads();
  const bool before = flag;
  __syncthreads();
  unseen(); // NOLINT(smem-unproven)
  __syncthreads();
  if (before) s[TID] = 2;
  if (flag) __syncthreads();
  io[TID] = s[63 - TID]; // expected-error {{[smem-unproven]}}
}

// A comment on the line of a note that only explains is about that line's own finding.
KERNEL source_of_an_unknown_index(int *io) {
  [[smem::shared]] int s[64];
  const int at = unseen_index(); // NOLINT(smem-unproven)
  s[at & 63] = TID;              // expected-error-re {{[smem-{{race|unproven}}]}}
}

KERNEL place_of_a_cure(int *io) {
  [[smem::shared]] int s[64];
  s[TID] = io[TID];
  for (int i = 0; i < io[64]; i++) // NOLINT(smem-race)
    io[TID] += s[63 - TID];        // expected-error {{[smem-race]}}
}

KERNEL barrier_after_a_skipped_one(int *io) {
  [[smem::shared]] int s[64];
  s[TID] = 1;
  if (TID < 32) __syncthreads(); // expected-error {{[smem-divergence]}}
  if (io[TID]) __syncthreads();  // NOLINT(smem-divergence)
  __syncthreads();
  io[TID] = s[63 - TID];
}

// The first launch stays within a warp.
__global__ void graver_in_a_later_launch(int *io) {
  [[smem::shared]] int s[64];
  s[TID] = io[TID];
  io[TID] = s[blockDim.x - 1 - TID]; // NOLINT(smem-lockstep)
  // expected-error@-1 {{[smem-race]}}
}
void launch_both(int *io) {
  graver_in_a_later_launch<<<1, 32>>>(io);
  graver_in_a_later_launch<<<1, 64>>>(io);
}

#else
// The rest is proved for the launch in sight, so that launch is still enforced.
// CHECK-LABEL: .entry _Z15launch_enforced
// CHECK: %ntid.x
// CHECK: trap;
__global__ void launch_enforced(int *io) {
  [[smem::shared]] int s[64];
  [[smem::shared]] int ranked[64];
  s[TID % 64] = io[TID];
  ranked[(unsigned)io[TID] % 64] = 1; // NOLINT(smem-unproven, smem-race, smem-same-value)
}
void launch(int *io) { launch_enforced<<<1, 64>>>(io); }

// Another thread can change the index between its test and its use.
// CHECK-LABEL: .entry _Z21racy_index_is_checked
// CHECK: trap;
KERNEL racy_index_is_checked(int *io) {
  [[smem::shared]] int s[64];
  [[smem::shared]] volatile unsigned at;
  at = io[TID]; // NOLINT(smem-race, smem-same-value, smem-lockstep)
  if (at < 64) io[TID] = s[at];
}

// CHECK-LABEL: .entry _Z20settled_index_is_not
// CHECK-NOT: trap;
// CHECK: ret;
KERNEL settled_index_is_not(int *io) {
  [[smem::shared]] int s[64];
  [[smem::shared]] volatile unsigned at;
  at = io[TID]; // NOLINT(smem-race, smem-same-value, smem-lockstep)
  __syncthreads();
  if (at < 64) io[TID] = s[at];
}

// Wider blocks never touch the array, so nothing may turn them away.
// CHECK-LABEL: .entry _Z12wide_is_safe
// CHECK-NOT: %ntid.x
// CHECK: ret;
__global__ void wide_is_safe(int *io, int steps, bool staged) {
  [[smem::shared]] int s[64];
  for (int i = 0; i < steps; i++)
    if (staged) s[TID] = io[TID];
}
#endif
