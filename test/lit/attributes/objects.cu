// An annotated object is in shared memory, aligned, and never constructed; its mark leaves no trace.
// RUN: %smem -O2 -S -emit-llvm -fplugin-arg-smem-allow=uninit %s -o - | FileCheck %s \
// RUN:   --implicit-check-not=annotat --implicit-check-not=global_ctors --implicit-check-not=guard
// RUN: %smem-host -c %s -o %t.o

struct alignas(64) Wide {
  float x;
};
// As cuda::barrier, which Clang alone refuses in shared memory.
struct Built {
  __device__ Built() : x(1) {}
  __device__ ~Built() { x = 2; }
  float x;
};
constexpr int Line = 128;

// CHECK-DAG: @inNamespace = {{.*}}addrspace(3) global %struct.Built undef,{{.*}} align 16
[[smem::shared]] Built inNamespace;
// CHECK-DAG: @{{.*}}member{{.*}} = {{.*}}addrspace(3) global [4 x float] undef,{{.*}} align 32
template <int A> struct Owner {
  [[smem::shared(A)]] static float member[4];
};
template <int A> float Owner<A>::member[4];
// CHECK-DAG: @{{.*}}variable{{.*}} = {{.*}}addrspace(3) global %struct.Wide undef,{{.*}} align 64
template <class T> [[smem::shared]] T variable;

__device__ void keep(float *out, const void *address) { *out++ = *(const volatile float *)address; }

template <int A, class T> [[smem::block(32)]] __global__ void kernel(float *out) {
  // CHECK-DAG: @{{.*}}byDefault = {{.*}}addrspace(3) global [3 x float] undef,{{.*}} align 16
  [[smem::shared]] float byDefault[3];
  // CHECK-DAG: @{{.*}}lowered = {{.*}}addrspace(3) global [3 x float] undef,{{.*}} align 4
  __attribute__((smem_shared(4))) float lowered[3];
  // CHECK-DAG: @{{.*}}natural = {{.*}}addrspace(3) global %struct.Wide undef,{{.*}} align 64
  [[smem::shared(8)]] Wide natural;
  // CHECK-DAG: @{{.*}}named = {{.*}}addrspace(3) global [3 x float] undef,{{.*}} align 128
  [[smem::shared(Line)]] static float named[3];
  // CHECK-DAG: @{{.*}}dependent = {{.*}}addrspace(3) global [3 x float] undef,{{.*}} align 256
  [[smem::shared(A)]] float dependent[3];
  // CHECK-DAG: @{{.*}}computed = {{.*}}addrspace(3) global [3 x float] undef,{{.*}} align 512
  float computed[3] __attribute__((smem_shared(2 * A)));
  // CHECK-DAG: @{{.*}}alsoAligned = {{.*}}addrspace(3) global [3 x float] undef,{{.*}} align 32
  [[smem::shared]] __align__(32) float alsoAligned[3];
  // CHECK-DAG: @{{.*}}before = {{.*}}addrspace(3) global %struct.Built undef,{{.*}} align 16
  __shared__ __attribute__((smem_shared)) Built before;
  // CHECK-DAG: @{{.*}}after = {{.*}}addrspace(3) global [2 x %struct.Built] undef,{{.*}} align 16
  __attribute__((smem_shared)) __shared__ T after[2];
  // CHECK-DAG: @dynamic = external {{.*}}addrspace(3) global [0 x float], align 16
  [[smem::shared]] extern float dynamic[];
  // CHECK-DAG: @{{.*}}asNvcc = {{.*}}addrspace(3) global %struct.Built undef,{{.*}} align 4
  __attribute__((smem_nvcc_shared)) Built asNvcc;

  // A lambda does not copy it, whatever it captures.
  [=] { keep(out, byDefault); }();
  keep(out, lowered), keep(out, &natural), keep(out, named), keep(out, dependent);
  keep(out, computed), keep(out, alsoAligned), keep(out, &before), keep(out, after);
  keep(out, dynamic), keep(out, &asNvcc), keep(out, &inNamespace);
  keep(out, Owner<32>::member), keep(out, &variable<Wide>);
}
template __global__ void kernel<256, Built>(float *);

__device__ void alignmentIsKnownAtOnce() {
  [[smem::shared(32)]] char c;
  static_assert(__alignof__(c) == 32);
}
