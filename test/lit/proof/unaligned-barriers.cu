// Threads may meet at different instructions of barrier.sync, unless it is aligned.
// RUN: %smem -fplugin-arg-smem-audit %verify -Xclang -verify-ignore-unexpected=note %s
#define X threadIdx.x
#define MEET() asm volatile("barrier.sync 0;" ::: "memory")
#define KERNEL(name) static __global__ void name(int *); void run_##name(int *io) { name<<<1, 64>>>(io); } static __global__ void name(int *io)

KERNEL(roles) {
  __shared__ int s[32];
  if (X < 32) {
    s[X] = io[X];
    MEET();
  } else {
    MEET();
    io[X] = s[X - 32];
  }
}

KERNEL(rounds) {
  __shared__ int s[32];
  for (int i = 0; i < 9; i++)
    if (X < 32) {
      s[X] = io[X + i];
      MEET();
      MEET();
    } else {
      MEET();
      io[X] += s[X - 32];
      MEET();
    }
}

KERNEL(read_too_early) {
  __shared__ int s[32];
  if (X < 32) {
    s[X] = io[X];
    MEET();
  } else {
    io[X] = s[X - 32]; // expected-warning {{[smem-race]}}
    MEET();
  }
}

KERNEL(next_round_too_early) {
  __shared__ int s[32];
  for (int i = 0; i < 9; i++)
    if (X < 32) {
      s[X] = io[X + i]; // expected-warning {{[smem-race]}}
      MEET();
    } else {
      MEET();
      io[X] += s[X - 32];
    }
}

// The writer's exit lets the others go on, and orders nothing.
KERNEL(writer_leaves) {
  __shared__ int s[32];
  if (X < 32) {
    MEET();
    s[X] = io[X];
  } else {
    MEET();
    MEET();
    io[X] = s[X - 32]; // expected-warning {{[smem-race]}}
  }
}

KERNEL(aligned) {
  __shared__ int s[32];
  if (X < 32) {
    s[X] = io[X];
    asm volatile("barrier.sync.aligned 0;" ::: "memory"); // expected-warning {{[smem-divergence]}}
  } else {
    MEET();
    io[X] = s[X - 32];
  }
}

// The counts agree in the end, but one role's barrier meets the other's aligned one.
KERNEL(out_of_step) {
  __shared__ int s[32];
  if (X < 32) {
    s[X] = io[X];
    MEET(); // expected-warning {{[smem-divergence]}}
  }
  __syncthreads();
  if (X >= 32) {
    MEET();
    io[X] = s[X - 32];
  }
}
