// Addresses and indices are followed through the thread's own structs and tables.
// RUN: %smem %verify=safe %s -fplugin-arg-smem-audit
// RUN: %smem %verify %s -fplugin-arg-smem-audit -DFAULT -Xclang -verify-ignore-unexpected=note
// safe-no-diagnostics

#include "Inputs/twins.h"

struct Rows {
  int *base;
  int pitch;
};

KERNEL(64) constant_struct() {
  __shared__ int s[128];
  Rows rows = {s, TWIN(2, 0)};
  rows.base[T * rows.pitch] = T; // expected-warning {{[smem-race]}}
}

KERNEL(64) constant_table(int *io, int side) {
  __shared__ int a[64], b[64];
  int *buffers[2] = {a, TWIN(b, a)};
  a[T] = b[T] = 0;
  __syncthreads();
  buffers[side & 1][T] = T;
  io[T] = buffers[~side & 1][63 - T]; // expected-warning {{[smem-race]}}
}

KERNEL(64) table_in_struct(int *io, int side) {
  __shared__ int a[64], b[64];
  struct {
    long last;
    int *buffers[2];
  } ring = {63, {a, TWIN(b, a)}};
  a[T] = b[T] = 0;
  __syncthreads();
  ring.buffers[side & 1][T] = T;
  io[T] = ring.buffers[~side & 1][ring.last - T]; // expected-warning {{[smem-race]}}
}

static __device__ __attribute__((noinline)) Rows shifted(Rows rows, int by) {
  return {rows.base + by, rows.pitch};
}

KERNEL(64) by_value() {
  __shared__ int s[130];
  Rows rows = {s, 2};
  rows.base[T * rows.pitch] = T;
  shifted(rows, TWIN(1, 2)).base[T * rows.pitch] = T; // expected-warning {{[smem-race]}}
}

struct Waits {
  __device__ ~Waits() { __syncthreads(); }
};

KERNEL(64) jumps_through_destructors(int *io, int rounds) {
  __shared__ int s[64];
  for (int round = 0; round < rounds; round++) {
    TWIN(Waits, int) at_end;
    s[T] = round; // expected-warning {{[smem-race]}}
    __syncthreads();
    io[T] += s[63 - T];
    if (round == 3) continue;
    if (round == 9) break;
  }
}

// A field that is set on some paths only may hold anything on the others.
KERNEL(64) unset_field(int *io) {
  __shared__ int s[64];
  unsigned own = T;
  struct {
    unsigned index, other;
  } place;
  if (TWIN(true, io[own])) place.index = own;
  s[place.index & 63] = own; // expected-warning {{[smem-unproven]}}
}

KERNEL(64) one_past_the_end(int *io, int depth) {
  __shared__ int a[64], b[64];
  int *stack[2] = {a, b};
  if (depth < 1 || depth > TWIN(1, 2)) return;
  a[T] = 0;
  __syncthreads();
  b[T] = 1;
  int **top = &stack[depth];
  io[T] = top[-1][63 - T]; // expected-warning {{[smem-race]}}
}

KERNEL(64) into_the_next_row(int *io, int at) {
  __shared__ int a[64], b[64];
  int *rows[2][2] = {{a, a}, {b, b}};
  if (at < 0 || at > TWIN(1, 2)) return;
  a[T] = 0;
  __syncthreads();
  b[T] = 1;
  io[T] = rows[0][at][63 - T]; // expected-warning {{[smem-race]}}
}
