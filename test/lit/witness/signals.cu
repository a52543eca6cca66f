// Named barriers and mbarriers. Each kernel is right when SLIP is 0, and must then
// get no definite finding, though the proof may leave it undecided.
// RUN: %smem -fplugin-arg-smem-audit -fplugin-arg-smem-allow=unproven %verify=right -DSLIP=0 %s
// RUN: %smem -fplugin-arg-smem-audit -fplugin-arg-smem-allow=unproven,uninit %verify -DSLIP=1 \
// RUN:   -Xclang -verify-ignore-unexpected=note %s
// right-no-diagnostics

#define T threadIdx.x
#define SYNC(id, count) asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(count) : "memory")
#define ARRIVE(id, count) asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(count) : "memory")
#define AT(barrier) "r"((unsigned)__cvta_generic_to_shared(&(barrier)))
#define INIT(barrier, count) asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::AT(barrier), "r"(count))
#define SIGNAL(barrier) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::AT(barrier) : "memory")
#define AWAIT(barrier, parity) for (int passed = 0; !passed;) TEST(barrier, parity)
#define TEST(barrier, parity)                                                                      \
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"                  \
               "selp.b32 %0, 1, 0, p; }"                                                           \
               : "=r"(passed) : AT(barrier), "r"(parity) : "memory")

// With one number for both teams, any four warps pass together.
__global__ void teams_share_a_number(float *io) {
  __shared__ float s[256];
  s[T] = io[T];
  SYNC(SLIP ? 1 : 1 + T / 128, 128);
  io[T] = s[T ^ 127]; // expected-warning {{[smem-race]}}
}

__global__ void named_count_too_low(float *io) {
  __shared__ float s[128];
  s[T] = io[T];
  SYNC(1, SLIP ? 64 : 128);
  io[T] = s[127 - T]; // expected-warning {{[smem-race]}}
}

__global__ void named_count_too_high(float *io) {
  __shared__ float s[256];
  s[T] = io[T];
  SYNC(1 + T / 128, SLIP ? 256 : 128); // expected-warning {{never ends [smem-deadlock]}}
  // expected-note@-1 {{128 of its 256 arrivals come}}
  io[T] = s[T ^ 127];
}

// The hardware does not wait for warps that have exited.
__global__ void others_have_exited(float *io) {
  __shared__ float s[64];
  if (T >= 64) return;
  s[T] = io[T];
  SYNC(1, 128);
  io[T] = s[T];
}

__global__ void named_overwrite(float *io, int n) {
  __shared__ float s[32];
  for (int i = 0; i < n; i++) {
    if (T < 32) {
      if (i) SYNC(2, 64);
      s[T] = io[i];
      ARRIVE(1, 64);
    } else {
      SYNC(1, 64);
      if (SLIP && i + 1 < n) ARRIVE(2, 64);
      io[T] += s[63 - T]; // expected-warning {{[smem-race]}}
      // expected-note@-1 {{one thread must arrive at a barrier after its access}}
      if (!SLIP && i + 1 < n) ARRIVE(2, 64);
    }
  }
}

__global__ void consumers_undercounted(float *io, int n) {
  __shared__ float s[2][32];
  __shared__ unsigned long long full[2], empty[2];
  if (T < 2) {
    INIT(full[T], 32);
    INIT(empty[T], SLIP ? 32 : 96);
  }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < n; i++) {
    const int stage = i % 2, parity = i / 2 % 2;
    if (T < 32) {
      AWAIT(empty[stage], parity ^ 1);
      s[stage][T] = io[i];
      SIGNAL(full[stage]);
    } else {
      AWAIT(full[stage], parity); // expected-warning {{[smem-deadlock]}}
      sum += s[stage][T / 4]; // expected-warning {{[smem-race]}}
      SIGNAL(empty[stage]);
    }
  }
  io[T] = sum;
}

// The second wait passes at once, on the phase that the first one saw.
__global__ void parity_never_flips(float *io) {
  __shared__ float s[2][64];
  __shared__ unsigned long long done;
  if (T == 0) INIT(done, 64);
  __syncthreads();
  for (int i = 0; i < 2; i++) {
    s[i][T] = io[i];
    SIGNAL(done);
    AWAIT(done, SLIP ? 0 : i);
    io[T] += s[i][63 - T]; // expected-warning {{[smem-race]}}
  }
}

// An arrival publishes only what its own thread has done or learnt.
__global__ void one_lane_signals(float *io) {
  __shared__ float s[32];
  __shared__ unsigned long long full;
  if (T == 0) INIT(full, 1);
  __syncthreads();
  if (T < 32) {
    s[T] = io[T];
    if (!SLIP) __syncwarp();
    if (T == 0) SIGNAL(full);
  } else {
    AWAIT(full, 0);
    io[T] = s[T - 32]; // expected-warning {{[smem-race]}}
  }
}

// try_wait may give up.
__global__ void tests_only_once(float *io) {
  __shared__ float s[64];
  __shared__ unsigned long long done;
  if (T == 0) INIT(done, 64);
  __syncthreads();
  s[T] = io[T];
  SIGNAL(done);
  int passed;
  do TEST(done, 0);
  while (!SLIP && !passed);
  io[T] = s[63 - T]; // expected-warning {{[smem-race]}}
}

__global__ void used_before_init(float *io) {
  __shared__ unsigned long long done;
  if (T == 0) INIT(done, 64);
  if (!SLIP) __syncthreads();
  SIGNAL(done); // expected-warning {{[smem-race]}}
  AWAIT(done, 0);
}

__global__ void expects_too_many(float *io) {
  __shared__ unsigned long long done;
  if (T == 0) INIT(done, SLIP ? 65 : 64);
  __syncthreads();
  SIGNAL(done);
  AWAIT(done, 0); // expected-warning {{never ends [smem-deadlock]}}
}

void launch(float *f, int n) {
  teams_share_a_number<<<1, 256>>>(f);
  named_count_too_low<<<1, 128>>>(f);
  named_count_too_high<<<1, 256>>>(f);
  others_have_exited<<<1, 128>>>(f);
  named_overwrite<<<1, 64>>>(f, n);
  one_lane_signals<<<1, 64>>>(f);
  tests_only_once<<<1, 64>>>(f);
  used_before_init<<<1, 64>>>(f);
  expects_too_many<<<1, 64>>>(f);
  consumers_undercounted<<<1, 128>>>(f, n);
  parity_never_flips<<<1, 64>>>(f);
}
