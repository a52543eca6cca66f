// Effects that are not their thread's own: the part of a matrix access that another lane makes, and
// the arrival that a copy makes when it lands.
// RUN: %twins %s

#include <smem/smem.cuh>

typedef unsigned long long mbarrier;

__device__ unsigned at(const void *p) { return __cvta_generic_to_shared(p); }
__device__ void init(const mbarrier *b, int n) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(at(b)), "r"(n));
}
__device__ void arrive(const mbarrier *b) { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(at(b))); }
__device__ void hold(const mbarrier *b) { asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(at(b))); }
__device__ void arrive_on_landing(const mbarrier *b) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(at(b)));
}
__device__ void wait(const mbarrier *b, int parity) {
  for (int done = 0; !done;)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(at(b)), "r"(parity));
}
__device__ void copy(const int *to, const int *from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(at(to)), "l"(from));
}
// The first eight lanes name the rows, and all 32 read.
__device__ int load_matrix(const int *rows) {
  int part;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(part) : "r"(at(rows + TID % 8 * 4)));
  return part;
}

KERNEL(lanes_return, 1, 96) { // 1: unproven
  __shared__ __align__(16) int s[32];
  if (TID >= 64) return;
  if (TID < 32) {
    io[TID] = load_matrix(s);
    if (fault && TID >= 8) return;
  }
  __syncthreads();
  if (TID >= 32) s[TID - 32] = 1;
}

KERNEL(lanes_return_before_warp_barrier, 1, 32) { // 1: unproven
  __shared__ __align__(16) int s[32];
  io[TID] = load_matrix(s);
  if (fault && TID >= 8) return;
  __syncwarp();
  s[TID] = 1;
}

KERNEL(lanes_return_before_deputy, 1, 64) { // 1: unproven
  __shared__ __align__(16) int s[32];
  __shared__ mbarrier b;
  if (TID == 0) init(&b, 1);
  __syncthreads();
  if (TID < 32) {
    io[TID] = load_matrix(s);
    if (fault && TID >= 8) return;
    __syncwarp();
    if (TID == 0) arrive(&b);
  } else {
    wait(&b, 0);
    s[TID - 32] = 1;
  }
}

KERNEL(lanes_arrive_early, 1, 64) { // 1: unproven
  __shared__ __align__(16) int s[32];
  __shared__ mbarrier b;
  if (TID == 0) init(&b, 32);
  __syncthreads();
  if (TID < 32) {
    if (fault && TID >= 8) arrive(&b);
    io[TID] = load_matrix(s);
    if (fault && TID >= 8) wait(&b, 0);
    arrive(&b);
  } else {
    wait(&b, 0);
    s[TID - 32] = 1;
  }
}

KERNEL(waits_for_earlier_phase, 1, 64) { // 1: released
  SMEM_SHARED mbarrier b;
  __shared__ int s[64];
  if (TID == 0) init(&b, 64);
  __syncthreads();
  if (TID < 32) {
    copy(s + TID, io);
    arrive_on_landing(&b);
    if (fault) wait(&b, 1);
  }
  __syncthreads();
  if (TID >= 32) arrive(&b);
  if (!fault) wait(&b, 0);
  smem::release(b);
  __syncthreads();
}

KERNEL(holds_the_next_phase, 1, 64) { // 1: released
  SMEM_SHARED mbarrier b;
  __shared__ int s[64];
  if (TID == 0) init(&b, 64);
  __syncthreads();
  if (fault) arrive(&b);
  copy(s + TID, io);
  hold(&b);
  if (!fault) arrive(&b);
  wait(&b, 0);
  smem::release(b);
  __syncthreads();
}
