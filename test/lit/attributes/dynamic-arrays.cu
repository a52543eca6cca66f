// Kernels often give their dynamic memory one name. Annotating it in one leaves the others alone.
// RUN: %smem %verify -fplugin-arg-smem-remarks %s
// RUN: %smem -O2 -S %s -o - | FileCheck %s

// Each array stays one symbol, with the largest alignment that an annotation asks for.
// CHECK-NOT: .extern
// CHECK: .extern .shared .align 16 .b8 first[];
// CHECK-NEXT: .extern .shared .align 128 .b8 second[];
// CHECK-NEXT: .extern .shared .align 16 .b8 everywhere[];
// CHECK-NOT: .extern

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

static __device__ void twice() {
  extern __shared__ float first[];
  first[threadIdx.x] *= 2.0f;
}

// The helper's plain declaration is the same variable, so the result is 42 and not 21.
// CHECK-LABEL: .entry _Z6answerPf(
// CHECK: {{1109917696|0f42280000}}
[[smem::block(64)]] __global__ void answer(float *out) { // expected-remark {{smem-proved}}
  [[smem::shared]] extern float first[];
  first[threadIdx.x] = 21.0f;
  twice();
  out[threadIdx.x] = first[threadIdx.x];
}

[[smem::block(32)]] __global__ void reachesOnlyPlain() { twice(); }

template <int N> [[smem::block(32)]] __global__ void generic() { // expected-remark {{smem-proved}}
  [[smem::shared(N)]] extern float second[];
  second[threadIdx.x] = 0;
}
template __global__ void generic<64>();

[[smem::block(32)]] __global__ void inInitialiser() { // expected-remark {{smem-proved}}
  [[smem::shared]] extern float first[];
  struct Local {
    float value;
    __device__ Local() : value(first[threadIdx.x] = 1) {}
  } local;
  twice();
}
