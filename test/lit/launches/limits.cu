// A launch's bytes against the host's opt-in, and against the GPU.
// RUN: %smem %verify -I %inputs -fplugin-arg-smem-audit -Xclang -verify-ignore-unexpected=note %s
#include "launches.h"

#define KERNEL(name)                                                                               \
  static __global__ void name() {                                                                  \
    __shared__ int cell[256];                                                                      \
    atomicExch(cell, 0);                                                                           \
  }
#define OPT_IN(name, bytes) cudaFuncSetAttribute((const void *)name, 8, bytes)
enum { KIB = 1024 };
int room();

KERNEL(fits)
void launch_fits() { fits<<<1, 32, 47 * KIB>>>(); }

KERNEL(static_part)
// expected-warning@+1 {{49152 dynamic and 1024 static bytes of shared memory, and a block has 49152 unless the host opts in to more [smem-limit]}}
void launch_static_part() { static_part<<<1, 32, 48 * KIB>>>(); }

KERNEL(opted_in)
void launch_opted_in(int n) {
  if (n > 20000) return;
  OPT_IN(opted_in, 4 * n);
  opted_in<<<1, 32, 4 * n>>>();
}

KERNEL(too_few)
void launch_too_few(int n) {
  if (n > 20000) return;
  OPT_IN(too_few, 4 * n);
  too_few<<<1, 32, 8 * n>>>(); // expected-warning {{the host opts in to only}}
}

KERNEL(too_late)
void launch_too_late() {
  too_late<<<1, 32, 64 * KIB>>>(); // expected-warning {{[smem-limit]}}
  OPT_IN(too_late, 64 * KIB);
}

KERNEL(at_start_up)
void start_up() { OPT_IN(at_start_up, 64 * KIB); }
void launch_at_start_up(bool more) {
  at_start_up<<<1, 32, 64 * KIB>>>();
  if (more) at_start_up<<<1, 32, 65 * KIB>>>(); // expected-warning {{opts in to only 65536}}
}

KERNEL(for_another)
void launch_for_another() {
  OPT_IN(fits, 64 * KIB);
  for_another<<<1, 32, 64 * KIB>>>(); // expected-warning {{[smem-limit]}}
}

KERNEL(bounded)
// expected-warning@+1 {{needs 65536 dynamic}}
void launch_bounded(int n) { bounded<<<1, 32, 4 * (n < 16384 ? n : 16384)>>>(); }

KERNEL(unbounded)
void launch_unbounded(int n) { unbounded<<<1, 32, 4 * n>>>(); }

KERNEL(asks_first)
void launch_asks_first(int n) {
  if (n <= 20000 && 4 * n <= room()) asks_first<<<1, 32, 4 * n>>>();
  if (64 * KIB <= room()) asks_first<<<1, 32, 64 * KIB>>>();
  if (300 * KIB <= room()) asks_first<<<1, 32, 300 * KIB>>>();
}

KERNEL(past_the_gpu)
void launch_past_the_gpu() {
  OPT_IN(past_the_gpu, 227 * KIB);
  past_the_gpu<<<1, 32, 227 * KIB>>>(); // expected-warning {{a block on sm_90 can have 232448}}
}
