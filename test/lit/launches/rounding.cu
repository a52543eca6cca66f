// A block that is rounded up to a power of two is checked for each power.
// RUN: %smem -fsyntax-only -fplugin-arg-smem-audit -fplugin-arg-smem-remarks -Rpass=smem %s 2>&1 \
// RUN:   | FileCheck --implicit-check-not=warning: --implicit-check-not=remark: %s

static int rounded_up(int x) {
  x--;
  for (int distance = 1; distance < 32; distance *= 2) x |= x >> distance;
  return x + 1;
}

// The second array follows the first, so the block must not pass `count`.
#define BODY                                                                                       \
  {                                                                                                \
    extern __shared__ int s[];                                                                     \
    s[threadIdx.x] = 1;                                                                            \
    s[count + threadIdx.x] = 2;                                                                    \
  }

// CHECK: remark: 'half' has no shared-memory race
static __global__ void half(int count) BODY
// CHECK: warning: {{.*}} [smem-{{race|lockstep}}]
// CHECK: when count = {{[0-9]+}}
// CHECK-NOT: remark:
static __global__ void whole(int count) BODY
void launch(int count) {
  if (count < 2 || count > 1024) return;
  half<<<1, rounded_up(count) / 2, 8192>>>(count);
  whole<<<1, rounded_up(count), 8192>>>(count);
}
