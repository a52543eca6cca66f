// Kernels often give their dynamic memory one name. Annotating it in one leaves the others alone.
// RUN: %smem %verify -fplugin-arg-smem-remarks %s
// RUN: %smem -O2 -S %s -o - | FileCheck %s

// CHECK-DAG: .extern .shared .align 4 .b8 first[];
// CHECK-DAG: .extern .shared .align 16 .b8 first_smem_16[];
// CHECK-DAG: .extern .shared .align 16 .b8 second[];
// CHECK-DAG: .extern .shared .align 4 .b8 second_plain_4[];
// CHECK-DAG: .extern .shared .align 128 .b8 second_smem_128[];

__global__ void racesBefore() {
  extern __shared__ float first[];
  float *p = first;
  p[0] = threadIdx.x;
}

[[smem::block(32)]] __global__ void checked() { // expected-remark {{smem-proved}}
  [[smem::shared]] extern float first[], second[];
  first[threadIdx.x] = 0;
  second[threadIdx.x + 32] = 0;
}

template <class T> __global__ void racesAfter() {
  extern __shared__ float second[];
  T *p = second;
  p[0] = threadIdx.x;
}
template __global__ void racesAfter<float>();

[[smem::block(32)]] __global__ void realigned() { // expected-remark {{smem-proved}}
  [[smem::shared(128)]] extern float second[];
  second[threadIdx.x] = 0;
}

[[smem::shared]] extern float everywhere[];
[[smem::block(32)]] __global__ void redeclares() { // expected-remark {{smem-proved}}
  extern __shared__ float everywhere[];
  everywhere[threadIdx.x] = 0;
}
