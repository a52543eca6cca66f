// A finding inside the wrappers of CuTe, CUTLASS or ThunderKittens stands at the user's call.
// RUN: %smem %verify %s -fplugin-arg-smem-audit -Xclang -verify-ignore-unexpected=note

#define PUT __device__ void put(int *to) { *to = threadIdx.x; }
namespace cute { PUT }
namespace cutlass::arch { PUT }
namespace kittens::warp { PUT }
namespace cutlass::gemm { PUT } // expected-warning {{[smem-race]}}

#define KERNEL(name) [[smem::block(2)]] __global__ void name()
__shared__ int s;
KERNEL(a) { cute::put(&s); }          // expected-warning {{[smem-race]}}
KERNEL(b) { cutlass::arch::put(&s); } // expected-warning {{[smem-race]}}
KERNEL(c) { kittens::warp::put(&s); } // expected-warning {{[smem-race]}}
KERNEL(d) { cutlass::gemm::put(&s); }
