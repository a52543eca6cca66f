// Whose values a function's parameters take.
// RUN: %smem -fsyntax-only -w -I %inputs -fplugin-arg-smem-audit -fplugin-arg-smem-dump-ir %s 2>&1 \
// RUN:   | %python %root/test/fuzz/launch_dump.py | FileCheck --match-full-lines %s
// RUN: %smem -fsyntax-only -w -I %inputs -fplugin-arg-smem-audit -fplugin-arg-smem-dump-ir %s -DMAIN 2>&1 \
// RUN:   | %python %root/test/fuzz/launch_dump.py | FileCheck --check-prefix=MAIN %s
#include "launches.h"

// CHECK-LABEL: internal: 2
// CHECK-NEXT: <<<1, 32, 0>>>()
// CHECK-NEXT: <<<1, n + 1, 0>>>()
__global__ void internal() BODY
static void run_internal(int threads) { internal<<<1, threads>>>(); }
void launch_internal(int n) {
  run_internal(32);
  run_internal(n + 1);
}

// Other files may call it, unless this one is the program.
// CHECK-LABEL: external: 2
// CHECK-NEXT: <<<1, 32, 0>>>()
// CHECK-NEXT: <<<1, ?1, 0>>>()
// MAIN-LABEL: external: 1
// MAIN-NEXT: <<<1, 32, 0>>>()
__global__ void external() BODY
void run_external(int threads) { external<<<1, threads>>>(); }
#ifdef MAIN
int main() { run_external(32); }
#else
void launch_external() { run_external(32); }
#endif

// CHECK-LABEL: pointer_a: 1
// CHECK-NEXT: <<<1, 32, 0>>>() if mode == 0
// CHECK-LABEL: pointer_b: 1
// CHECK-NEXT: <<<1, 64, 0>>>() if mode != 0
__global__ void pointer_a() BODY
__global__ void pointer_b() BODY
void launch_pointer(int mode) {
  auto kernel = pointer_a;
  int threads = 32;
  if (mode) kernel = pointer_b, threads = 64;
  kernel<<<1, threads>>>();
}

// CHECK-LABEL: forwarded: 2
// CHECK-NEXT: <<<1, 48, 0>>>(7)
// CHECK-NEXT: <<<1, 16, 0>>>(8)
__global__ void forwarded(int) BODY
template <class Kernel, class... Arguments>
void start(Kernel kernel, int threads, Arguments &&...arguments) {
  kernel<<<1, threads>>>(arguments...);
}
template <void (*Kernel)(int), int Threads> void start_fixed() { Kernel<<<1, Threads>>>(8); }
void launch_forwarded() {
  start(forwarded, 48, 7);
  start_fixed<forwarded, 16>();
}

// CHECK-LABEL: captured: 1
// CHECK-NEXT: <<<1, dim3(8, 4, 2), 0>>>()
__global__ void captured() BODY
template <class Action> void timed(Action action) {
  for (int i = 0; i < 100; i++) action(2);
}
void launch_captured() {
  int x = 8, y = 1;
  auto action = [x, &y](auto z) { captured<<<1, dim3(x, y, z)>>>(); };
  x = y = 4;
  timed(action);
}

// CHECK-LABEL: member: 1
// CHECK-NEXT: <<<1, 96, 0>>>()
__global__ void member() BODY
class Runner {
  int threads;

public:
  explicit Runner(int warps) : threads(32 * warps) {}
  void run() const { member<<<1, threads>>>(); }
};
void launch_member() { Runner(3).run(); }

// No caller gets to this launch, but it still shows what the kernel is for.
// CHECK-LABEL: far_from_reached: 1
// CHECK-NEXT: <<<1, dim3(32, 4, 1), 0>>>(){{.*}}
static __global__ void far_from_reached() BODY
static void start_far(dim3 block) { far_from_reached<<<1, block>>>(); }
static void plan_far(int rows) {
  if (rows > 100) start_far(dim3(32, 4));
}
void launch_far() { plan_far(8); }

// CHECK-LABEL: unreached: 1
// CHECK-NEXT: <<<1, dim3(16, 16, 1), 0>>>()
__global__ void unreached() BODY
static void run_unreached(int side) {
  if (side == 16) unreached<<<1, dim3(side, side)>>>();
}
void launch_unreached() { run_unreached(32); }
