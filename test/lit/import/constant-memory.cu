// Variables that Clang takes for fixed, though the host or the kernel can write them.
// RUN: %twins %s

static __constant__ int unset;
namespace {
__constant__ int preset[2] = {0, 0};
}
static __constant__ const int fixed[2] = {0, 0};

KERNEL(halo, 2, 64) {
  __shared__ int s[65];
  const int reach = fault == 1 ? unset : fault == 2 ? preset[n & 1] : fixed[n & 1];
  s[TID] = m;
  io[TID] = s[TID + (reach & 1)];
}

struct options {
  mutable int shift;
};
__device__ const options defaults[1] = {{0}};

KERNEL(mutable_member, 1, 64) {
  __shared__ int s[65];
  if (fault && TID == 0) defaults[0].shift = 1;
  s[TID + (defaults[0].shift & 1)] = TID;
}
