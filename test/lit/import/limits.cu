// A kernel past a limit is refused quickly, and in little memory.
// RUN: %python %S/Inputs/within.py --seconds 20 --megabytes 1024 %smem %verify %s -fplugin-arg-smem-audit -fplugin-arg-smem-remarks -Xclang -verify-ignore-unexpected=note

#include "Inputs/twins.h"

template <int Depth> __device__ void doubles(int *s) {
  doubles<Depth - 1>(s);
  doubles<Depth - 1>(s);
}
template <> __device__ void doubles<0>(int *s) { s[T]++; }

KERNEL(32) huge() { // expected-warning {{more than 200000 instructions}}
  __shared__ int s[32];
  doubles<40>(s);
}

template <int Depth> __device__ void nests(int *s) { nests<Depth - 1>(s); }
template <> __device__ void nests<0>(int *s) { s[T] = 0; }

KERNEL(32) deep() { // expected-warning {{calls nested too deeply}}
  __shared__ int s[32];
  nests<700>(s);
}

// What one kernel ran into does not count against the next.
KERNEL(32) moderate() { // expected-remark {{[smem-proved]}}
  __shared__ int s[32];
  nests<300>(s);
  doubles<4>(s);
}

__device__ int branches(int *s, int n) {
  return n < 2 ? s[T] = n : branches(s, n - 1) + branches(s, n - 2);
}

KERNEL(32) recursive(int n) { // expected-warning {{it calls 'branches', which is recursive}}
  __shared__ int s[32];
  branches(s, n);
}

KERNEL(32) long_recursion() { // expected-warning {{it calls 'branches', which is recursive}}
  __shared__ int s[32];
  branches(s, 60);
}

KERNEL(32) short_recursion() { // expected-remark {{[smem-proved]}}
  __shared__ int s[32];
  branches(s, 4);
}

__device__ void odd(int *s, int n);
__device__ void even(int *s, int n) {
  if (n) odd(s, n - 1);
}
__device__ void odd(int *s, int n) {
  s[T] = n;
  even(s, n - 1);
}

KERNEL(32) mutual(int n) { // expected-warning {{which is recursive}}
  __shared__ int s[32];
  even(s, n);
}

struct Wide {
  char bytes[1 << 20];
};
__device__ __attribute__((noinline)) Wide pass(const Wide *from) { return *from; }

KERNEL(32) large_value(const Wide *from) { // expected-warning {{more than 200000 instructions}}
  __shared__ int s[32];
  s[T] = pass(from).bytes[T];
}
