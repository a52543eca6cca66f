// Named barriers and mbarriers.
// RUN: %twins %s

typedef unsigned long long mbarrier;

__device__ void sync(int id, int n) { asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(n)); }
__device__ void signal(int id, int n) { asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(n)); }
__device__ unsigned at(void *p) { return __cvta_generic_to_shared(p); }
__device__ void init(mbarrier *b, int n) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(at(b)), "r"(n));
}
__device__ mbarrier arrive(mbarrier *b) {
  mbarrier token;
  asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(token) : "r"(at(b)));
  return token;
}
__device__ bool test(mbarrier *b, mbarrier token) {
  int done;
  asm volatile("{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
               : "=r"(done) : "r"(at(b)), "l"(token));
  return done;
}
__device__ void wait(mbarrier *b, mbarrier token) { while (!test(b, token)); }
__device__ void wait_parity(mbarrier *b, int parity) {
  for (int done = 0; !done;)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(at(b)), "r"(parity));
}
__device__ void copy(int *to, const int *from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(at(to)), "l"(from));
}
__device__ void hold(mbarrier *b) { asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(at(b))); }

KERNEL(groups, 2, 256) {
  __shared__ int s[256];
  int group = TID / 128;
  for (int i = 0; i < n; i++) {
    s[TID] = io[i];
    sync(1 + group, 128);
    io[TID] += s[TID ^ (fault == 1 ? 128 : 64)];
    if (fault != 2) sync(1 + group, 128);
  }
}

// Two groups that share a number can pair up warp by warp in any way.
KERNEL(shared_number, 1, 256) { // 1: unproven
  __shared__ int s[256];
  s[TID] = 1;
  sync(fault ? 1 : 1 + TID / 128, 128);
  io[TID] = s[TID ^ 64];
}

KERNEL(named_handover, 2, 128) {
  __shared__ int s[64];
  for (int i = 0; i < n; i++)
    if (TID < 64) {
      if (fault == 1) signal(1, 128);
      s[TID] = io[i];
      if (fault != 1) signal(1, 128);
      sync(2, 128);
    } else {
      sync(1, 128);
      if (fault == 2) signal(2, 128);
      io[TID] += s[127 - TID];
      if (fault != 2) signal(2, 128);
    }
}

KERNEL(named_ring, 2, 160) {
  __shared__ int s[2][32];
  if (TID < 32) {
    for (int i = 0; i < n; i++) {
      if (i >= 2) sync(3 + i % 2, 160);
      s[fault == 1 ? 0 : i % 2][TID] = io[i];
      signal(1 + i % 2, 160);
    }
  } else {
    for (int i = 0; i < n; i++) {
      sync(1 + i % 2, 160);
      io[TID] += s[(i + (fault == 2)) % 2][TID % 32];
      if (i + 2 < n) signal(3 + i % 2, 160);
    }
  }
}

KERNEL(arrive_then_wait, 2, 128) {
  __shared__ int s[128];
  __shared__ mbarrier b;
  if (TID == 0) init(&b, blockDim.x);
  __syncthreads();
  for (int i = 0; i < n; i++) {
    s[TID] = io[i];
    mbarrier token = arrive(&b);
    if (fault != 1) wait(&b, token);
    io[TID] += s[127 - TID];
    if (fault == 1) wait(&b, token);
    if (fault != 2) wait(&b, arrive(&b));
  }
}

KERNEL(set_up, 2, 128) {
  __shared__ int s[128];
  __shared__ mbarrier b;
  if (TID == 0) init(&b, fault == 1 ? 64 : 128);
  if (fault != 2) __syncthreads();
  s[TID] = 1;
  wait(&b, arrive(&b));
  io[TID] = s[127 - TID];
}

KERNEL(one_test, 1, 128) {
  __shared__ int s[128];
  __shared__ mbarrier b;
  if (TID == 0) init(&b, 128);
  __syncthreads();
  s[TID] = 1;
  if (test(&b, arrive(&b)) || fault) io[TID] = s[127 - TID];
}

