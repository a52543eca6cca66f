// What orders accesses, and what does not. A kernel without an expected finding must get no
// definite one, though the proof may leave it undecided.
// RUN: %smem -fplugin-arg-smem-audit -fplugin-arg-smem-allow=unproven %verify \
// RUN:   -Xclang -verify-ignore-unexpected=note %s

#define T threadIdx.x

__device__ void copy_async(float *to, const float *from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"((unsigned)__cvta_generic_to_shared(to)), "l"(from));
}
#define COMMIT() asm volatile("cp.async.commit_group;")
#define WAIT(n) asm volatile("cp.async.wait_group " #n ";")

__global__ void through_a_third_lane(int *out) {
  __shared__ int s;
  if (T == 0) s = 1;
  if (T < 2) __syncwarp(0x3);
  if (T == 1 || T == 2) __syncwarp(0x6);
  if (T == 2) *out = s;
}

__global__ void outside_the_mask(int *out) {
  __shared__ int s;
  if (T == 0) s = 1;
  if (T < 2) __syncwarp(0x3);
  if (T == 2) *out = s; // expected-warning {{[smem-lockstep]}}
}

__global__ void vote_orders_nothing(int *out) {
  __shared__ int s[64];
  s[T] = T;
  if (__ballot_sync(~0U, 1))
    out[T] = s[T ^ 1]; // expected-warning {{[smem-lockstep]}}
}

__global__ void own_copy_in_flight(const float *in, float *out) {
  __shared__ float s[64];
  copy_async(&s[T], &in[T]);
  COMMIT();
  __syncthreads();
  out[T] = s[T]; // expected-warning {{asynchronous copy [smem-race]}}
}

__global__ void older_group_landed(const float *in, float *out) {
  __shared__ float s[2][64];
  copy_async(&s[0][T], &in[T]);
  COMMIT();
  copy_async(&s[1][T], &in[T]);
  COMMIT();
  WAIT(1);
  __syncthreads();
  out[T] = s[0][63 - T];
  WAIT(0);
  __syncwarp();
  out[T] += s[1][T ^ 1];
}

__global__ void named_hand_over(const float *in, float *out) {
  __shared__ float s[32];
  if (T < 32) {
    s[T] = in[T];
    asm volatile("bar.arrive 1, 64;");
  } else {
    asm volatile("bar.sync 1, 64;");
    out[T] = s[63 - T];
  }
}

__global__ void named_arrival_too_early(const float *in, float *out) {
  __shared__ float s[32];
  if (T < 32) {
    asm volatile("bar.arrive 1, 64;");
    s[T] = in[T];
  } else {
    asm volatile("bar.sync 1, 64;");
    out[T] = s[63 - T]; // expected-warning {{[smem-race]}}
  }
}

// The IR does not show whether the atomics release and acquire, so no race is certain.
__global__ void spin_lock(int *out) {
  __shared__ int lock, total;
  if (T == 0) lock = total = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  total += T;
  atomicExch(&lock, 0);
  __syncthreads();
  out[T] = total;
}

// Each thread claims a word of its own, which tells it nothing of the others.
__global__ void claims_are_no_lock(int *owners) {
  __shared__ int count;
  if (T == 0) count = 0;
  if (atomicCAS(&owners[T], 0, 1) == 0) atomicAdd(&count, 1); // expected-warning {{[smem-race]}}
}

// The clock is not modelled, so nothing that it decides is certain.
__global__ void decided_by_a_guess(float *io) {
  __shared__ float s[64];
  s[T] = io[T];
  if (__nvvm_read_ptx_sreg_clock64() >= 0) __syncthreads();
  io[T] = s[63 - T];
}

__global__ void assertion_excludes_it(float *io, int n) {
  __shared__ float s[64];
  s[T] = io[T];
  if (n > 0) __syncthreads();
  io[T] = s[63 - T];
  __syncthreads();
  if (n <= 0) __trap();
}

void launch(float *f, int *i, int n) {
  through_a_third_lane<<<1, 32>>>(i);
  outside_the_mask<<<1, 32>>>(i);
  vote_orders_nothing<<<1, 64>>>(i);
  own_copy_in_flight<<<1, 64>>>(f, f);
  older_group_landed<<<1, 64>>>(f, f);
  named_hand_over<<<1, 64>>>(f, f);
  named_arrival_too_early<<<1, 64>>>(f, f);
  claims_are_no_lock<<<1, 64>>>(i);
  spin_lock<<<1, 64>>>(i);
  decided_by_a_guess<<<1, 64>>>(f);
  assertion_excludes_it<<<1, 64>>>(f, n);
}
