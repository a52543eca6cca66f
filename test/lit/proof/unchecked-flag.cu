// A flag that is not checked may race, so it tells nothing of whether a wait is made.
// RUN: %smem %verify %s -include %inputs/signals.h -Xclang -verify-ignore-unexpected=note

template <bool always_waits> __global__ void hand_over(int *io) {
  [[smem::shared]] int s[32];
  __shared__ mbarrier b;
  __shared__ volatile int go;
  const int t = threadIdx.x;
  if (t == 0) init(&b, 32), go = 0;
  __syncthreads();
  if (t >= 32) {
    s[t - 32] = t;
    arrive(&b);
    if (t == 63) go = 1;
  } else {
    if (always_waits || go) wait(&b, 0);
    io[t] = s[t]; // expected-error {{[smem-race]}}
  }
}

void launch(int *io) {
  hand_over<true><<<1, 64>>>(io);
  hand_over<false><<<1, 64>>>(io);
}
