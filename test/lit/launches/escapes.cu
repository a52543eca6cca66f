// What other code may have changed is unknown, and a kernel that it may launch is unseen.
// RUN: %smem -fsyntax-only -w -I %inputs -fplugin-arg-smem-audit -fplugin-arg-smem-dump-ir %s 2>&1 \
// RUN:   | %python %root/test/fuzz/launch_dump.py | FileCheck --match-full-lines %s
#include "launches.h"

void keep(int *), keep_kernel(void (*)()), keep_function(void (*)(int)), other();

// CHECK-LABEL: kept: 2
// CHECK-NEXT: <<<1, 64, 0>>>()
// CHECK-NEXT: <<<1, ?1, 0>>>()
__global__ void kept() BODY
void launch_kept() {
  int threads = 32;
  keep(&threads);
  threads = 64;
  kept<<<1, threads>>>();
  other();
  kept<<<1, threads>>>();
}

// The C library does not hold on to a pointer.
// CHECK-LABEL: scanned: 1
// CHECK-NEXT: <<<1, ?1, 0>>>(?1) if ?1 <= 256
__global__ void scanned(int) BODY
void launch_scanned() {
  int threads = 32;
  scanf("%d", &threads);
  if (threads > 256) return;
  puts("starting");
  scanned<<<1, threads>>>(threads);
}

// An asynchronous copy does.
// CHECK-LABEL: copied: 1
// CHECK-NEXT: <<<1, ?1, 0>>>()
__global__ void copied() BODY
void launch_copied(const int *from) {
  int threads;
  cudaMemcpyAsync(&threads, from, sizeof threads);
  threads = 32;
  cudaDeviceSynchronize();
  copied<<<1, threads>>>();
}

// CHECK-LABEL: aliased: 1
// CHECK-NEXT: <<<1, ?1, 0>>>()
__global__ void aliased() BODY
void launch_aliased(int &threads, int &maybe_the_same) {
  threads = 32;
  maybe_the_same = 64;
  aliased<<<1, threads>>>();
}

// CHECK-LABEL: destroyed: 1
// CHECK-NEXT: <<<1, 64, 0>>>()
struct Doubler { int &value; ~Doubler() { value *= 2; } };
__global__ void destroyed() BODY
void launch_destroyed() {
  int threads = 32;
  { Doubler doubler{threads}; }
  destroyed<<<1, threads>>>();
}

// CHECK-LABEL: caught: 1
// CHECK-NEXT: <<<1, 64, 0>>>()
__global__ void caught() BODY
void launch_caught() {
  int threads = 32;
  try {
    threads = 64;
    other();
    threads = 32;
  } catch (...) {
    caught<<<1, threads>>>();
  }
}

// CHECK-LABEL: passed: 1 and unseen
__global__ void passed() BODY
void launch_passed() {
  passed<<<1, 32>>>();
  keep_kernel(passed);
}

// CHECK-LABEL: listed: 0 and unseen
__global__ void listed() BODY
void (*list[])() = {listed};

// CHECK-LABEL: returned: 0 and unseen
__global__ void returned() BODY
auto get_kernel() { return returned; }

// CHECK-LABEL: backwards: 3
// CHECK-NEXT: <<<1, 32, 0>>>()
// CHECK-NEXT: <<<1, 64, 0>>>()
// CHECK-NEXT: <<<1, 128, 0>>>()
__global__ void backwards() BODY
void launch_backwards() {
  int threads = 32;
again:
  backwards<<<1, threads>>>();
  if ((threads *= 2) < 256) goto again;
}

// CHECK-LABEL: called_back: 2
// CHECK-NEXT: <<<1, 32, 0>>>()
// CHECK-NEXT: <<<1, ?1, 0>>>()
__global__ void called_back() BODY
static void callback(int threads) { called_back<<<1, threads>>>(); }
void launch_called_back() {
  callback(32);
  keep_function(callback);
}

// CHECK-LABEL: converted: 1
// CHECK-NEXT: <<<1, ?1, 0>>>()
__global__ void converted() BODY
void launch_converted() {
  keep_function([](int threads) { converted<<<1, threads>>>(); });
}

// CHECK-LABEL: recursive: 2
// CHECK-NEXT: <<<1, 64, 0>>>()
// CHECK-NEXT: <<<1, ?1, 0>>>()
__global__ void recursive() BODY
static void recurse(int threads) {
  recursive<<<1, threads>>>();
  if (threads > 1) recurse(threads / 2);
}
void launch_recursive() { recurse(64); }

// No call names it, yet not every value is real.
// CHECK-LABEL: overridden: 1
// CHECK-NEXT: <<<1, ?1, 0>>>()
__global__ void overridden() BODY
struct Job { virtual void run(int) = 0; };
struct Own : Job { void run(int threads) override { overridden<<<1, threads>>>(); } };
void launch_overridden(Job &job) { job.run(32); }

// This is what `smem check` makes of a __managed__ variable.
// CHECK-LABEL: managed: 1
// CHECK-NEXT: <<<1, ?1, 0>>>()
static __device__ int found = 32;
__global__ void find() { found = 64; }
__global__ void managed() BODY
void launch_managed() { managed<<<1, found>>>(); }

// CHECK-LABEL: machine: 3
// CHECK-NEXT: <<<1, ?1, 0>>>()
// CHECK-NEXT: <<<1, 32, 0>>>()
// CHECK-NEXT: <<<1, 64, 0>>>()
__attribute__((weak)) void hook();
static int width() { return __builtin_cpu_supports("avx2") ? 64 : 32; }
__global__ void machine() BODY
void launch_machine() {
  machine<<<1, width()>>>();
  machine<<<1, hook ? 32 : 64>>>();
}
