// Matrix instructions read and write whole rows on behalf of other lanes.
// RUN: %smem %verify=safe %s -fplugin-arg-smem-audit
// RUN: %smem %verify %s -fplugin-arg-smem-audit -DFAULT -Xclang -verify-ignore-unexpected=note
// safe-no-diagnostics

#include "Inputs/twins.h"

KERNEL(32) rows_go_to_other_lanes(int4 *io) {
  __shared__ int4 s[32];
  s[T] = io[T];
  TWIN(__syncwarp(), (void)0);
  int4 r;
  // expected-warning@+1 {{[smem-lockstep]}}
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w) : "r"(AT(s[T])));
  io[T] = r;
}

KERNEL(32) only_the_first_lanes_name_rows(int4 *io) {
  __shared__ int4 s[32];
  s[T] = io[T];
  __syncthreads();
  if (T == TWIN(16, 15)) s[T] = io[0];
  // expected-warning@+1 {{[smem-lockstep]}}
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(io[T].x), "=r"(io[T].y) : "r"(AT(s[T])));
}

KERNEL(64) stored_rows() {
  __shared__ int4 s[64];
  // expected-warning@+1 {{[smem-race]}}
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %1, %1, %1};" ::"r"(
                   AT(s[TWIN(T, T % 32)])), "r"(T));
}

// Two warps store 16 by 16 tiles side by side.
KERNEL(64) stored_fragments(float *io) {
  __shared__ __align__(32) float s[16][32];
  float fragment[8] = {io[T]};
  __hmma_m16n16k16_st_c_f32(&s[0][T / 32 * TWIN(16, 8)], fragment, 32, 0); // expected-warning {{[smem-race]}}
}

// With a stride that is shorter than a row, two lanes write one element.
KERNEL(64) overlapping_rows(float *io) {
  __shared__ __align__(32) float s[2][256];
  float fragment[8] = {io[T]};
  __hmma_m16n16k16_st_c_f32(s[T / 32], fragment, TWIN(16, 8), 0); // expected-warning {{[smem-race]}}
}

KERNEL(32) one_row_named_twice() {
  __shared__ int4 s[32];
  // expected-warning@+1 {{[smem-race]}}
  asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %1};" ::"r"(
                   AT(s[T % TWIN(16, 8)])), "r"(T));
}

// A is 32 by 16 here, so it covers 32 rows of 16 halves.
KERNEL(32) loaded_fragment(int *io) {
  __shared__ __align__(32) short s[33][16];
  for (int row = 0; row < 33; row++)
    if (T < 16) s[row][T] = 0;
  __syncthreads();
  if (T == 0) s[TWIN(32, 31)][15] = 1;
  int fragment[8];
  __hmma_m32n8k16_ld_a(fragment, (const int *)s, 16, 0); // expected-warning {{[smem-lockstep]}}
  io[T] = fragment[0];
}

KERNEL(64) fragment_in_assembly() {
  __shared__ __align__(32) float s[32][16];
  // expected-warning@+1 {{[smem-race]}}
  asm volatile("wmma.store.d.sync.aligned.row.m16n16k16.shared.f32 [%0], {%1,%1,%1,%1,%1,%1,%1,%1};"
               ::"r"(AT(s[T / 32 * TWIN(16, 15)])), "f"(float(T)));
}
