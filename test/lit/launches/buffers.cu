// A load is not uniform where the launch lets the kernel write it through another name.
// REQUIRES: cuda
// RUN: %twins-cuda %s

template <int fault> __global__ void in_place(const int *in, int *out) { // 1: race
  __shared__ int s[64];
  out[63 - TID] = 1;
  s[(TID + in[32]) & 63] = TID;
}

template <int fault> __global__ void shifted(const int *in, int *out) { // 1: unproven
  __shared__ int s[64];
  out[TID] = 1;
  s[(TID + in[0]) & 63] = TID;
}

template <int fault> __global__ void swapped(const int *in, int *out) { // 1: unproven
  __shared__ int s[64];
  out[TID] = 1;
  s[(TID + in[0]) & 63] = TID;
}

template <int fault> static void ping_pong(int *a, int *b, int rounds) {
  for (int i = 0; i < rounds; i++) {
    swapped<fault><<<1, 64>>>(a, b);
    int *old = a;
    a = b;
    if (!fault) b = old;
  }
}

void launch(int *a, int *b, int n) {
  in_place<0><<<1, 64>>>(a, b);
  in_place<1><<<1, 64>>>(a, a);
  shifted<0><<<1, 64>>>(a + n, b);
  shifted<1><<<1, 64>>>(a + n, a);
  ping_pong<0>(a, b, n);
  ping_pong<1>(a, b, n);
}
