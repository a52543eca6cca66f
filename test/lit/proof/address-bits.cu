// Addresses as numbers: which object one leads to, and what its bits may decide.
// RUN: %twins %s

__device__ int table[4];

// The distance between two objects leads from one into the other.
template <int fault> __global__ void by_distance(int *io, int stage) { // 1: unproven, 2: unproven
  __shared__ int a[64], b[64];
  const size_t from = (size_t)a, distance = (size_t)b - from;
  const size_t ahead = fault == 1 ? (stage & 1) * distance : fault == 2 && stage ? distance : 0;
  ((int *)(from + ahead + (-from & 3)))[TID] = 1;
  io[TID] = b[63 - TID];
}

// An address in the shared window stays one, whatever is computed from it.
template <int fault> __global__ void without_object(int *io, unsigned at, int on) { // 1: unproven
  __shared__ int s[64];
  const size_t address = fault ? (size_t)__cvta_shared_to_generic(at) : (size_t)io;
  if (on & 1) *(int *)(address * (on & 1)) = TID;
  io[TID] = s[TID];
}

// A case that cannot be followed, and never happens, does not stand for the others.
template <int fault> __global__ void after_lost_case(int *io, int n, unsigned at) { // 1: race
  __shared__ int s[64];
  int *p = n > 0 ? (int *)__cvta_shared_to_generic(at) : s;
  if (n > 0) __trap();
  p[fault ? 0 : TID] = TID;
  io[TID] = s[TID];
}

// Nothing says where the shared window lies.
template <int fault> __global__ void window(int *io) { // 1: unproven, 2: unproven
  __shared__ int s[64];
  const size_t address = (size_t)s;
  const bool collides = fault == 1   ? (size_t)table > address
                        : fault == 2 ? address >> 48 == 0
                                     : (address & 3) != 0;
  s[collides ? 0 : TID] = TID;
  io[TID] = s[TID];
}

template <int fault> void launch(int *io, int n) {
  by_distance<fault><<<1, 64>>>(io, n);
  window<fault><<<1, 64>>>(io);
  if constexpr (fault < 2) {
    without_object<fault><<<1, 64>>>(io, n, n / 2);
    after_lost_case<fault><<<1, 64>>>(io, n, n);
  }
}
template void launch<0>(int *, int);
template void launch<1>(int *, int);
template void launch<2>(int *, int);
