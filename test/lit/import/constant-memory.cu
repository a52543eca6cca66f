// The host may set a __constant__ variable in code that the device compile does not see.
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
