// What the host knows of its GPU, and host text that the device pass does not have.
// REQUIRES: cuda
// RUN: %smem-cuda -std=c++20 -fsyntax-only -w -fplugin-arg-smem-audit -fplugin-arg-smem-dump-ir -fplugin-arg-smem-gpus=90,120 %s 2>&1 \
// RUN:   | %python %root/test/fuzz/launch_dump.py | FileCheck --match-full-lines %s
#define BODY { __shared__ int cell; atomicExch(&cell, 0); }

struct Gpu { int lanes, level, changed, optional = 0; };
static Gpu gpus[8];
void start_up(int count) {
  for (int i = 0; i < count; i++) {
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, i);
    gpus[i].lanes = properties.warpSize;
    gpus[i].changed = properties.warpSize;
    gpus[i].optional = properties.warpSize;
    gpus[i].level = 10 * properties.major + properties.minor;
  }
}
void widen(int i) { gpus[i].changed *= 2; }

// CHECK-LABEL: tabled: 1
// CHECK-NEXT: <<<1, dim3(32, 4, 1), 0>>>()
__global__ void tabled() BODY
void launch_tabled(int i) { tabled<<<1, dim3(gpus[i].lanes, 128 / gpus[i].lanes)>>>(); }

// CHECK-LABEL: by_level: 2
// CHECK-NEXT: <<<1, 128, 0>>>()
// CHECK-NEXT: <<<1, 256, 0>>>()
__global__ void by_level() BODY
void launch_by_level(int i) {
  by_level<<<1, gpus[i].level < 90 ? 64 : gpus[i].level < 100 ? 128 : 256>>>();
}

// CHECK-LABEL: overwritten: 1
// CHECK-NEXT: <<<1, ?1, 0>>>()
__global__ void overwritten() BODY
void launch_overwritten(int i) { overwritten<<<1, gpus[i].changed>>>(); }

// CHECK-LABEL: unfilled: 1
// CHECK-NEXT: <<<1, {{.*}}?1{{.*}}512{{.*}}, 0>>>()
__global__ void unfilled() BODY
void launch_unfilled(int i) { unfilled<<<1, gpus[i].optional ? gpus[i].optional : 512>>>(); }

// CHECK-LABEL: other_ways: 1
// CHECK-NEXT: <<<1, dim3(?1, ?2, ?3), 0>>>()
struct Bound { int lanes; } bound;
struct Built { int lanes; } built;
int2 vector;
void fill(const cudaDeviceProp &gpu) {
  vector.x = gpu.warpSize, bound.lanes = gpu.warpSize, built.lanes = gpu.warpSize;
}
void spoil() {
  auto &[lanes] = bound;
  lanes = 8;
  built = Built(8);
  vector = make_int2(8, 8);
}
__global__ void other_ways() BODY
void launch_other_ways() { other_ways<<<1, dim3(bound.lanes, built.lanes, vector.x)>>>(); }

// CHECK-LABEL: asked: 1
// CHECK-NEXT: <<<1, 64, 0>>>()
__global__ void asked() BODY
void launch_asked() {
  int lanes;
  cudaDeviceGetAttribute(&lanes, cudaDevAttrWarpSize, 0);
  asked<<<1, 2 * lanes>>>();
}

// A kernel's own limit has the same name, and is not known.
// CHECK-LABEL: widest: 1
// CHECK-NEXT: <<<own.maxThreadsPerBlock, dim3(32, 32, 1), 0>>>()
__global__ void widest() BODY
void launch_widest(const cudaDeviceProp &gpu, const cudaFuncAttributes &own) {
  int most;
  cudaDeviceGetAttribute(&most, cudaDevAttrMaxThreadsPerBlock, 0);
  widest<<<own.maxThreadsPerBlock, dim3(most / 32, gpu.maxThreadsPerBlock / 32)>>>();
}

// CHECK-LABEL: host_text: 2
// CHECK-NEXT: <<<1, 512, 0>>>()
// CHECK-NEXT: <<<1, 16, 0>>>()
#if __CUDA_ARCH__ >= 800
constexpr int THREADS = 256;
#else
constexpr int THREADS = 512;
#endif
__global__ void host_text() BODY
void launch_host_text() {
  host_text<<<1, THREADS>>>();
#ifndef __CUDA_ARCH__
  host_text<<<1, 16>>>();
#endif
}
