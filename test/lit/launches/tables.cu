// Long constexpr functions, kernels that no launch reaches, and kernels that are keys.
// REQUIRES: cuda
// RUN: %smem-cuda -std=c++20 -fsyntax-only -w -fplugin-arg-smem-audit -fplugin-arg-smem-dump-ir -fplugin-arg-smem-gpus=89,90,120 %s 2>&1 \
// RUN:   | %python %root/test/fuzz/launch_dump.py | FileCheck --match-full-lines %s
// RUN: %smem-cuda -std=c++20 -fsyntax-only -fplugin-arg-smem-audit -fplugin-arg-smem-gpus=89,90,120 -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#define BODY { __shared__ int cell; atomicExch(&cell, 0); }

struct Tuning { short rows; bool splits; int threads; };
#define CASE(n) if (size == (n) && wide) return {(n) % 4 + 1, (n) > 40, 32 * ((n) % 8 + 1)};
#define TEN(n) CASE(n) CASE(n + 1) CASE(n + 2) CASE(n + 3) CASE(n + 4) CASE(n + 5) CASE(n + 6) CASE(n + 7) CASE(n + 8) CASE(n + 9)
#define CASES TEN(0) TEN(10) TEN(20) TEN(30) TEN(40) TEN(50)
constexpr Tuning tuning(int size, bool wide) {
  CASES
  return {1, false, size < 0 ? 16 : std::is_constant_evaluated() ? 8 : 24};
}
constexpr Tuning by_pass(int size, bool wide) {
  CASES
#ifdef __CUDA_ARCH__
  return {1, false, 8};
#else
  return {1, false, 48};
#endif
}
static int level() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  return properties.major;
}

// CHECK-LABEL: tuned: 4
// CHECK-NEXT: <<<1, dim3(128, 4, 1), 0>>>()
// CHECK-NEXT: <<<1, 16, 0>>>()
// CHECK-NEXT: <<<1, 24, 0>>>()
// CHECK-NEXT: <<<1, 48, 0>>>()
static __global__ void tuned() BODY
void launch_tuned() {
  tuned<<<1, dim3(tuning(3, true).threads, tuning(3, true).rows)>>>();
  tuned<<<1, tuning(-1, true).threads>>>();
  tuned<<<1, tuning(3, false).threads>>>();
  tuned<<<1, by_pass(99, true).threads>>>();
}

// CHECK-LABEL: by_gpu: 3
// CHECK-NEXT: <<<1, 32, 0>>>()
// CHECK-NEXT: <<<1, 64, 0>>>()
// CHECK-NEXT: <<<1, 160, 0>>>()
static __global__ void by_gpu() BODY
void launch_by_gpu() { by_gpu<<<1, tuning(level(), true).threads>>>(); }

// CHECK-LABEL: untuned: 1
// CHECK-NEXT: <<<1, ?1, 0>>>()
static __global__ void untuned() BODY
void launch_untuned(int size) { untuned<<<1, tuning(size, true).threads>>>(); }

// Safe only in a flat block. Of these, the host can launch the first, and other files the last.
#define FLAT { __shared__ int cells[1024]; cells[threadIdx.x] = threadIdx.y; }
dim3 any_block();
// expected-warning@+1 {{is free of races if}}
static __global__ void split() FLAT
static __global__ void never_split() FLAT
// expected-warning@+1 {{is free of races if}}
__global__ void visible() FLAT
// expected-warning@+1 {{races with}}
static __global__ void racy() { __shared__ int cell; cell = threadIdx.x; }
static void launch_if(bool splits, void (*kernel)()) {
  if (splits) kernel<<<1, any_block()>>>();
}
void launch_splits() {
  launch_if(tuning(50, true).splits, split);
  launch_if(tuning(3, true).splits, never_split);
  launch_if(tuning(3, true).splits, visible);
  if (tuning(3, true).splits) racy<<<1, 64>>>();
}

// CHECK-LABEL: keyed: 1
// CHECK-NEXT: <<<1, 32, 0>>>()
// CHECK-LABEL: kept: 1 and unseen
struct Key {
  void (*kernel)(const void *);
  bool operator==(const Key &) const = default;
};
struct Hash { size_t operator()(const Key &) const { return 0; } };
static __global__ void keyed(const void *) BODY
static __global__ void kept(const void *) BODY
void launch_keyed(const void *data) {
  static std::unordered_map<Key, int, Hash> uses;
  uses.emplace(Key{keyed}, 1);
  keyed<<<1, 32>>>(std::forward<const void *&>(data));
}
void launch_kept() {
  static std::unordered_set<Key, Hash> all;
  kept<<<1, 32>>>(nullptr);
  all.insert(Key{kept}).first->kernel<<<1, 64>>>(nullptr);
}

// CHECK-LABEL: listed<1>: 1
// CHECK-NEXT: {{.*}}<<<1, 64, 0>>>(){{.*}}
// CHECK-LABEL: listed<2>: 1
// CHECK-NEXT: {{.*}}<<<1, 64, 0>>>(){{.*}}
template <int> static __global__ void listed() BODY
void launch_listed(int size) {
  void (*table[])() = {listed<1>, listed<2>};
  table[size]<<<1, 64>>>();
}

// CHECK-LABEL: exchanged<1>: {{.*}}unseen{{.*}}
template <int> static __global__ void exchanged() BODY
void exchange(void (**)());
void launch_exchanged(int size) {
  void (*table[])() = {exchanged<1>, exchanged<2>};
  exchange(table);
  table[size]<<<1, 64>>>();
}

// CHECK-LABEL: lent<1>: {{.*}}unseen{{.*}}
template <int> static __global__ void lent() BODY
void lend(void (*)(int));
void launch_lent(int size) {
  static void (*const table[])() = {lent<1>, lent<2>};
  table[size]<<<1, 64>>>();
  lend([](int other) { table[other]<<<1, 128>>>(); });
}
