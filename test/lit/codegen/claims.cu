// A check follows a pointer's claim and object along the path that the kernel takes. The generated
// code runs here on the CPU, as one thread, and the indices that do not trap are listed for each
// value of `which`.
// RUN: %smem -O0 -S -emit-llvm %s -o %t.0.ll
// RUN: %python %S/Inputs/passing_indices.py %clang %t.0.ll | FileCheck %s --match-full-lines
// RUN: %smem -O2 -S -emit-llvm %s -o %t.2.ll
// RUN: %python %S/Inputs/passing_indices.py %clang %t.2.ll | FileCheck %s --match-full-lines

#define KERNEL(name) extern "C" [[smem::block(1)]] __global__ void name(int *out, long i, int which)
#define TABLE(name, count)                                                                         \
  [[smem::shared]] int name[count];                                                                \
  for (int k = 0; k < count; k++) name[k] = out[k];                                                \
  __syncthreads()

// CHECK: starts_as_null 0: all
// CHECK-NEXT: starts_as_null 1: 0 1 2 3
KERNEL(starts_as_null) {
  TABLE(s, 32);
  [[smem::shared_chunk(4)]] int *mine = nullptr;
  if (which) mine = &s[8];
  out[1] = 0;
  if (which) *out = mine[i];
}

// CHECK: two_claims 0: 0 1
// CHECK-NEXT: two_claims 1: 0 3 6
KERNEL(two_claims) {
  TABLE(s, 32);
  [[smem::shared_chunk(2)]] int *dense = &s[4];
  [[smem::shared_chunk(3, 3)]] int *spread = &s[16];
  const int *either = which ? spread : dense;
  *out = either[i];
}

// CHECK: claim_or_none 0: -2 -1 0 1 2 3 4 5
// CHECK-NEXT: claim_or_none 1: -1 0
KERNEL(claim_or_none) {
  TABLE(s, 8);
  [[smem::shared_chunk(2)]] int *mine = &s[4];
  const int *either = which ? mine + 1 : s + 2;
  *out = either[i];
}

// CHECK: through_integer 0: 0 1 2
// CHECK-NEXT: through_integer 1: 0 1
KERNEL(through_integer) {
  TABLE(s, 32);
  [[smem::shared_chunk(3)]] int *three = &s[4];
  [[smem::shared_chunk(2)]] int *two = &s[16];
  size_t address = which ? (size_t)(const int *)two : (size_t)(const int *)three;
  *out = *(const int *)((address >> 2 << 2) + 4 * i);
}

// A difference of two addresses is an index, and has no claim.
// CHECK: as_index 0: -4 -3 -2 -1 0 1 2 3
KERNEL(as_index) {
  TABLE(s, 8);
  [[smem::shared_chunk(1)]] int *mine = &s[4];
  *out = s[mine - s + i];
}

// CHECK: out_of_loop 0: 0
// CHECK-NEXT: out_of_loop 1: 0 1
// CHECK-NEXT: out_of_loop 2: 0 1 2
KERNEL(out_of_loop) {
  TABLE(s, 32);
  const int *last;
  int round = 0;
  do {
    [[smem::shared_chunk(round + 1)]] int *mine = &s[8 * (round & 3)];
    last = mine;
  } while (round++ < which);
  *out = last[i];
}

// CHECK: swapped 0: 0 1
// CHECK-NEXT: swapped 1: 0 1 2
// CHECK-NEXT: swapped 2: 0 1
KERNEL(swapped) {
  TABLE(s, 32);
  [[smem::shared_chunk(2)]] int *two = &s[4];
  [[smem::shared_chunk(3)]] int *three = &s[16];
  const int *front = two, *back = three;
  for (int round = 0; round < which; round++) {
    const int *old = front;
    front = back;
    back = old;
  }
  *out = front[i];
}

// CHECK: two_objects 0: 0 1 2 3 4
// CHECK-NEXT: two_objects 1: -1 0 1
KERNEL(two_objects) {
  TABLE(a, 3);
  TABLE(b, 5);
  const int *either = which ? a + 1 : b;
  *out = either[i];
}

// A claim of nothing is fine, whatever its stride, until it is used.
// CHECK: unused 0: all
// CHECK: empty 0:
// CHECK-NEXT: empty 1: 0
// CHECK-NEXT: empty 2: 0 1
KERNEL(unused) {
  TABLE(s, 32);
  [[smem::shared_chunk(which, i)]] int *mine = &s[4];
  if (which > 0) *out = mine[0];
}
KERNEL(empty) {
  TABLE(s, 32);
  [[smem::shared_chunk(which, which - 1)]] int *mine = &s[4];
  *out = mine[i];
}

// CHECK: inside_parent 0: 0 1 2
KERNEL(inside_parent) {
  TABLE(s, 32);
  [[smem::shared_chunk(4)]] int *whole = &s[8];
  [[smem::shared_chunk(2)]] int *part = whole + i;
  *out = part[0];
}

// Both ends of a part may lie on the claim, and its middle in a gap.
// CHECK: middle_of_a_part 0: 2 4
KERNEL(middle_of_a_part) {
  TABLE(s, 32);
  [[smem::shared_chunk(5, 2)]] int *even = &s[8];
  [[smem::shared_chunk(3, i)]] int *part = even;
  *out = part[i];
}

// Bytes 0, 3, 6 and 9 begin and end in an element too.
// CHECK: drifting_part 0: 1 8 9
KERNEL(drifting_part) {
  TABLE(s, 32);
  [[smem::shared_chunk(4, 2)]] int *even = &s[8];
  [[smem::shared_chunk(4, i)]] char *bytes = reinterpret_cast<char *>(even);
  *out = bytes[0];
}
