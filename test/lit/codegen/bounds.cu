// An access gets a check before it exactly where it is not proved to be in bounds.
// RUN: %smem -O2 -S %s -o - | FileCheck %s --check-prefixes=CHECK,OPT
// RUN: %smem -O0 -S %s -o - | FileCheck %s
// RUN: %smem -O2 -S %s -o - -fgpu-rdc | FileCheck %s --check-prefixes=CHECK,OPT
// RUN: %if clang-22 %{ %smem -O2 -S %s -o - -fcuda-short-ptr | FileCheck %s %}
// RUN: %smem -O2 -S %s -o - -fplugin-arg-smem-checks=off | not grep -e trap -e __smem
// RUN: %smem %verify=shipped %s -fplugin-arg-smem-checks=error

#define KERNEL extern "C" [[smem::block(32)]] __global__ void
#define FILLED(name, count)                                                                        \
  [[smem::shared]] int name[count];                                                                \
  for (int i = threadIdx.x; i < count; i += 32) name[i] = i;                                       \
  __syncthreads()

// CHECK-LABEL: .entry masked(
// CHECK-NOT: trap
KERNEL masked(int *io) {
  FILLED(s, 64);
  io[threadIdx.x] = s[io[32] & 63];
}

// CHECK-LABEL: .entry guarded(
// CHECK-NOT: trap
KERNEL guarded(int *io, unsigned at) {
  FILLED(s, 40);
  if (at < 40) io[threadIdx.x] = s[at];
}

// CHECK-LABEL: .entry loaded(
// OPT: setp.{{gt.u(32|64) .*, (39|156)|lt.u(32|64) .*, (40|157)}};
// CHECK: trap;
KERNEL loaded(int *io) {
  FILLED(s, 40);
  io[threadIdx.x] = s[io[32]]; // shipped-error {{[smem-unproven]}} shipped-note 0+ {{}}
}

// CHECK-LABEL: .entry dynamic(
// CHECK: %dynamic_smem_size
// CHECK: trap;
KERNEL dynamic(int *io) {
  [[smem::shared]] extern int buffer[];
  buffer[threadIdx.x] = io[0]; // shipped-error {{[smem-unproven]}} shipped-note 0+ {{}}
}

// Each object keeps its own bounds.
// CHECK-LABEL: .entry either(
// OPT-DAG: {{39|156|157}};
// OPT-DAG: {{71|284|285}};
// CHECK: trap;
KERNEL either(int *io, bool first) {
  FILLED(a, 40);
  FILLED(b, 72);
  const int *table = first ? a : b;
  io[threadIdx.x] = table[io[32]]; // shipped-error 1+ {{[smem-unproven]}} shipped-note 0+ {{}}
}

// CHECK-LABEL: .entry assembly(
// CHECK: trap;
KERNEL assembly(int *io) {
  FILLED(s, 40);
  unsigned base = __cvta_generic_to_shared(s);
  // shipped-error@+1 {{[smem-unproven]}} shipped-note@+1 0+ {{}}
  asm volatile("{ .reg .u32 at; mad.lo.u32 at, %2, 4, %1; ld.shared.u32 %0, [at]; }"
               : "=r"(io[threadIdx.x])
               : "r"(base), "r"(io[32] & 255));
}

// CHECK-LABEL: .entry counted(
// CHECK: trap;
KERNEL counted(int *io) {
  FILLED(s, 40);
  // shipped-error@+1 {{[smem-unproven]}} shipped-note@+1 0+ {{}}
  __nvvm_atom_add_gen_i(&s[io[threadIdx.x]], 1);
}

// Adding checks keeps the loop's pragma.
// CHECK-LABEL: .entry rolled(
// OPT: .pragma "nounroll";
// CHECK: trap;
KERNEL rolled(int *io) {
  FILLED(s, 32);
  int sum = 0;
#pragma unroll 1
  for (int k = 0; k < 4; k++) sum += s[io[k]]; // shipped-error {{[smem-unproven]}} shipped-note 0+ {{}}
  io[4 + threadIdx.x] = sum;
}

// A plain object beside an annotated one gets none.
// CHECK-LABEL: .entry beside(
// CHECK-NOT: trap
KERNEL beside(int *io) {
  FILLED(s, 32);
  __shared__ int plain[8];
  io[threadIdx.x] = s[threadIdx.x] + plain[io[32]];
}