// The first lane of each warp arrives for it.
KERNEL(parity_ring, 2, 128) {
  __shared__ int s[3][32];
  __shared__ mbarrier full[3], empty[3];
  if (TID == 0)
    for (int i = 0; i < 3; i++) init(full + i, 32), init(empty + i, 3);
  __syncthreads();
  int stage = 0, parity = 0;
  for (int i = 0; i < n; i++) {
    if (TID < 32) {
      wait_parity(empty + stage, parity ^ 1);
      s[stage][TID] = io[i];
      arrive(full + stage);
    } else {
      wait_parity(full + stage, fault == 1 ? 0 : parity);
      io[TID] += s[stage][31 - TID % 32];
      if (fault != 2) __syncwarp();
      if (TID % 32 == 0) arrive(empty + stage);
    }
    if (++stage == 3) stage = 0, parity ^= 1;
  }
}

KERNEL(held_for_copies, 2, 128) {
  __shared__ int s[128];
  __shared__ mbarrier b;
  if (TID == 0) init(&b, 128);
  __syncthreads();
  for (int i = 0; i < n; i++) {
    if (fault == 1) hold(&b);
    copy(s + TID, io + i);
    if (fault == 0) hold(&b);
    wait(&b, arrive(&b));
    io[TID] += s[127 - TID];
    wait(&b, arrive(&b));
  }
}

// Without the wait, a fast thread's second arrival could complete the first phase.
KERNEL(running_ahead, 1, 64) { // 1: deadlock
  __shared__ int s[64];
  __shared__ mbarrier b;
  if (TID == 0) init(&b, 64);
  __syncthreads();
  s[TID] = 1;
  mbarrier token = arrive(&b);
  if (!fault || TID < 32) wait(&b, token);
  if (TID < 32) io[TID] = s[63 - TID];
  arrive(&b);
}

KERNEL(set_up_on_one_path, 1, 32) { // 1: unproven
  __shared__ int s[32];
  __shared__ mbarrier b;
  if ((n || !fault) && TID == 0) init(&b, 32);
  __syncthreads();
  s[TID] = 1;
  if (n) arrive(&b);
  else io[TID] = 0, arrive(&b);
  wait_parity(&b, 0);
  io[TID] = s[31 - TID];
}

// Eight lanes name the rows, but all write.
KERNEL(matrix_handover, 1, 64) { // 1: unproven
  __shared__ __align__(16) int s[32];
  __shared__ mbarrier b;
  if (TID == 0) init(&b, fault ? 8 : 32);
  __syncthreads();
  if (TID < 32) {
    asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(at(s + 4 * (TID % 8))), "r"(n));
    if (!fault || TID < 8) arrive(&b);
  } else {
    wait_parity(&b, 0);
    io[TID] = s[TID - 32];
  }
}

KERNEL(count_from_the_block, 1, 64) {
  __shared__ int s[32];
  for (int i = 0; i < n; i++)
    if (TID < 32) {
      if (i >= 1 + fault) sync(2, blockDim.x);
      s[TID] = i;
      signal(1, blockDim.x);
    } else {
      sync(1, blockDim.x);
      io[TID] += s[63 - TID];
      if (i + 1 + fault < n) signal(2, blockDim.x);
    }
}

KERNEL(first_thread_arrives, 1, 128) {
  __shared__ int s[128];
  __shared__ mbarrier b;
  if (TID == 0) init(&b, 1);
  __syncthreads();
  s[TID] = 1;
  if (fault) __syncwarp();
  else __syncthreads();
  if (TID == 0) arrive(&b);
  wait_parity(&b, 0);
  io[TID] = s[127 - TID];
}

// The copies' own arrival publishes them, and no plain store.
KERNEL(copies_arrive, 2, 128) { // 1: unproven
  __shared__ int s[128];
  __shared__ mbarrier b;
  if (TID == 0) init(&b, 128);
  __syncthreads();
  if (fault == 0) copy(s + TID, io);
  if (fault == 1) s[TID] = 1;
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(at(&b)));
  if (fault == 2) copy(s + TID, io);
  wait_parity(&b, 0);
  io[TID] = s[127 - TID];
}
