// A claim that is followed through a choice costs nothing where each choice is proved, and one that
// neither the proof nor a check can follow is unproven.
// RUN: %smem %verify %s -fplugin-arg-smem-remarks -DREFUSED
// RUN: %smem -O2 -S %s -o - | FileCheck %s

#define KERNEL extern "C" [[smem::block(32)]] __global__ void
#define FILLED(name, count)                                                                        \
  [[smem::shared]] int name[count];                                                                \
  for (int i = threadIdx.x; i < count; i += 32) name[i] = i;                                       \
  __syncthreads()

// CHECK-NOT: trap
KERNEL joined(int *io, bool back) { // expected-remark {{no run-time checks}}
  FILLED(s, 256);
  [[smem::shared_chunk(2)]] int *mine = &s[2 * threadIdx.x];
  if (back) mine = &s[128 + 2 * threadIdx.x];
  io[threadIdx.x] = mine[io[32] & 1];
}

KERNEL starts_as_null(int *io, unsigned active) { // expected-remark {{no run-time checks}}
  FILLED(s, 256);
  [[smem::shared_chunk(4)]] int *mine = nullptr;
  if (threadIdx.x < active) mine = &s[4 * threadIdx.x];
  __syncthreads();
  if (threadIdx.x < active) io[threadIdx.x] = mine[3];
}

KERNEL empty(unsigned total) { // expected-remark {{no run-time checks}}
  [[smem::shared]] int s[256];
  const unsigned each = total % 8;
  [[smem::shared_chunk(each)]] int *mine = &s[8 * threadIdx.x];
  for (unsigned i = 0; i < each; i++) mine[i] = i;
}

KERNEL from_table(int *io, unsigned row) { // expected-remark {{no run-time checks}}
  FILLED(s, 256);
  [[smem::shared_chunk(2)]] int *front = &s[2 * threadIdx.x];
  [[smem::shared_chunk(2)]] int *back = &s[128 + 2 * threadIdx.x];
  const int *rows[2];
  rows[row & 1] = front;
  rows[~row & 1] = back;
  rows[row >> 1 & 1] = back;
  io[threadIdx.x] = rows[row >> 1 & 1][1];
}

// CHECK-LABEL: .entry copied(
// CHECK: trap;
KERNEL copied(const int *in, unsigned i) { // expected-remark {{1 run-time check}}
  [[smem::shared]] int s[256];
  [[smem::shared_chunk(4)]] int *mine = &s[8 * threadIdx.x];
  unsigned to = __cvta_generic_to_shared((const int *)mine) + 4 * (i % 8);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all;" ::"r"(to), "l"(in));
}

#ifdef REFUSED
KERNEL outside_both(int *io, bool back) {
  FILLED(s, 256);
  // expected-note@* 1+ {{}}
  [[smem::shared_chunk(2)]] int *mine = &s[4 * threadIdx.x];
  if (back) mine = &s[128 + 4 * threadIdx.x];
  mine[3] = io[threadIdx.x]; // expected-error {{[smem-bounds]}}
}

KERNEL lost_in_table(int *io, unsigned row, unsigned i) {
  FILLED(s, 256);
  [[smem::shared_chunk(2)]] int *mine = &s[4 * threadIdx.x];
  const int *rows[4];
  rows[row & 3] = mine;
  // expected-error@+1 {{its chunk cannot be followed}}
  io[threadIdx.x] = rows[row & 3][i & 3];
}

KERNEL inside_assembly(int *io) {
  FILLED(s, 256);
  // expected-error@+1 {{computed inside the statement}}
  asm volatile("{ .reg .u32 at; ld.global.u32 at, [%2]; add.u32 at, at, %1; ld.shared.u8 %0, [at]; }"
               : "=r"(io[threadIdx.x])
               : "r"(unsigned(__cvta_generic_to_shared((const int *)s))), "l"(io + 32));
}

// The address wraps around as in the hardware, so a stride of 2^62 passes the check.
extern "C" [[smem::block(2)]] __global__ void wraps(size_t stride) {
  [[smem::shared]] int s[128];
  if (stride == 0) return;
  s[threadIdx.x * stride] = threadIdx.x; // expected-error {{[smem-race]}}
}
#endif
