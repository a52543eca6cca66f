// What is proved costs nothing: the PTX is that of plain CUDA with the same alignment and block.
// RUN: %smem -O2 -S %s -o %t.annotated
// RUN: %smem -O2 -S %s -o %t.plain -DPLAIN
// RUN: cmp %t.annotated %t.plain
// RUN: FileCheck %s --implicit-check-not=trap --implicit-check-not=__smem < %t.annotated
// RUN: %smem -O0 -S %s -o - | FileCheck %s --check-prefix=O0 --implicit-check-not=trap --implicit-check-not=__smem
// RUN: %smem -O0 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR --implicit-check-not=annotation

#ifdef PLAIN
#define SHARED(alignment) __shared__ __align__(alignment)
#define VIEW
#else
#define SHARED(alignment) [[smem::shared(alignment)]]
#define VIEW [[smem::view]]
#endif

// IR-DAG: @_ZZ9transposePKfPfE4tile = internal addrspace(3) global [32 x [33 x float]] undef, align 16
// IR-DAG: @_ZZ7reversePiE4line = internal addrspace(3) global [64 x i32] undef, align 128

// CHECK-LABEL: .entry _Z9transposePKfPf
// CHECK: .reqntid 32, 32, 1
// CHECK: .shared .align 16 .b8 _ZZ9transposePKfPfE4tile[4224];
// CHECK: st.shared
// CHECK: bar.sync
// CHECK: ld.shared
// O0: .reqntid 32, 32, 1
[[smem::block(32, 32)]] __global__ void transpose(const float *in, float *out) {
  SHARED(16) float tile[32][33];
  tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

__device__ __attribute__((noinline)) void put(VIEW int *line, int value) {
  line[threadIdx.x] = value;
}

// CHECK-LABEL: .entry _Z7reversePi
// CHECK: .shared .align 128 .b8 _ZZ7reversePiE4line[256];
// CHECK: call.uni
[[smem::block(64)]] __global__ void reverse(int *io) {
  SHARED(128) int line[64];
  put(line, io[threadIdx.x]);
  __syncthreads();
  io[threadIdx.x] = line[63 - threadIdx.x];
}
