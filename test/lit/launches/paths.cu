// The conditions under which launches are reached.
// RUN: %smem -fsyntax-only -w -I %inputs -fplugin-arg-smem-audit -fplugin-arg-smem-dump-ir %s 2>&1 \
// RUN:   | %python %root/test/fuzz/launch_dump.py | FileCheck --match-full-lines %s
#include "launches.h"

// CHECK-LABEL: guarded: 1
// CHECK-NEXT: <<<1, n, 0>>>() if {{.*}}(0 < n){{.*}}(n <= 512){{.*}}
__global__ void guarded() BODY
static void require(bool holds) { if (!holds) exit(1); }
void launch_guarded(int n) {
  if (n <= 0) return;
  require(n <= 512);
  guarded<<<1, n>>>();
}

// CHECK-LABEL: merged: 2
// CHECK-NEXT: <<<1, dim3(64, 1, 2), 0>>>() if 1 < layers
// CHECK-NEXT: <<<1, 64, 0>>>() if layers <= 1
__global__ void merged() BODY
void launch_merged(int layers) {
  dim3 block(64);
  if (layers > 1) block.z = 2;
  merged<<<1, block>>>();
}

// CHECK-LABEL: switched: 2
// CHECK-NEXT: <<<1, 64, 256>>>() if threads == 64
// CHECK-NEXT: <<<1, 128, 512>>>() if threads == 128
__global__ void switched() BODY
void launch_switched(int threads) {
  size_t bytes = threads * sizeof(int);
  switch (threads) {
  case 64: switched<<<1, threads, bytes>>>(); break;
  case 128: switched<<<1, threads, bytes>>>(); break;
  default: throw threads;
  }
}

// Neither a status nor the end of an earlier loop says anything about `n`.
// CHECK-LABEL: unrelated: 1
// CHECK-NEXT: <<<1, n, 0>>>()
__global__ void unrelated() BODY
void launch_unrelated(float *data, int n) {
  if (cudaMalloc((void **)&data, n) != cudaSuccess) goto failed;
  for (int i = 0; i < n; i++) data[i] = 0;
  unrelated<<<1, n>>>();
  unrelated<<<1, n>>>();
failed:;
}

// But a function that is given `n` may.
// CHECK-LABEL: validated: 1
// CHECK-NEXT: <<<1, n, 0>>>() if ?1
bool is_valid(int);
__global__ void validated() BODY
void launch_validated(int n) {
  if (is_valid(n)) validated<<<1, n>>>();
}

// CHECK-LABEL: doubled: 3
// CHECK-DAG: <<<1, 32, 0>>>() if n <= 32
// CHECK-DAG: <<<1, 64, 0>>>() if {{.*}}n <= 64{{.*}}
// CHECK-DAG: <<<1, 128, 0>>>() if {{.*}}64 < n{{.*}}
__global__ void doubled() BODY
void launch_doubled(int n) {
  int threads = 32;
  while (threads < n && threads < 128) threads *= 2;
  doubled<<<1, threads>>>();
}

// CHECK-LABEL: table: 2
// CHECK-NEXT: <<<1, 32, 0>>>()
// CHECK-NEXT: <<<1, 96, 0>>>()
__global__ void table() BODY
void launch_table() {
  int sizes[] = {32, 96};
  for (int repeat = 0; repeat < 1000; repeat++)
    for (int threads : sizes) table<<<1, threads>>>();
}

// The first turn is exact, and one launch stands for all.
// CHECK-LABEL: counted: 2
// CHECK-NEXT: <<<1, 32, 0>>>(0, n) if 0 < n
// CHECK-NEXT: <<<1, 32, 0>>>(?1, n) if {{.*}}0 <= ?1{{.*}}?1 < n{{.*}}
__global__ void counted(int, int) BODY
void launch_counted(int n) {
  for (int i = 0; i < n; i++) counted<<<1, 32>>>(i, n);
}

// Many launches lose their arguments, and keep their block.
// CHECK-LABEL: many: 25
// CHECK: <<<1, 32, 0>>>(?1) if ?2
__global__ void many(int) BODY
void launch_many() {
  for (int i = 0; i < 10; i++)
    for (int j = 0; j < 10; j++) many<<<1, 32>>>(100 + 10 * i + j);
}
